package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/console"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/server"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// drainTimeout is how long requests under way get to finish at shutdown.
const drainTimeout = 20 * time.Second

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
