package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// LogAdvice says where a service's log is.
const LogAdvice = "its log is service.log in the home"

// DefaultLog is needed because a service has no console.
func DefaultLog(dir home.Dir) string { return dir.File("service.log") }

// Manager is the Windows service manager.
type Manager struct{}

// NewManager returns this machine's.
func NewManager() Manager { return Manager{} }

// NewService returns one that runs as its own virtual account, which needs no password and has no rights beyond its home.
func NewService(account, dir string) (Service, error) {
	if account != "" {
		return Service{}, errors.New("--user is for systemd; on Windows the service runs as " + home.ServiceAccount)
	}
	found, err := home.Find(dir)
	return Service{Account: home.ServiceAccount, Home: found}, err
}

// folder holds a copy of the program, since the one that installs may be where others can replace it.
func folder() string { return filepath.Join(os.Getenv("ProgramFiles"), name) }

// The environment is not in the registry, where every user could read it.
const environmentName = "environment.json"

// Describe returns the service's account and command line.
func (Manager) Describe(s Service) string {
	return "Service: " + name + "\nAccount: " + s.Account + "\nCommand: " + commandLine(s) + "\n"
}

func commandLine(s Service) string {
	return windows.ComposeCommandLine(append([]string{filepath.Join(folder(), name+".exe")}, s.arguments(s.Home.File(environmentName))...))
}

// withService hands do the service, or nil if it is not installed.
func withService(do func(*mgr.Mgr, *mgr.Service) error) error {
	manager, err := mgr.Connect()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return errors.New("only an administrator can change a service; run this in a prompt that was started with \"Run as administrator\"")
	} else if err != nil {
		return err
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.OpenService(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		return do(manager, nil)
	} else if err != nil {
		return err
	}
	return errors.Join(do(manager, service), service.Close())
}

// Install adds or replaces the service, and returns once its runtime takes requests.
func (Manager) Install(ctx context.Context, s Service) error {
	return withService(func(manager *mgr.Mgr, service *mgr.Service) (err error) {
		if err := s.Home.Prepare(); err != nil {
			return err
		}
		if err := s.Environment.replace(s.Home.File(environmentName)); err != nil {
			return err
		}
		if service == nil {
			if service, err = manager.CreateService(name, filepath.Join(folder(), name+".exe"), mgr.Config{ServiceStartName: s.Account}); err != nil {
				return err
			}
			defer func() { _ = service.Close() }()
		} else if err := stop(ctx, service); err != nil {
			return err
		}
		// The account exists only now, so only now can the home be opened to it.
		if err := errors.Join(copyProgram(), s.Home.Prepare(), configure(service, s)); err != nil {
			return err
		}
		if err := service.Start(); err != nil {
			return err
		}
		if state, err := await(ctx, service, svc.Running); err != nil || state == svc.Running {
			return err
		}
		return errors.New("the service is installed, but did not start; " + LogAdvice)
	})
}

// copyProgram does nothing if this is the copy, as Windows replaces no program that is running.
func copyProgram() error {
	self, err := os.Executable()
	if err == nil && !strings.EqualFold(filepath.Dir(self), folder()) {
		_, err = embedded.CopyProgram(filepath.Join(folder(), name))
	}
	return err
}

func configure(service *mgr.Service, s Service) error {
	return errors.Join(
		service.UpdateConfig(mgr.Config{
			ServiceType: windows.SERVICE_WIN32_OWN_PROCESS, StartType: mgr.StartAutomatic, DelayedAutoStart: true, ErrorControl: mgr.ErrorNormal,
			BinaryPathName: commandLine(s), ServiceStartName: s.Account, SidType: windows.SERVICE_SID_TYPE_UNRESTRICTED,
			DisplayName: name, Description: description,
		}),
		service.SetRecoveryActions([]mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 5 * time.Second}}, uint32(time.Hour/time.Second)),
		service.SetRecoveryActionsOnNonCrashFailures(true))
}

func stop(ctx context.Context, service *mgr.Service) error {
	if _, err := await(ctx, service, svc.Running); err != nil {
		return err
	}
	if _, err := service.Control(svc.Stop); err != nil && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) {
		return fmt.Errorf("stop the service: %w", err)
	}
	_, err := await(ctx, service, svc.Stopped)
	return err
}

// await returns once the service is in the state, or has stopped.
func await(ctx context.Context, service *mgr.Service, state svc.State) (svc.State, error) {
	for {
		status, err := service.Query()
		if err != nil || status.State == state || status.State == svc.Stopped {
			return status.State, err
		}
		if err := wait.Sleep(ctx, 100*time.Millisecond); err != nil {
			return status.State, err
		}
	}
}

// Uninstall stops and removes the service, and leaves its home. It reports false if there was none.
func (Manager) Uninstall(ctx context.Context) (found bool, err error) {
	err = withService(func(_ *mgr.Mgr, service *mgr.Service) error {
		if found = service != nil; !found {
			return nil
		}
		config, err := service.Config()
		if err := errors.Join(err, stop(ctx, service)); err != nil {
			return err
		}
		words, err := windows.DecomposeCommandLine(config.BinaryPathName)
		for _, word := range words {
			if path, ok := strings.CutPrefix(word, "--environment="); ok && filepath.Base(path) == environmentName {
				err = errors.Join(err, os.RemoveAll(path))
			}
		}
		_ = os.RemoveAll(folder()) // it stays if this is the program in it
		return errors.Join(err, service.Delete())
	})
	return found, err
}
