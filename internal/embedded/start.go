package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// inherited is all of the environment that the runtime gets. The rest may hold
// secrets, such as TF_VAR_*, and would stay frozen for as long as it runs.
var inherited = []string{
	"HOME", "TMPDIR", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"SystemRoot", "TEMP", "TMP", "USERPROFILE",
}

func dialOrStart(ctx context.Context, dir home.Dir) (net.Conn, error) {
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
	program, err := install(dir)
	if err != nil {
		return nil, fmt.Errorf("copy the runtime into its home: %w", err)
	}
	log, err := openLog(dir.Log())
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, "serve", "--embedded", "--home", string(dir)) //nolint:gosec,noctx // our own copy, which must outlive any context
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

// install copies this program into the home, since one that is running inside .terraform cannot be upgraded.
func install(dir home.Dir) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	source, err := os.Open(self) //nolint:gosec // this very program
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return "", err
	}
	path := dir.File("bin", api.Version+"-"+api.Hash(info.Size(), info.ModTime().UnixNano())[:8], "tagsync"+executableSuffix)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := errors.Join(os.RemoveAll(dir.File("bin")), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	target, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE, 0o700) //nolint:gosec // it is a program
	if err != nil {
		return "", err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Sync(), target.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(target.Name(), path)
}

// openLog begins a new log once the last has grown large, and keeps that one.
func openLog(path string) (*os.File, error) {
	const large = 10 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > large {
		if err := os.Rename(path, path+".old"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) //nolint:gosec // a fixed name in the home
}

func lastLine(path string) string {
	content, _ := os.ReadFile(path) //nolint:gosec // as above; without it the message only says less
	text := strings.TrimSpace(string(content))
	return text[strings.LastIndexByte(text, '\n')+1:]
}
