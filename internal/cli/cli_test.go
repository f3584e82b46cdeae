package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// isolate keeps the commands away from the runtime of whoever runs the tests.
func isolate(t *testing.T, dir home.Dir) {
	t.Setenv(home.Variable, string(dir))
	t.Setenv(client.AddressVariable, "")
}

// run returns all that a command prints. Only one that exits 1, or that --limit cuts short, may use stderr.
func run(t *testing.T, code int, args ...string) string {
	t.Helper()
	return answer(t, "", code, args...)
}

// answer is run with something typed.
func answer(t *testing.T, typed string, code int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(t.Context(), args, strings.NewReader(typed), &stdout, &stderr)
	if strings.HasPrefix(stderr.String(), "More rows fit than --limit") {
		stderr.Reset()
	}
	if got != code || (stderr.Len() > 0) != (code == 1) {
		t.Fatalf("tagsync %q exits %d, want %d\nstdout: %s\nstderr: %s", args, got, code, &stdout, &stderr)
	}
	return stdout.String() + stderr.String()
}

func runJSON[T any](t *testing.T, code int, args ...string) (reply T) {
	t.Helper()
	plant.Must(t, json.Unmarshal([]byte(run(t, code, append(args, "--json")...)), &reply))
	return reply
}

// background runs a server until the test ends, when it must exit 0. It returns the first line printed.
func background(t *testing.T, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	output, input := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- cli.Run(ctx, args, strings.NewReader(""), input, input)
		_ = input.Close()
	}()
	t.Cleanup(func() {
		cancel()
		plant.Equal(t, "exit code of "+args[0], <-code, 0)
	})
	line, _ := bufio.NewReader(output).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return strings.TrimSpace(line)
}

func TestUsage(t *testing.T) {
	dir := t.TempDir()
	isolate(t, home.Dir(dir))
	junk := filepath.Join(dir, "junk")
	plant.Must(t, os.WriteFile(junk, []byte("junk"), 0o600))
	for _, test := range []struct {
		name, line string
		code       int
		says       string
	}{
		{"no command gives help", "", 0, "Usage: tagsync <command>"},
		{"help on a command does not run it", "verify --help", 0, "Exits 2"},
		{"the version", "--version", 0, api.Version},
		{"quirks of PI", "simulate pi --list-quirks", 0, "QUIRK"},
		{"quirks of CDF", "simulate cdf --list-quirks", 0, "list-lags"},
		{"stopping nothing is no error", "stop", 0, "No runtime was running"},
		{"status starts no runtime", "status", 1, "no runtime is running"},
		{"an unknown command", "stauts", 1, `did you mean "status"`},
		{"an unknown flag is not a difference", "verify feed --nope", 1, "see `tagsync --help`"},
		{"a missing argument", "verify", 1, "<task>"},
		{"a bad address", "status --address runtime.sock", 1, "unix:///"},
		{"an address with nothing behind it", "status --address unix://JUNK", 1, "Check the address"},
		{"an unset variable allows no more hosts", "serve --allow-host=", 1, "not a host to allow"},
		{"an unknown quirk", "simulate pi --quirk nope", 1, "nope"},
		{"a file that is not points", "simulate pi --points JUNK", 1, "load " + junk},
		{"half a login", "simulate pi --username svc", 1, "--password"},
		{"a bad certificate", "simulate cdf --tls-cert JUNK --tls-key JUNK", 1, "load --tls-cert"},
		{"a bad listening address", "simulate cdf --listen 127.0.0.1", 1, "choose another --listen"},
	} {
		t.Run(test.name, func(t *testing.T) {
			args := strings.Fields(test.line)
			for i := range args {
				args[i] = strings.Replace(args[i], "JUNK", junk, 1)
			}
			plant.Contains(t, run(t, test.code, args...), test.says)
		})
	}
}

func TestServeAndStop(t *testing.T) {
	isolate(t, home.Dir(t.TempDir()))
	dir := t.TempDir()
	plant.Contains(t, background(t, "serve", "--home", dir), "listening")
	plant.Contains(t, run(t, 1, "serve", "--home", dir), "another runtime", "tagsync stop")
	plant.Equal(t, "home", runJSON[api.Status](t, 0, "status", "--home", dir).Runtime.Home, dir)
	for _, was := range []bool{true, false} {
		plant.Equal(t, "stop", runJSON[map[string]bool](t, 0, "stop", "--home", dir), map[string]bool{"stopped": was})
	}
}
