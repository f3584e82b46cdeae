// Package service wires the runtime together.
package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/console"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/server"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// drainTimeout is how long requests under way get to finish at shutdown.
const drainTimeout = 20 * time.Second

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

// serve runs the API beside runWork, and ends if that fails.
func serve(ctx context.Context, config Config, c *control.Control, runWork func(context.Context) error, busy func() bool) error {
	var network net.Listener
	if config.Network.Listen != "" {
		var err error
		if network, c.Runtime.Address, err = config.Network.listen(ctx, config.Log); err != nil {
			return err
		}
		defer func() { _ = network.Close() }() // its server has closed it, unless none got to start
	}
	socket := config.Home.Socket()
	listener, err := listen(ctx, socket)
	if err != nil {
		return err
	}
	if folder := filepath.Dir(socket); folder != string(config.Home) {
		defer func() { _ = os.Remove(folder) }()
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var callers activity
	var servers []*http.Server
	failed := make(chan error, 3)
	start := func(listener net.Listener, handler http.Handler) {
		s := &http.Server{
			Handler: handler, ConnState: callers.track, ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
			ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		}
		servers = append(servers, s)
		background.Go(func() { failed <- s.Serve(listener) })
	}
	routes := server.New(c, stop)
	pages := console.New(c)
	start(listener, pages.Socket(routes.Socket()))
	if network != nil {
		start(network, pages.Network(routes.Network()))
	}
	background.Go(func() { failed <- runWork(ctx) })
	background.Go(func() { expireHourly(ctx, c.Store, config) })
	background.Go(func() { c.KeepHistory(ctx) })
	if config.Embedded {
		background.Go(func() {
			callers.waitIdle(ctx, busy)
			stop()
		})
	}
	config.Log.Info("listening", "socket", socket, "address", c.Runtime.Address, "version", api.Version, "pid", os.Getpid())
	if config.Ready != nil {
		config.Ready()
	}

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	config.Log.Info("stopping")
	drainCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	var draining errgroup.Group
	for _, s := range servers {
		draining.Go(func() error {
			if s.Shutdown(drainCtx) != nil {
				return s.Close()
			}
			return nil
		})
	}
	return errors.Join(err, draining.Wait())
}

// listen replaces a socket that a killed runtime left, which the lock makes safe.
func listen(ctx context.Context, socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the old socket: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func expireHourly(ctx context.Context, st *store.Store, config Config) {
	for {
		// One node at a time will do.
		lock, err := st.LockWithin(ctx, "expiry", 0)
		if err == nil {
			err = st.Expire(lock.Context, series.Now(), config.Retention)
			lock.Unlock()
		}
		if err != nil && !errors.Is(err, store.ErrLocked) && ctx.Err() == nil {
			config.Log.Error("cannot remove expired records", "error", err)
		}
		if wait.Sleep(ctx, time.Hour) != nil {
			return
		}
	}
}

// userName falls back on the id, since a container's user often has no name.
func userName() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return "user " + strconv.Itoa(os.Getuid())
}
