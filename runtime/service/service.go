// Package service wires the runtime together.
package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// Config says how to run.
type Config struct {
	Home home.Dir
	// Database is the URL of a PostgreSQL database to keep the store in, or empty for a file in the home.
	Database  string
	Network   Network
	Cluster   Cluster
	Keys      Keys
	Retention api.Retention
	// AllowHosts, unless it is empty, is all that endpoints may connect to. AllowFolders is where they may name files.
	AllowHosts, AllowFolders []string
	// SourceAddress, unless it is empty, is the address of this machine that connections to endpoints leave from.
	SourceAddress string
	// Embedded makes the runtime exit when it has nothing to do.
	Embedded bool
	Log      *slog.Logger
	// Ready, if set, is called once the socket takes requests.
	Ready func()
}

// Check finds the mistakes that show without starting, and changes nothing.
func (c Config) Check(ctx context.Context) error {
	_, err := c.hosts()
	return errors.Join(err, c.place().Check(ctx))
}

func (c Config) place() state.Place {
	p := state.Place{Home: c.Home, Database: c.Database}
	if c.clustered() && c.Database != "" {
		p.NodeID = rand.Text()
	}
	return p
}

// hosts returns those that are allowed, once all flags are found to be valid.
func (c Config) hosts() (transport.Hosts, error) {
	hosts, err := transport.AllowHosts(c.AllowHosts)
	if err != nil {
		err = fmt.Errorf("--allow-host: %w", err)
	}
	from, fromErr := sourceAddress(c.SourceAddress)
	return hosts.From(from), errors.Join(err, fromErr, c.checkCluster(), c.Network.check(), c.Retention.Validate().Err())
}

// Run serves until ctx ends or a caller asks it to stop, and then shuts down in order.
func Run(ctx context.Context, config Config) error {
	hosts, err := config.hosts()
	if err != nil {
		return err
	}
	return withStore(ctx, config, func(ctx context.Context, st *store.Store) error {
		allowed, err := allowFolders(config.AllowFolders, config.Home)
		if err != nil {
			return err
		}
		settings := control.Config{
			Open: opener{config.Home, allowed, st}.open, Hosts: hosts, Store: st, Log: config.Log, User: userName(), PublicURL: config.Network.PublicURL,
			Runtime: api.Runtime{
				ID: st.ID(), Version: api.Version, PID: os.Getpid(), Home: string(config.Home),
				Embedded: config.Embedded, StartedAt: time.Now().UTC(),
			},
		}
		if config.clustered() {
			return runNode(ctx, config, settings)
		}
		return runAlone(ctx, config, settings)
	})
}

func runAlone(ctx context.Context, config Config, settings control.Config) error {
	keys, err := openKeys(ctx, config, settings.Store)
	if err != nil {
		return err
	}
	if err := settings.Store.Disband(ctx); err != nil {
		return err
	}
	if err := settings.Store.InterruptRuns(ctx); err != nil {
		return err
	}
	runner := work.NewLocal(config.Log)
	settings.Vault, settings.Rotate, settings.Runner = keys.Vault, keys.rotate, runner
	c := control.New(settings)
	return serve(ctx, config, c, func(ctx context.Context) error {
		runner.Serve(ctx, c)
		return nil
	}, runner.Busy)
}

// withStore holds the home and its store while do runs.
func withStore(ctx context.Context, config Config, do func(context.Context, *store.Store) error) error {
	held, err := config.place().Claim(ctx, config.Log)
	if err != nil {
		return err
	}
	ctx, cancel := held.WhileHeld(ctx)
	defer cancel()
	return errors.Join(do(ctx, held.Store), held.Release())
}

// userName falls back on the id, since a container's user often has no name.
func userName() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return "user " + strconv.Itoa(os.Getuid())
}
