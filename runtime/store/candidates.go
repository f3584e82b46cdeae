package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// readingsKept bounds the memory, and the goroutines, that searches leave behind.
const readingsKept = 8

// readings holds the latest passes over the name lists. One outlasts the request that began
// it, so that a busy machine delays no reply, and a search's later pages need none of their own.
type readings struct {
	mu     sync.Mutex
	latest []*reading
}

type reading struct {
	key    string
	cancel context.CancelFunc
	done   chan struct{}
	// These are readCandidates' results, once done is closed.
	names []string
	few   bool
	err   error
}

// start returns the reading that has a key, or else begins it.
func (all *readings) start(ctx context.Context, key string, read func(context.Context, *reading)) *reading {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.latest, func(r *reading) bool { return r.key == key }); i >= 0 {
		return all.latest[i]
	}
	if len(all.latest) == readingsKept {
		all.latest[0].cancel()
		all.latest = slices.Delete(all.latest, 0, 1)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &reading{key: key, cancel: cancel, done: make(chan struct{})}
	all.latest = append(all.latest, r)
	go func() {
		defer close(r.done)
		defer cancel()
		read(ctx, r)
	}()
	return r
}

func (all *readings) forget(r *reading) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.latest = slices.DeleteFunc(all.latest, func(other *reading) bool { return other == r })
}

// candidates returns the names from a search's place up to end that may fit its masks.
// It reports false if there are too many, or they are not known within patience; the rows must then be tried one by one.
func (s *Store) candidates(ctx context.Context, n nameSearch, end string, patience time.Duration) (names []string, known bool, err error) {
	// Lists are only ever added, so their number tells whether a reading is current.
	lists, err := selectOne(ctx, s, sqldb.Column[int64], `SELECT COUNT(*) FROM name_lists WHERE owner_id = $1`, n.ownerID)
	if err != nil {
		return nil, false, err
	}
	most := s.pace.candidates
	r := s.readings.start(ctx, fmt.Sprint(n.ownerID, lists, n.side, most, n.literals), func(ctx context.Context, r *reading) {
		r.names, r.few, r.err = s.readCandidates(ctx, n.ownerID, n.literals, n.side, most)
	})
	select {
	case <-r.done:
	case <-time.After(patience):
		return nil, false, nil
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if r.err != nil {
		// Trying the rows gives the same answer, or the store's own error.
		s.readings.forget(r)
	}
	first, _ := slices.BinarySearch(r.names, n.after.name)
	last, _ := slices.BinarySearch(r.names, end)
	return r.names[first:max(first, last)], r.few && r.err == nil, nil
}
