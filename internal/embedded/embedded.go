// Package embedded finds or starts the runtime in this user's home.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-version"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// patience covers an orderly shutdown, or a start that migrates the store.
	patience  = 2 * time.Minute
	pollEvery = 5 * time.Millisecond
)

// ErrNotRunning means that no runtime holds the home.
var ErrNotRunning = errors.New("no runtime is running")

// Connect returns a client that starts the runtime whenever it is not running.
// It replaces an embedded runtime of an older version.
func Connect(ctx context.Context) (*client.Client, error) {
	if strings.EqualFold(os.Getenv("CI"), "true") && os.Getenv(home.Variable) == "" {
		return nil, fmt.Errorf("CI=true and no runtime is named, but an embedded one would die with this job. Set %s to a lasting runtime, or %s to use an embedded one all the same",
			client.AddressVariable, home.Variable)
	}
	dir, err := home.Find("")
	if err != nil {
		return nil, err
	}
	c := client.OverSocket(func(ctx context.Context) (net.Conn, error) {
		conn, err := dialOrStart(ctx, dir)
		if err != nil {
			return nil, &startError{err}
		}
		return conn, nil
	})
	running, err := c.Runtime(ctx)
	// A runtime that is just exiting hangs up on its last callers. The next call starts another.
	if _, failedStart := errors.AsType[*startError](err); err != nil && !failedStart {
		running, err = c.Runtime(ctx)
	}
	if err == nil && running.Embedded && older(running.Version, api.Version) {
		_, err = Stop(ctx, dir)
	}
	return c, err
}

// startError means that no runtime could be had, as opposed to one that did not answer.
type startError struct{ error }

func (e *startError) Unwrap() error { return e.error }

func older(a, b string) bool {
	first, firstErr := version.NewVersion(a)
	second, secondErr := version.NewVersion(b)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}

// Attach returns a client that never starts a runtime.
func Attach(dir home.Dir) *client.Client {
	return client.OverSocket(func(ctx context.Context) (net.Conn, error) {
		var conn net.Conn
		err := await(ctx, func() (done bool, err error) {
			if held, err := locked(dir); err != nil || !held {
				return true, errors.Join(err, fmt.Errorf("%w in %s; `terraform plan` or `tagsync serve` starts one", ErrNotRunning, dir))
			}
			conn, err = client.DialSocket(ctx, dir.Socket())
			return err == nil, nil
		})
		return conn, err
	})
}

// Stop shuts the home's runtime down, and returns once it has gone. It reports false if there was none.
func Stop(ctx context.Context, dir home.Dir) (bool, error) {
	c := Attach(dir)
	stopped, err := c.Stop(ctx)
	if errors.Is(err, ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, await(ctx, func() (bool, error) {
		now, err := c.Runtime(ctx)
		return errors.Is(err, ErrNotRunning) || (err == nil && !now.StartedAt.Equal(stopped.StartedAt)), nil
	})
}

// locked reports whether a runtime holds the home. It does so from before it listens until after it has stopped.
func locked(dir home.Dir) (bool, error) {
	if _, err := os.Stat(dir.Lock()); errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	lock := flock.New(dir.Lock())
	free, err := lock.TryRLock()
	return !free, errors.Join(err, lock.Close())
}

// await calls try until it is done or fails.
func await(ctx context.Context, try func() (done bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		if err := wait.Sleep(ctx, pollEvery); err != nil {
			return fmt.Errorf("wait for the runtime: %w", err)
		}
	}
}
