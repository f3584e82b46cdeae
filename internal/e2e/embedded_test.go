package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// awaitExit watches the lock, since a call would keep an idle runtime alive.
func (s *site) awaitExit() {
	s.t.Helper()
	lock := flock.New(s.Home.Lock())
	defer lock.Close()
	plant.Await(s.t, "the runtime to exit", func() bool {
		free, err := lock.TryRLock()
		plant.Must(s.t, err)
		return free
	})
}

// kill gives the runtime no chance to finish anything.
func (s *site) kill() {
	s.t.Helper()
	process, err := os.FindProcess(s.runtime().PID)
	plant.Must(s.t, err)
	plant.Must(s.t, process.Kill())
	s.awaitExit()
}

// flows checks that a first value of tag A reaches the destination.
func (s *site) flows() {
	s.t.Helper()
	s.Record("A", time.Minute, 1)
	s.AwaitValues(1)
}

func TestRuntimeStaysOnlyWhileItHasWork(t *testing.T) {
	t.Parallel()
	busy, idle := newSite(t, "A"), newSite(t, "A")
	plant.Contains(t, busy.apply(), "runs in the embedded runtime", "service install")
	before, since := busy.runtime(), time.Now()
	idle.terraform("plan")
	// Called clearly later than the busy one, the idle one is the clock that shows when that would have left too.
	plant.Await(t, "a later call", func() bool { return idle.runtime().Embedded && time.Since(since) > 2*time.Second })
	idle.awaitExit()
	plant.Equal(t, "the runtime with a task", busy.runtime(), before)
	busy.flows()
}

func TestSeveralStartsGiveOneRuntime(t *testing.T) {
	t.Parallel()
	s := newSite(t, "A")
	var plans sync.WaitGroup
	for range 4 {
		plans.Go(func() {
			if output, err := s.Command(t.Context(), s.Terraform, "plan", "-lock=false").CombinedOutput(); err != nil {
				t.Errorf("plan: %v\n%s", err, output)
			}
		})
	}
	plans.Wait()
	log, err := os.ReadFile(s.Home.Log())
	plant.Must(t, err)
	if strings.Count(string(log), "msg=listening") != 1 || strings.Contains(string(log), "another runtime") {
		t.Errorf("want one start in the log:\n%s", log)
	}
}

func TestOnlyANewerProviderReplacesTheRuntime(t *testing.T) {
	t.Parallel()
	const version = "99.0.0"
	newer, err := rig.Build(t.Context(), t.TempDir(), "-ldflags", "-X github.com/tagsync/terraform-provider-tagsync/runtime/api.Version="+version)
	plant.Must(t, err)
	s := newSite(t, "A")
	s.apply()
	planWith := func(provider rig.Tools) api.Runtime {
		s.Tools = provider
		plant.Must(t, os.Remove(filepath.Join(s.Dir, ".terraform.lock.hcl")))
		plant.Must(t, s.Init(t.Context()))
		s.plansNothing()
		return s.runtime()
	}
	upgraded := planWith(newer)
	plant.Equal(t, "version", upgraded.Version, version)
	plant.Equal(t, "the runtime after an older provider", planWith(tools), upgraded)
	s.flows()
}

func TestRefusedInCIWithoutAHome(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Should the refusal fail, the default home is still one of the test's own.
	user := t.TempDir()
	s.Home = home.Dir(filepath.Join(user, "tagsync"))
	s.Env = append(s.Env, "CI=true", home.Variable+"=", "HOME="+user, "XDG_STATE_HOME="+user, "LocalAppData="+user)
	refusal := s.run(1, s.Terraform, "plan")
	plant.Contains(t, refusal, "CI=true", "TAGSYNC_ADDRESS", home.Variable)
	plant.Equal(t, "times that the reason is given", strings.Count(refusal, "CI=true"), 1)
	plant.Equal(t, "a home was made", exists(string(s.Home)), false)

	s.useHome(s.Home)
	s.terraform("plan")
}

func TestHomeIsPrivateAtAnyLength(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"short": "h", "long": strings.Repeat("long name ", 15) + "h"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "A")
			s.useHome(home.Dir(filepath.Join(t.TempDir(), folder)))
			plant.Must(t, os.Mkdir(string(s.Home), 0o755))
			s.apply()
			s.kill()
			s.plansNothing()
			s.flows()
			if runtime.GOOS != "windows" {
				for _, path := range []string{string(s.Home), filepath.Dir(s.Home.Socket()), s.Home.Socket(), s.Home.File("secret.key")} {
					info, err := os.Stat(path)
					plant.Must(t, err)
					plant.Equal(t, "others' rights on "+path, info.Mode().Perm()&0o077, 0)
				}
			}
			plant.Contains(t, s.run(0, s.Program, "stop"), "has stopped")
			plant.Equal(t, "the socket is left", exists(s.Home.Socket()), false)
		})
	}
}

func TestRuntimeThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	plant.Must(t, s.Home.Prepare())
	plant.Must(t, os.WriteFile(s.Home.File("secret.key"), []byte("cut"), 0o600))
	plant.Contains(t, s.run(1, s.Terraform, "plan"), "did not start", "secret.key", "restore it")
}

func TestServiceTakesOverFromTheEmbeddedRuntime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	t.Parallel()
	s := newSite(t, "A")
	s.apply()
	s.run(0, s.Program, "stop")
	serve := s.Command(t.Context(), s.Program, "serve")
	plant.Must(t, serve.Start())
	s.flows()
	s.Env = append(s.Env, "TAGSYNC_ADDRESS=unix://"+s.Home.Socket(), home.Variable+"="+t.TempDir())
	s.plansNothing()
	plant.Must(t, serve.Process.Signal(syscall.SIGTERM))
	plant.Must(t, serve.Wait())
}
