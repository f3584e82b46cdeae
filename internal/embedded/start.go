package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// inherited is all of the environment that the runtime gets. The rest may hold
// secrets, such as TF_VAR_*, and would stay frozen for as long as it runs.
var inherited = []string{
	"HOME", "TMPDIR", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"SystemRoot", "TEMP", "TMP", "USERPROFILE",
	home.KeyVariable, home.OldKeyVariable, home.AllowHostsVariable, home.AllowFoldersVariable,
}

func dialOrStart(ctx context.Context, dir home.Dir) (net.Conn, error) {
	// Each time, since a runtime that exits removes a socket's folder in /tmp, and another user could then make it.
	if err := dir.Prepare(); err != nil {
		return nil, err
	}
	conn, err := client.DialSocket(ctx, dir.Socket())
	if err == nil {
		return conn, nil
	}
	// Of several providers that find no runtime, one starts it.
	turn := flock.New(dir.File("start.lock"))
	if _, err := turn.TryLockContext(ctx, pollEvery); err != nil {
		return nil, fmt.Errorf("start the runtime: %w", err)
	}
	defer func() { _ = turn.Close() }()

	var exited <-chan error
	err = await(ctx, func() (done bool, err error) {
		if conn, err = client.DialSocket(ctx, dir.Socket()); err == nil {
			return true, nil
		}
		select {
		case cause := <-exited:
			return false, fmt.Errorf("the runtime did not start (%w): %s; see %s", cause, lastLine(dir.Log()), dir.Log())
		default:
		}
		if exited != nil {
			return false, nil
		}
		// One that holds the lock but does not answer is starting or stopping.
		held, err := locked(dir)
		if err == nil && !held {
			exited, err = start(dir)
		}
		return false, err
	})
	return conn, err
}

// start runs this program as a runtime that outlives it. It never gets our
// stdout or stderr, as Terraform would wait for those to close.
func start(dir home.Dir) (exited <-chan error, err error) {
	program, err := copyIntoHome(dir)
	if err != nil {
		return nil, fmt.Errorf("copy the runtime into its home: %w", err)
	}
	log, err := openLog(dir.Log())
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, "serve", "--embedded", "--home", string(dir))
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.Env = string(dir), log, log, detached(), []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the runtime: %w", err)
	}
	result := make(chan error, 1)
	go func() {
		_ = cmd.Wait()
		result <- errors.New(cmd.ProcessState.String())
	}()
	return result, nil
}

// openLog begins a new log once the last has grown large, and keeps that one.
func openLog(path string) (*os.File, error) {
	const large = 10 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > large {
		if err := os.Rename(path, path+".old"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func lastLine(path string) string {
	content, _ := os.ReadFile(path)
	text := strings.TrimSpace(string(content))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
