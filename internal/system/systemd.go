//go:build unix

package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// LogAdvice says where a service's log is.
const LogAdvice = "`journalctl -u " + name + "` shows its log"

// Manager is systemd.
type Manager struct {
	// root is put before each path, and systemctl runs that program.
	root      string
	systemctl func(ctx context.Context, args ...string) error
}

// NewManager returns this machine's.
func NewManager() Manager {
	return Manager{"/", func(ctx context.Context, args ...string) error {
		if output, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("systemctl %s: %w: %s", args[0], err, strings.TrimSpace(string(output)))
		}
		return nil
	}}
}

func (m Manager) unitFile() string {
	return filepath.Join(m.root, "etc/systemd/system", name+".service")
}

func (m Manager) environmentFile() string {
	return filepath.Join(m.root, "etc", name, "environment.json")
}

// program is a copy, since the one that installs may be in a folder that Terraform or its user replaces.
func (m Manager) program() string { return filepath.Join(m.root, "usr/local/lib", name, name) }

// NewService fills in whichever of the account and the home is empty, so that under sudo both are still those of whoever ran Terraform.
func NewService(account, dir string) (Service, error) {
	dir = cmp.Or(dir, os.Getenv(home.Variable))
	var who *user.User
	info, err := os.Stat(dir)
	switch named := cmp.Or(account, os.Getenv("SUDO_USER")); {
	case account == "" && err == nil:
		who, err = user.LookupId(ownerOf(info))
	case named != "":
		who, err = user.Lookup(named)
	default:
		who, err = user.Current()
	}
	if err != nil {
		return Service{}, fmt.Errorf("find the service's account: %w; name one that exists with --user", err)
	}
	if info != nil && ownerOf(info) != who.Uid {
		return Service{}, fmt.Errorf("%s does not belong to %s; leave out --user, or hand it over with `chown -R %[2]s %[1]s`", dir, who.Username)
	}
	if dir == "" && who.Uid != strconv.Itoa(os.Getuid()) {
		dir = filepath.Join(who.HomeDir, ".local", "state", name)
	}
	found, err := home.Find(dir)
	return Service{Account: who.Username, Home: found}, err
}

func ownerOf(info fs.FileInfo) string { return strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)) }

// The unit has no PrivateTmp, as the socket of a home with a long path is in /tmp.
const unit = `[Unit]
Description=` + description + `
Wants=network-online.target
After=network-online.target postgresql.service
StartLimitIntervalSec=0

[Service]
Type=notify
User=%s
ExecStart=%s
Restart=on-failure
RestartSec=5
TimeoutStartSec=10min
TimeoutStopSec=2min
LimitNOFILE=65536
UMask=0077
NoNewPrivileges=yes
CapabilityBoundingSet=CAP_NET_BIND_SERVICE
AmbientCapabilities=CAP_NET_BIND_SERVICE
ProtectSystem=full
ReadWritePaths=%s
PrivateDevices=yes
ProtectControlGroups=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native

[Install]
WantedBy=multi-user.target
`

// Describe returns the unit.
func (m Manager) Describe(s Service) string {
	words := append([]string{m.program()}, s.arguments(m.environmentFile())...)
	for i, word := range words {
		words[i] = quote(strings.ReplaceAll(word, "$", "$$"))
	}
	return fmt.Sprintf(unit, s.Account, strings.Join(words, " "), quote(string(s.Home)))
}

var plainWord = regexp.MustCompile(`^[\w/=:.,*@-]+$`)

// quote keeps systemd from splitting a word, or reading a specifier in it.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(strings.ReplaceAll(word, "%", "%%"))
}

func (m Manager) check() error {
	if _, err := os.Stat(filepath.Join(m.root, "run/systemd/system")); err != nil {
		return errors.New("this machine does not run systemd; have its own service manager run `tagsync serve`")
	}
	if m.root == "/" && os.Geteuid() != 0 {
		return errors.New("only root can change a service; run this with sudo")
	}
	return nil
}

// Install adds or replaces the service, and returns once its runtime takes requests.
func (m Manager) Install(ctx context.Context, s Service) error {
	if err := m.check(); err != nil {
		return err
	}
	who, err := user.Lookup(s.Account)
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(who.Uid) // both are numbers on Unix
	gid, _ := strconv.Atoi(who.Gid)
	// The account must be able to enter the folders, whatever root's own mask is.
	defer syscall.Umask(syscall.Umask(0o022))
	if err := os.MkdirAll(filepath.Dir(m.environmentFile()), 0o755); err != nil {
		return err
	}
	if err := s.Environment.replace(m.environmentFile()); err != nil {
		return err
	}
	_, err = embedded.CopyProgram(m.program())
	if err := errors.Join(err, os.Chown(m.environmentFile(), uid, gid), makeFolder(string(s.Home), uid, gid), os.WriteFile(m.unitFile(), []byte(m.Describe(s)), 0o644)); err != nil {
		return err
	}
	if err := m.each(ctx, []string{"daemon-reload"}, []string{"enable", name}); err != nil {
		return err
	}
	if err := m.systemctl(ctx, "restart", name); err != nil {
		return fmt.Errorf("the service is installed, but did not start, and keeps trying; %s: %w", LogAdvice, err)
	}
	return nil
}

// makeFolder gives the account each folder that it has to create.
func makeFolder(path string, uid, gid int) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(path), uid, gid); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	return os.Lchown(path, uid, gid)
}

func (m Manager) each(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if err := m.systemctl(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// Uninstall stops and removes the service, and leaves its home. It reports false if there was none.
func (m Manager) Uninstall(ctx context.Context) (bool, error) {
	if _, err := os.Stat(m.unitFile()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err := m.check(); err != nil {
		return false, err
	}
	if err := m.systemctl(ctx, "disable", "--now", name); err != nil {
		return false, err
	}
	return true, errors.Join(os.Remove(m.unitFile()), os.RemoveAll(m.environmentFile()), os.RemoveAll(filepath.Dir(m.program())), m.systemctl(ctx, "daemon-reload"))
}

// Run runs serve as the service's process. A stop arrives as a signal, and so through ctx.
func Run(ctx context.Context, serve func(ctx context.Context, ready func()) error) error {
	// If systemd is not told, it reports a start that timed out.
	return serve(ctx, func() { _, _ = daemon.SdNotify(false, daemon.SdNotifyReady) })
}

// DefaultLog is empty, as systemd keeps what a service prints.
func DefaultLog(home.Dir) string { return "" }
