package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/internal/system"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

type serviceCommand struct {
	Install   serviceInstallCommand   `cmd:"" help:"Install and start the service, with the flags of serve. Run it again to upgrade or to change them."`
	Uninstall serviceUninstallCommand `cmd:"" help:"Stop and remove the service. Its home stays."`
	Process   serviceRunCommand       `cmd:"" name:"run" hidden:"" help:"Be the service's process."`
}

type serviceInstallCommand struct {
	serveFlags
	User   string `help:"The account that systemd runs it as. Default: the home's owner, or else whoever ran sudo." placeholder:"NAME"`
	DryRun bool   `help:"Print the service's definition, and change nothing."`
}

func (c serviceInstallCommand) Run(ctx context.Context, con console, line *kong.Context) error {
	s, err := system.NewService(c.User, c.Home)
	if err != nil {
		return err
	}
	if s.Flags, err = passedOn(line); err != nil {
		return err
	}
	if s.Environment = system.Inherited(); c.Database != "" {
		s.Environment[state.DatabaseVariable] = c.Database
	}
	if err := c.config(s.Home, nil).Check(ctx); err != nil {
		return err
	}
	if c.DryRun {
		con.printf("%s", system.NewManager().Describe(s))
		return nil
	}
	if err := system.NewManager().Install(ctx, s); err != nil {
		return err
	}
	con.printf("The service tagsync is running as %s, on the home %s; %s.\n", s.Account, s.Home, system.LogAdvice)
	if len(s.Environment) > 0 {
		con.printf("It has %s, in a file that others cannot read.\n", strings.Join(slices.Sorted(maps.Keys(s.Environment)), ", "))
	}
	return nil
}

// passedOn returns the flags that the service is to have, with full paths since it starts in another folder.
func passedOn(line *kong.Context) (flags []string, err error) {
	for _, flag := range line.Selected().Flags {
		values, many := flag.Target.Interface().([]string)
		if !many {
			values = []string{fmt.Sprint(flag.Target.Interface())}
		}
		if flag.Target.IsZero() || slices.Equal(values, []string{flag.Default}) || slices.Contains([]string{"home", "database", "user", "dry-run"}, flag.Name) {
			continue
		}
		for _, value := range values {
			if flag.PlaceHolder == "FILE" || flag.PlaceHolder == "DIR" {
				if value, err = filepath.Abs(value); err != nil {
					return nil, err
				}
			}
			flags = append(flags, "--"+flag.Name+"="+value)
		}
	}
	return flags, nil
}

type serviceUninstallCommand struct{}

func (serviceUninstallCommand) Run(ctx context.Context, con console) error {
	found, err := system.NewManager().Uninstall(ctx)
	switch {
	case err != nil:
		return err
	case found:
		con.printf("The service is removed, and nothing is being copied. Its home is untouched.\n")
	default:
		con.printf("No service was installed.\n")
	}
	return nil
}

type serviceRunCommand struct {
	serveFlags
	Environment string `required:"" help:"The file of its variables." placeholder:"FILE"`
}

func (c serviceRunCommand) Run(ctx context.Context, con console) error {
	return system.Run(ctx, func(ctx context.Context, ready func()) error {
		// Before anything reads the time zone. A failure waits for the log.
		loadErr := system.LoadEnvironment(c.Environment)
		dir, err := home.Find(c.Home)
		if err != nil {
			return err
		}
		c.Database, c.LogFile = os.Getenv(state.DatabaseVariable), cmp.Or(c.LogFile, system.DefaultLog(dir))
		return c.withLog(con, func(log *slog.Logger) error {
			config := c.config(dir, log)
			if err := errors.Join(loadErr, config.Check(ctx)); err != nil {
				return err
			}
			// Terraform starts one whenever it finds the home free.
			if running, err := embedded.Attach(dir).Runtime(ctx); err == nil && running.Embedded {
				log.Info("taking over from the embedded runtime", "pid", running.PID)
				if _, err := embedded.Stop(ctx, dir); err != nil {
					return err
				}
			}
			config.Ready = ready
			return serve(ctx, config)
		})
	})
}
