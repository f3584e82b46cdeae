package store

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	lockRetry = 50 * time.Millisecond
	// lockPatience is for one statement on a lock's row.
	lockPatience = 10 * time.Second
)

// ErrLocked means that somebody has the lock.
var ErrLocked = errors.New("it is locked")

// Lock is one holder's turn at a name, among all runtimes on the store.
type Lock struct {
	store       *Store
	name, token string
	// Context is the holder's own, and also ends if the node is out of reach for so long that it forfeits the lock.
	Context  context.Context
	cancel   context.CancelFunc
	released chan struct{}
	// Unlock may be called more than once.
	Unlock func()
	done   atomic.Uint64
	// stored says that it has its row.
	stored atomic.Bool
}

// turns holds this process's locks, and those whose row it is waiting for.
type turns struct{ byName sync.Map }

// Lock waits for its turn.
func (s *Store) Lock(ctx context.Context, name string) (*Lock, error) {
	return s.LockWithin(ctx, name, math.MaxInt64)
}

// LockWithin is Lock, but returns ErrLocked if the wait would be longer.
func (s *Store) LockWithin(ctx context.Context, name string, patience time.Duration) (*Lock, error) {
	l := &Lock{store: s, name: name, token: rand.Text(), released: make(chan struct{})}
	l.Unlock = sync.OnceFunc(l.unlock)
	l.Context, l.cancel = context.WithCancel(ctx)
	waiting, stop := context.WithTimeoutCause(ctx, patience, ErrLocked)
	defer stop()
	for {
		holder, taken := s.turns.byName.LoadOrStore(name, l)
		if !taken {
			break
		}
		select {
		case <-holder.(*Lock).released:
		case <-waiting.Done():
			l.cancel()
			return nil, context.Cause(waiting)
		}
	}
	if s.member != nil {
		if err := l.takeRow(waiting); err != nil {
			l.Unlock()
			return nil, err
		}
	}
	return l, nil
}

func (l *Lock) takeRow(waiting context.Context) error {
	m := l.store.member
	for {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(waiting), lockPatience)
		err := scanRow(ctx, m.db.writer, []any{new(string)}, `INSERT INTO locks (name, node_id, token, done) VALUES ($1, $2, $3, '0')
			ON CONFLICT (name) DO UPDATE SET node_id = $2, token = $3, done = '0' WHERE locks.node_id = $2 OR locks.node_id NOT IN `+attendingNodes+` RETURNING token`, l.name, m.ID, l.token)
		if cancel(); !errors.Is(err, ErrNotFound) {
			l.stored.Store(err == nil)
			return err
		}
		if wait.Sleep(waiting, lockRetry) != nil {
			return context.Cause(waiting)
		}
	}
}

func (l *Lock) unlock() {
	if l.stored.Swap(false) {
		ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
		defer cancel()
		_ = l.store.member.dropLock(ctx, l.name, l.token) // tendLocks drops one that is left
	}
	l.cancel()
	l.store.turns.byName.Delete(l.name)
	close(l.released)
}

func (m *Member) dropLock(ctx context.Context, name, token string) error {
	return exec(ctx, m.db.writer, `DELETE FROM locks WHERE name = $1 AND token = $2`, name, token)
}

// Note tells whoever asks what share of its work the holder has done.
func (l *Lock) Note(done float64) { l.done.Store(math.Float64bits(done)) }

func (l *Lock) noted() float64 { return math.Float64frombits(l.done.Load()) }

// Locked reports whether a lock has a holder who has not given up, and what that has noted.
func (s *Store) Locked(ctx context.Context, name string) (held bool, done float64, err error) {
	if l, ok := s.turns.byName.Load(name); ok && l.(*Lock).Context.Err() == nil {
		return true, l.(*Lock).noted(), nil
	}
	if s.member == nil {
		return false, 0, nil
	}
	err = scanRow(ctx, s.member.db.reader, []any{asJSON{&done}}, `SELECT done FROM locks WHERE name = $1 AND node_id <> $2 AND node_id IN `+attendingNodes, name, s.member.ID)
	if errors.Is(err, ErrNotFound) {
		return false, 0, nil
	}
	return err == nil, done, err
}

// tendLocks brings the node's locks and their rows into line with each other.
func (m *Member) tendLocks(ctx context.Context) error {
	// Those that are stored by now must be among the rows.
	forfeited := map[string]*Lock{}
	for _, held := range m.turns.byName.Range {
		if l := held.(*Lock); l.stored.Load() {
			forfeited[l.token] = l
		}
	}
	type row struct {
		name, token string
		done        float64
	}
	rows, err := selectAll(ctx, m.db, func(r *row) []any { return []any{&r.name, &r.token, asJSON{&r.done}} }, `SELECT name, token, done FROM locks WHERE node_id = $1`, m.ID)
	for i := 0; i < len(rows) && err == nil; i++ {
		r := rows[i]
		delete(forfeited, r.token)
		if held, ok := m.turns.byName.Load(r.name); !ok || held.(*Lock).token != r.token {
			err = m.dropLock(ctx, r.name, r.token)
		} else if done := held.(*Lock).noted(); done != r.done {
			err = exec(ctx, m.db.writer, `UPDATE locks SET done = $3 WHERE name = $1 AND token = $2`, r.name, r.token, asJSON{done})
		}
	}
	if err != nil {
		return err
	}
	for _, l := range forfeited {
		l.cancel()
	}
	return nil
}
