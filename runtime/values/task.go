// Package values is the engine for values. Each stream has a live cursor, which
// polling moves, and a list of owed ranges, which one loop pays.
package values

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Source is what the engine reads.
type Source interface {
	Connect(ctx context.Context) (series.Archive, error)
	connector.History
}

// Task is one task with its endpoints and streams.
type Task struct {
	Spec api.Task
	// HistorySetAt is when Spec.HistoryStart got its value, by our clock.
	HistorySetAt series.Time
	Source       Source
	Sink         connector.Sink
	Streams      []store.Stream
	// Route is shared by all tasks between the same two endpoints.
	Route *Route
}

// Route bounds the batches in memory between two endpoints, however many tasks
// use them. Live reads have their own share, so that history cannot crowd them out.
type Route struct{ live, owed chan struct{} }

// NewRoute returns a route with enough batches to keep both endpoints busy.
func NewRoute(source connector.History, sink connector.Sink) *Route {
	readers := source.Capacity().Requests
	return &Route{make(chan struct{}, readers), make(chan struct{}, readers+sink.Writers())}
}

var buffers = sync.Pool{New: func() any { return new(series.Column) }}

// spawn waits for a place among slots, then runs do in group with an empty buffer.
func spawn(ctx context.Context, group *errgroup.Group, slots chan struct{}, do func(*series.Column) error) error {
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	group.Go(func() error {
		buffer := buffers.Get().(*series.Column)
		defer func() {
			buffer.Reset()
			buffers.Put(buffer)
			<-slots
		}()
		return do(buffer)
	})
	return nil
}

// Recorder makes progress durable.
type Recorder interface {
	SaveProgress(ctx context.Context, lease store.Lease, checkpoints []store.Checkpoint) error
	ReportPolled(ctx context.Context, lease store.Lease, at series.Time) error
}

// Shift is the terms of one run of a task.
type Shift struct {
	Recorder Recorder
	Lease    store.Lease
	// FirstPoll is when to poll first, and End is when to take on no more work.
	FirstPoll, End time.Time
}

// run is one shift of a task.
type run struct {
	*Task
	Shift
	grid    series.Grid
	streams []*stream

	// mu guards every stream and the fields below.
	mu    sync.Mutex
	owed  queue
	dirty map[*stream]struct{}

	// queued wakes the paying loop, and touched the saving loop.
	queued, touched signal
	// saving keeps an older checkpoint from overtaking a newer one. After a
	// failed save none follows, since it would vouch for losses that were never stored.
	saving  sync.Mutex
	saveErr error
}

// Run moves values until the shift ends. An error means that an endpoint or the
// store failed as a whole; what was delivered is recorded, and the next run resumes there.
func (t *Task) Run(ctx context.Context, shift Shift) error {
	r := &run{
		Task: t, Shift: shift, grid: t.Sink.Grid(), dirty: map[*stream]struct{}{},
		queued: make(signal, 1), touched: make(signal, 1),
	}
	for i := range t.Streams {
		s := newStream(&t.Streams[i])
		r.streams = append(r.streams, s)
		// A stream whose history_start has changed must join again before it is paid.
		if s.HistoryStart == t.Spec.HistoryStart {
			r.requeue(s, s.Owed...)
		} else {
			r.FirstPoll = time.Time{}
		}
	}
	loops, loopCtx := errgroup.WithContext(ctx)
	loops.Go(func() error { return r.follow(ctx, loopCtx) })
	loops.Go(func() error { return r.payOwed(loopCtx) })
	loops.Go(func() error { return r.saveRegularly(loopCtx) })
	err := loops.Wait()
	return cmp.Or(r.save(ctx), err)
}

// sleepUntil reports false if the shift or ctx ended before t.
func (r *run) sleepUntil(ctx context.Context, t time.Time) bool {
	if t.After(r.End) {
		t = r.End
	}
	return sleep(ctx, time.Until(t)) && time.Now().Before(r.End)
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// signal wakes a loop. Raising it again before the loop has looked adds nothing.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await reports false if the shift or ctx ended before s was raised.
func (r *run) await(ctx context.Context, s signal) bool {
	select {
	case <-s:
		return true
	case <-time.After(time.Until(r.End)):
	case <-ctx.Done():
	}
	return false
}

func sourceFailed(err error) error      { return fmt.Errorf("read the source: %w", err) }
func destinationFailed(err error) error { return fmt.Errorf("write to the destination: %w", err) }
