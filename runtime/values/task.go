// Package values is the engine for values. Each stream has a live cursor, which only
// reads of history move, and ranges that are due: owed ones to copy, and doubted ones to
// compare and repair. Backfill, backlogs, incidents, late edits and verification all add
// ranges, and one loop pays them.
package values

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// Source is what the engine reads.
type Source interface {
	Connect(ctx context.Context) (series.Archive, error)
	connector.History
	connector.Feed
	connector.Inspector
}

// Sink is what the engine writes, and reads back.
type Sink interface {
	Connect(ctx context.Context) error
	connector.Sink
	connector.Reader
}

// Ledger makes progress durable.
type Ledger interface {
	SaveProgress(ctx context.Context, lease store.Lease, checkpoints []store.Checkpoint) error
	SaveReport(ctx context.Context, lease store.Lease, report store.Report) error
	OpenIncidents(ctx context.Context, taskID int64) ([]store.Incident, error)
	SaveIncident(ctx context.Context, lease store.Lease, incident *store.Incident) error
}

// Task is one task with its endpoints and streams.
type Task struct {
	Spec api.Task
	// HistorySetAt and HistoryEndSetAt are when those settings got their values, by our clock.
	HistorySetAt, HistoryEndSetAt series.Time
	Source                        Source
	Sink                          Sink
	Streams                       []store.Stream
	Restore                       store.Restore
	// Replica says that the sink lives in the ledger's store, so that no restore can part the two, and that
	// it reads the snapshots back as Native which the source's archive may never have had.
	Replica bool
	// KeptFrom, if set, returns the time before which the sink no longer wants a stream's events.
	KeptFrom func(streamID int64) series.Time
	// Route is shared by all tasks between the same two endpoints.
	Route *Route
}

// Shift is the terms of one run of a task.
type Shift struct {
	Ledger Ledger
	Lease  store.Lease
	// Last is what the run before this one reported.
	Last store.Report
	// Version is recorded when the task reaches history_end.
	Version string
	// RepairOnly carries out operators' repairs and nothing else, for a task that is paused or has finished.
	RepairOnly bool
	// Wrote, if set, is told the range of each write once that has ended, in whatever way.
	Wrote func(series.Range)
	// Wake, if set, may be raised when there is a new incident, which is otherwise noticed a little later. No other run may await it.
	Wake wait.Signal
	// Relink, if set, is told now and then of the streams whose destination tag is gone.
	Relink func(ctx context.Context, gone []series.TagID) error
}

// run is one shift of a task.
type run struct {
	*Task
	Shift
	grid    series.Grid
	archive series.Archive
	// ceiling is the end of what history_end allows, or MaxTime.
	ceiling series.Time
	// streams leaves out those that are switched off, which are in off.
	streams, off []*stream

	// mu guards every stream and the fields below.
	mu     sync.Mutex
	clock  clock
	report store.Report
	queues [laneKinds]queue
	// paying counts the requests under way for each kind of lane.
	paying [laneKinds]int
	dirty  map[*stream]struct{}
	// reportDirty says that report has changed since it was saved.
	reportDirty bool
	looks       map[*stream]look
	feed        feed
	docket      docket
	strays      strays
	// audit is set for a run that only compares.
	audit *audit

	// Each signal wakes one loop.
	urgent, queued, hinted, heard, touched wait.Signal
	// saving keeps an older checkpoint from overtaking a newer one. After a
	// failed save none follows, since it would vouch for losses that were never stored.
	saving  sync.Mutex
	saveErr error
}

// errDone ends all loops of a run that has nothing left to do.
var errDone = errors.New("done")

// newRun reaches both endpoints, so that a run during an outage costs little.
func (t *Task) newRun(ctx context.Context, shift Shift) (*run, error) {
	r := &run{
		Task: t, Shift: shift, grid: t.Sink.Grid(), ceiling: series.MaxTime, report: shift.Last,
		dirty: map[*stream]struct{}{}, looks: map[*stream]look{},
		urgent: wait.NewSignal(), queued: wait.NewSignal(), hinted: cmp.Or(shift.Wake, wait.NewSignal()), heard: wait.NewSignal(), touched: wait.NewSignal(),
	}
	var err error
	if r.archive, _, err = r.connect(ctx); err != nil {
		return nil, err
	}
	if err := t.Sink.Connect(ctx); err != nil {
		return nil, fmt.Errorf("reach the destination: %w", err)
	}
	if t.Spec.HistoryEnd != nil {
		end, err := r.resolve(*t.Spec.HistoryEnd, t.HistoryEndSetAt)
		if err != nil {
			return nil, err
		}
		r.ceiling = r.grid.Next(end)
	}
	return r, nil
}

// Run moves values until ctx ends, or until there is nothing left for the shift to do, when it returns nil.
// Any other error means that an endpoint or the store failed as a whole; what was
// delivered is recorded, and the next run resumes there.
func (t *Task) Run(ctx context.Context, shift Shift) error {
	incidents, err := openDocket(ctx, t.Spec, shift)
	if err != nil {
		return err
	}
	r, err := t.newRun(ctx, shift)
	if err != nil {
		return err
	}
	r.docket = incidents
	r.admitStreams()
	if err := r.expectStrays(ctx); err != nil {
		return err
	}

	loops, loopCtx := errgroup.WithContext(ctx)
	start := func(loop func(context.Context) error) { loops.Go(func() error { return loop(loopCtx) }) }
	start(r.saveRegularly)
	if shift.RepairOnly {
		start(r.repairOnly)
		start(func(ctx context.Context) error { return r.pay(ctx, r.queued, r.Route.bulk, doubtedLane) })
	} else {
		loops.Go(func() error { return r.follow(ctx, loopCtx, start) })
		start(func(ctx context.Context) error { return r.pay(ctx, r.urgent, r.Route.live, lateLane) })
		start(func(ctx context.Context) error {
			return r.pay(ctx, r.queued, r.Route.bulk, backlogLane, doubtedLane, historyLane)
		})
	}
	err = loops.Wait()
	if r.endWrites(); errors.Is(err, errDone) {
		return r.save(ctx)
	}
	return cmp.Or(r.save(ctx), err, ctx.Err())
}

func sourceFailed(err error) error      { return fmt.Errorf("read the source: %w", err) }
func destinationFailed(err error) error { return fmt.Errorf("write to the destination: %w", err) }
func readBackFailed(err error) error    { return fmt.Errorf("read the destination: %w", err) }

func (r *run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}
