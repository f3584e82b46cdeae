//go:build linux

package system

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

// machine is a folder that stands for a machine's root, and records the calls of systemctl.
type machine struct {
	Manager
	calls   []string
	service Service
}

func newMachine(t *testing.T) *machine {
	m := new(machine)
	m.Manager = Manager{t.TempDir(), func(_ context.Context, args ...string) error {
		m.calls = append(m.calls, strings.Join(args, " "))
		return nil
	}}
	for _, folder := range []string{"run/systemd/system", "etc/systemd/system"} {
		plant.Must(t, os.MkdirAll(filepath.Join(m.root, folder), 0o755))
	}
	me, err := user.Current()
	plant.Must(t, err)
	m.service = Service{
		Account: me.Username, Home: home.Dir(filepath.Join(m.root, "state", `100% "of" $HOME`)), Flags: []string{"--listen=127.0.0.1:8443"},
		Environment: Environment{state.DatabaseVariable: "postgres://me:" + plant.Password + "@127.0.0.1/db"},
	}
	return m
}

func TestInstallAndUninstall(t *testing.T) {
	m := newMachine(t)
	plant.Must(t, m.Install(t.Context(), m.service))
	plant.Equal(t, "calls", m.calls, []string{"daemon-reload", "enable tagsync", "restart tagsync"})
	unit, err := os.ReadFile(m.unitFile())
	plant.Must(t, err)
	plant.NoSecretIn(t, "the unit", unit)
	plant.Contains(t, string(unit), `/state/100%% \"of\" $$HOME" --environment=`+m.environmentFile()+" --listen=127.0.0.1:8443")
	for path, want := range map[string]os.FileMode{m.environmentFile(): 0o600, string(m.service.Home): 0o700, m.program(): 0o755} {
		info, err := os.Stat(path)
		plant.Must(t, err)
		plant.Equal(t, "the rights of "+path, info.Mode().Perm(), want)
	}
	t.Setenv(state.DatabaseVariable, "")
	plant.Must(t, LoadEnvironment(m.environmentFile()))
	plant.Equal(t, "the service's database", os.Getenv(state.DatabaseVariable), m.service.Environment[state.DatabaseVariable])

	m.calls, m.service.Environment = nil, nil
	if err := m.Install(t.Context(), m.service); err == nil || !strings.Contains(err.Error(), "--preserve-env="+state.DatabaseVariable) {
		t.Errorf("an upgrade that drops the database = %v, want a refusal", err)
	}
	for _, want := range []bool{true, false} {
		found, err := m.Uninstall(t.Context())
		plant.Must(t, err)
		plant.Equal(t, "found", found, want)
	}
	plant.Equal(t, "calls", m.calls, []string{"disable --now tagsync", "daemon-reload"})
	plant.Equal(t, "files left", plant.NoSecretUnder(t, m.root), nil)
	_, err = os.Stat(string(m.service.Home))
	plant.Must(t, err)
}

func TestAnUpgradeCannotLoseTheKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "environment.json")
	for _, tt := range []struct {
		name, key, old string
		refused        bool
	}{
		{"the first", "a", "", false},
		{"another", "b", "", true},
		{"a rotation", "b", "a", false},
		{"the same", "b", "", false},
	} {
		err := Environment{home.KeyVariable: tt.key, home.OldKeyVariable: tt.old}.replace(path)
		plant.Equal(t, tt.name+" is refused", err != nil, tt.refused)
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		testenv.Missing(t, "needs systemd-analyze")
	}
	m := newMachine(t)
	plant.Must(t, m.Install(t.Context(), m.service))
	// It exits 0 after a setting that it ignores, so any mention of the unit counts.
	output, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", m.unitFile()).CombinedOutput()
	if err != nil || strings.Contains(string(output), "tagsync.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, output)
	}
}

func TestInstallSaysWhyItCannot(t *testing.T) {
	m := newMachine(t)
	m.systemctl = func(_ context.Context, args ...string) error {
		return map[string]error{"restart": errors.New("job failed")}[args[0]]
	}
	plant.Contains(t, m.Install(t.Context(), m.service).Error(), "did not start", "journalctl -u tagsync")
	plant.Must(t, os.RemoveAll(filepath.Join(m.root, "run")))
	plant.Contains(t, m.Install(t.Context(), m.service).Error(), "does not run systemd", "tagsync serve")
}

func TestServiceBelongsToWhoeverRanTerraform(t *testing.T) {
	me, meErr := user.Current()
	other, otherErr := user.Lookup("daemon")
	plant.Must(t, errors.Join(meErr, otherErr))
	t.Setenv(home.Variable, "")
	t.Setenv("SUDO_USER", other.Username)
	mine := t.TempDir()
	for _, tt := range []struct{ name, account, dir, wantAccount, wantHome string }{
		{"under sudo", "", "", other.Username, filepath.Join(other.HomeDir, ".local/state/tagsync")},
		{"a home that exists has its owner", "", mine, me.Username, mine},
		{"a new home", me.Username, mine + "/new", me.Username, mine + "/new"},
	} {
		s, err := NewService(tt.account, tt.dir)
		plant.Must(t, err)
		plant.Equal(t, tt.name, s, Service{Account: tt.wantAccount, Home: home.Dir(tt.wantHome)})
	}
	_, err := NewService(other.Username, mine)
	plant.Contains(t, err.Error(), "does not belong to daemon", "chown -R daemon")
}
