// Package nodesdk runs scripts on Cognite's own Node client. One reads a CDF
// simulator back with no code of ours in the way; another is the baseline of
// the benchmarks.
package nodesdk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// Install returns the folder of the scripts, once their locked dependencies
// are in it. Several processes may call it at once.
func Install(ctx context.Context) (dir string, err error) {
	if _, err := exec.LookPath("node"); err != nil {
		return "", fmt.Errorf("find Node.js 20 or later: %w", err)
	}
	dir = filepath.Join(testenv.Root(), "internal", "nodesdk")
	lock := flock.New(filepath.Join(dir, ".install.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another install of Cognite's client: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := installIfStale(ctx, dir); err != nil {
		return "", fmt.Errorf("install Cognite's client: %w", err)
	}
	return dir, nil
}

func installIfStale(ctx context.Context, dir string) error {
	wanted, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err != nil {
		return err
	}
	// The copy is written last, so an interrupted install counts as stale.
	record := filepath.Join(dir, "node_modules", ".installed-lock.json")
	if installed, err := os.ReadFile(record); err == nil && bytes.Equal(installed, wanted) {
		return nil
	}
	npm := exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, output)
	}
	return os.WriteFile(record, wanted, 0o644)
}

// Require is Install for a test, which it ends where Node.js or the client
// cannot be had.
func Require(t testing.TB) string {
	t.Helper()
	dir, err := Install(context.Background())
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	return dir
}

// Run runs one of the scripts and returns what it prints. The test fails if
// the script does.
func Run(t testing.TB, script string, args ...string) []byte {
	t.Helper()
	node := exec.CommandContext(t.Context(), "node", append([]string{filepath.Join(Require(t), script)}, args...)...)
	var stderr bytes.Buffer
	node.Stderr = &stderr
	output, err := node.Output()
	if err != nil {
		t.Fatalf("run %s: %v\n%s", script, err, &stderr)
	}
	return output
}
