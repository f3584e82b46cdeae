package values

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Route bounds the batches in memory between two endpoints, however many tasks
// use them. Bulk work never takes all of an endpoint's concurrency, so live values need not queue behind it.
type Route struct {
	live, bulk share
	// sweeping is the one place for the sweeps that have no budget of their own.
	sweeping places
}

// share is the places for one class of work: batches in memory, and requests to each side.
type share struct{ batches, reads, writes places }

// NewRoute returns a route with enough batches to keep both endpoints busy.
func NewRoute(source connector.History, sink connector.Sink) *Route {
	readers, writers := source.Capacity().Requests, sink.Writers()
	bulkReaders, bulkWriters := max(1, readers-1), max(1, writers-1)
	return &Route{
		live: share{make(places, readers), make(places, readers), make(places, writers)},
		bulk: share{make(places, bulkReaders+bulkWriters), make(places, bulkReaders), make(places, bulkWriters)},

		sweeping: make(places, 1),
	}
}

// places is a semaphore.
type places chan struct{}

func (p places) take(ctx context.Context) error {
	select {
	case p <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// holding runs do in one of the places.
func holding[T any](ctx context.Context, p places, do func() (T, error)) (result T, err error) {
	if err := p.take(ctx); err != nil {
		return result, err
	}
	defer func() { <-p }()
	return do()
}

var buffers = sync.Pool{New: func() any { return new(series.Column) }}

// borrow returns an empty buffer, and the function that gives it back.
func borrow() (buffer *series.Column, giveBack func()) {
	buffer = buffers.Get().(*series.Column)
	return buffer, func() {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// spawn waits for room for a batch, then runs do in group with an empty buffer.
func (s share) spawn(ctx context.Context, group *errgroup.Group, do func(*series.Column) error) error {
	if err := s.batches.take(ctx); err != nil {
		return err
	}
	group.Go(func() error {
		defer func() { <-s.batches }()
		buffer, giveBack := borrow()
		defer giveBack()
		return do(buffer)
	})
	return nil
}
