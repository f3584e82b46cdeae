// Package dblock keeps a second runtime off a PostgreSQL database, unless both are nodes of a cluster.
//
// An advisory lock refuses the second one at once, and ends with its holder's process. It also ends when the
// server restarts, so a row names the holder too, and a newcomer who finds another's name gives it time to come back.
package dblock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	checkEvery = 500 * time.Millisecond
	// patience is for one check. The grace outlasts two, so that a holder whose connection died without a word has time to make another.
	patience   = 5 * time.Second
	usualGrace = 3 * patience
	// key is "tags" and the schema, so that runtimes in different schemas do not meet.
	key = `1952540531, hashtext(COALESCE(current_schema(), ''))`
)

// ErrHeld means that another runtime has the database.
var ErrHeld = errors.New("another runtime is using the database")

// Lock is held until Release, unless Lost closes.
type Lock struct {
	config *pgx.ConnConfig
	holder holder
	// shared says that the holder is a cluster, of which this is one node.
	shared bool
	conn   *pgx.Conn
	// locked says that conn has the advisory lock.
	locked bool

	stop       context.CancelFunc
	lost, done chan struct{}
	cause      error
}

type holder struct{ name, token string }

// Acquire takes the lock. The caller vouches that no other running process has its name.
func Acquire(ctx context.Context, config *pgx.ConnConfig, name string, log *slog.Logger) (*Lock, error) {
	return newLock(config, name).take(ctx, log)
}

// Share takes the lock for one node of a cluster, beside its other nodes.
func Share(ctx context.Context, config *pgx.ConnConfig, log *slog.Logger) (*Lock, error) {
	return newShare(config).take(ctx, log)
}

func newShare(config *pgx.ConnConfig) *Lock {
	l := newLock(config, "")
	l.holder, l.shared = holder{"a cluster, which a runtime joins with --temporal", "cluster"}, true
	return l
}

func (l *Lock) take(ctx context.Context, log *slog.Logger) (*Lock, error) {
	if err := l.acquire(ctx, log, usualGrace); err != nil {
		l.disconnect()
		return nil, err
	}
	l.watch(ctx, log)
	return l, nil
}

func newLock(config *pgx.ConnConfig, name string) *Lock {
	return &Lock{config: config, holder: holder{name, rand.Text()}, lost: make(chan struct{}), done: make(chan struct{})}
}

func (l *Lock) watch(ctx context.Context, log *slog.Logger) {
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.keep(ctx, log)
}

func (l *Lock) acquire(ctx context.Context, log *slog.Logger, grace time.Duration) error {
	for deadline, waited := time.Now().Add(grace), false; ; waited = true {
		last, err := l.try(ctx)
		switch {
		case err != nil:
			return err
		case l.locked && (last.name == "" || last.name == l.holder.name || time.Now().After(deadline)):
			return l.sign(ctx)
		// The server may not have noticed yet that our own predecessor has died.
		case !l.locked && (last.name != l.holder.name || time.Now().After(deadline)):
			return heldBy(last)
		case !waited:
			log.Info("waiting to see whether the database's last runtime is still there", "runtime", last.name, "for", grace)
		}
		if _, err := l.conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`); err != nil {
			return err
		}
		if l.locked = false; wait.Sleep(ctx, checkEvery) != nil {
			return ctx.Err()
		}
	}
}

func (l *Lock) sign(ctx context.Context) error {
	_, err := l.conn.Exec(ctx, `INSERT INTO runtime_lock (id, name, token) VALUES (1, $1, $2) ON CONFLICT (id) DO UPDATE SET name = $1, token = $2`, l.holder.name, l.holder.token)
	return err
}

func heldBy(h holder) error {
	if h.name == "" {
		return ErrHeld
	}
	return fmt.Errorf("%w: %s", ErrHeld, h.name)
}

// try connects and takes the advisory lock, where either is needed, and returns who is named as the holder.
func (l *Lock) try(ctx context.Context) (named holder, err error) {
	if l.conn == nil {
		if l.conn, err = pgx.ConnectConfig(ctx, l.config); err != nil {
			return named, err
		}
		// Otherwise the lock of a machine that lost power would last for hours.
		if _, err := l.conn.Exec(ctx, `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3`); err != nil {
			return named, err
		}
	}
	if !l.locked {
		created, try := false, `pg_try_advisory_lock`
		if l.shared {
			try += `_shared`
		}
		if err := l.conn.QueryRow(ctx, `SELECT `+try+`(`+key+`), to_regclass('runtime_lock') IS NOT NULL`).Scan(&l.locked, &created); err != nil {
			return named, err
		}
		if !created {
			if l.locked {
				// Nodes that start together take turns.
				_, err = l.conn.Exec(ctx, `SELECT pg_advisory_xact_lock(1952540531); CREATE TABLE IF NOT EXISTS runtime_lock (id INTEGER PRIMARY KEY, name TEXT NOT NULL, token TEXT NOT NULL)`)
			}
			return named, err
		}
	}
	if err = l.conn.QueryRow(ctx, `SELECT name, token FROM runtime_lock`).Scan(&named.name, &named.token); errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return named, err
}

// keep takes the advisory lock again after each break in the connection, until another is named.
func (l *Lock) keep(ctx context.Context, log *slog.Logger) {
	defer close(l.done)
	for reachable := true; wait.Sleep(ctx, checkEvery) == nil; {
		checkCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		named, err := l.try(checkCtx)
		// The other nodes may all have left while this one was out of reach.
		if err == nil && l.shared && l.locked && named == (holder{}) {
			named, err = l.holder, l.sign(checkCtx)
		}
		cancel()
		switch {
		case err != nil:
			if l.disconnect(); reachable {
				log.Warn("the database is out of reach; work waits for it", "error", err)
			}
		case named != l.holder:
			l.cause = fmt.Errorf("the database was taken over or replaced while it was out of reach: %w", heldBy(named))
			close(l.lost)
			return
		case !reachable:
			log.Info("the database is back")
		}
		reachable = err == nil
	}
}

func (l *Lock) disconnect() {
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_ = l.conn.Close(ctx) // the socket closes in any case
	}
	l.conn, l.locked = nil, false
}

// Lost closes when another runtime has taken over. The holder must then stop.
func (l *Lock) Lost() <-chan struct{} { return l.lost }

// Release returns why the lock was lost, if it was.
func (l *Lock) Release() error {
	l.stop()
	<-l.done
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		// If this fails, the next runtime only has to wait. Of a cluster's nodes, only the last gets the lock for itself.
		_, _ = l.conn.Exec(ctx, `DELETE FROM runtime_lock WHERE token = $1 AND (NOT $2 OR pg_try_advisory_lock(`+key+`))`, l.holder.token, l.shared)
		_, _ = l.conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	}
	l.disconnect()
	return l.cause
}
