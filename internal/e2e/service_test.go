//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// The test plays systemd: it runs the unit's command, waits for its notice, and ends it with SIGTERM.
func TestServiceTakesOverFromTheEmbeddedRuntimeAndStopsInOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t, "A")
	s.Record("A", time.Hour, 1, 2, 3)
	advice := regexp.MustCompile("`sudo (\\S+) (service install --home \\S+)`").FindStringSubmatch(strings.Join(strings.Fields(s.apply()), " "))
	if advice == nil {
		t.Fatal("the apply did not say how to install the service")
	}
	s.AwaitValues(3)
	unit := s.run(0, advice[1], append(strings.Fields(advice[2]), "--dry-run", "--log-format=json", "--log-level=debug", "--allow-host=127.0.0.1")...)
	args := strings.Fields(regexp.MustCompile(`ExecStart=\S+ (.*)`).FindStringSubmatch(unit)[1])
	plant.Equal(t, "the flags that are passed on", args[4:], []string{"--allow-host=127.0.0.1", "--log-format=json", "--log-level=debug"})

	dir, err := os.MkdirTemp("", "") // short, for a socket
	plant.Must(t, err)
	defer os.RemoveAll(dir)
	environment, socket := filepath.Join(dir, "environment.json"), filepath.Join(dir, "notify")
	plant.Must(t, os.WriteFile(environment, []byte("{}"), 0o600))
	args[3] = "--environment=" + environment
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	plant.Must(t, err)
	defer notices.Close()
	var log bytes.Buffer
	service := s.Command(t.Context(), s.Program, args...)
	service.Env, service.Stderr = append(service.Env, "NOTIFY_SOCKET="+socket), &log
	plant.Must(t, service.Start())
	plant.Must(t, notices.SetDeadline(time.Now().Add(3*time.Minute)))
	notice := make([]byte, 100)
	n, err := notices.Read(notice)
	plant.Must(t, err)
	plant.Equal(t, "notice", string(notice[:n]), "READY=1")
	plant.Equal(t, "the runtime's process", s.runtime().PID, service.Process.Pid)
	s.plansNothing()

	s.Record("A", 10*time.Minute, 4, 5)
	s.AwaitValues(5)
	plant.Must(t, service.Process.Signal(syscall.SIGTERM))
	plant.Must(t, service.Wait())
	var messages []string
	for line := range bytes.Lines(log.Bytes()) {
		var entry struct{ Msg string }
		plant.Must(t, json.Unmarshal(line, &entry))
		messages = append(messages, entry.Msg)
	}
	plant.Contains(t, strings.Join(messages, ","), "taking over", "run started", "stopping", "run ended", ",stopped")
	if _, err := os.Stat(s.Home.File("tagsync.db-wal")); err == nil {
		t.Error("the store was not closed")
	}

	s.plansNothing()
	runs, err := s.Client().Runs(t.Context(), api.RunFilter{Kind: api.KindTask, Outcome: api.RunStopped})
	plant.Must(t, err)
	plant.Equal(t, "runs that were stopped in order: the embedded runtime's and the service's", len(runs.Items), 2)
}
