// Package views is the engine for views. The value loop reads a view's tags into a replica in the store, with
// all its polls, feeds, incidents and repairs. Rows are worked out from the replica alone: each match
// is published in time order, and an edit behind that makes the rows that depend on it due again.
package views

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// View is one view with its endpoints.
type View struct {
	ID     int64
	Spec   api.View
	Layout *Layout
	// Window is from history_start to just after history_end, or to MaxTime.
	Window series.Range
	Source connector.Source
	Outlet connector.Outlet
	Store  *store.Store
	// Route returns the one that all views of the source share.
	Route func(connector.Sink) *values.Route
}

// Shift is the terms of one run of a view.
type Shift struct {
	Lease store.Lease
	// Applied changes with each edit of the view or its endpoints.
	Applied string
	// Last is what the value loop reported in the run before this one.
	Last  store.Report
	Entry *store.Run
	// RepairOnly carries out operators' repairs and nothing else, for a view that is paused or has finished.
	RepairOnly bool
}

// run is one shift of a view. Once it is set up, only the publishing loop changes it.
type run struct {
	*View
	Shift
	kind   kind
	outlet outlet
	// target identifies the table or topic, and layout the columns and filters.
	target, layout string
	// takesOver says that the table was there before any of the view's matches.
	takesOver bool
	// skew is the source's clock minus ours.
	skew time.Duration

	replica *replica
	relay   *relay
	streams []store.Stream
	inputs  map[int64]*input
	// matches has the retired ones too, and active the others, by id.
	matches map[string]*match
	active  []*match
	wake    wait.Signal

	report    store.ViewReport
	surveyErr error
	// dirty holds the matches to save, and unsaved says that the report has changed.
	dirty    map[*match]bool
	unsaved  bool
	lastEdit int64
	publishing
}

// errRematched ends a run whose matches need other tags than it reads.
var errRematched = errors.New("the matches have changed")

func (v *View) newRun(shift Shift) *run {
	return &run{View: v, Shift: shift, matches: map[string]*match{}, dirty: map[*match]bool{}, wake: wait.NewSignal(), publishing: publishing{raisedFloor: true, draftFor: draftTime}}
}

func (r *run) now() series.Time { return series.Now().Add(r.skew) }

// Run publishes until ctx ends. It returns nil when there is nothing left for the shift to do, or the view needs
// other tags. After an error, what was published is recorded, and the next run resumes there.
func (v *View) Run(ctx context.Context, shift Shift) (err error) {
	r := v.newRun(shift)
	if r.outlet, r.takesOver, err = v.openOutlet(ctx); err != nil {
		return fmt.Errorf("reach the destination: %w", err)
	}
	defer func() { err = errors.Join(err, r.outlet.close()) }()
	defer showLast(ctx, r.outlet)
	if err := r.load(ctx); err != nil {
		return err
	}
	task, err := r.prepare(ctx)
	if err != nil {
		return err
	}

	loops, loopCtx := errgroup.WithContext(ctx)
	loopCtx, stop := context.WithCancel(loopCtx)
	defer stop()
	r.kind = newKind(v.Spec, v.Layout, r.reader(loopCtx))
	read, surveys := make(chan struct{}), make(chan survey)
	loops.Go(func() error {
		err := task.Run(loopCtx, values.Shift{Ledger: r.relay, Lease: r.Lease, Last: r.Last, Version: r.Applied, RepairOnly: r.RepairOnly})
		if err == nil && !r.RepairOnly {
			err = r.conclude(loopCtx, surveys)
		}
		if err == nil {
			close(read)
		}
		return err
	})
	if !r.RepairOnly {
		due, known := r.report.MatchedAt.Std().Add(v.matchEvery()), r.selected()
		loops.Go(func() error {
			r.watch(loopCtx, due, known, surveys)
			return nil
		})
	}
	loops.Go(func() error {
		err := r.publish(loopCtx, read, surveys)
		if err == nil {
			stop()
		}
		return err
	})
	if err = loops.Wait(); errors.Is(err, errRematched) {
		return nil
	}
	return err
}

// conclude fetches what the last rows need once history_end has passed: the next events, and the frames that have just ended.
func (r *run) conclude(ctx context.Context, surveys chan<- survey) error {
	if err := r.reachAhead(ctx); err != nil || !r.Spec.Is(api.EventView) {
		return err
	}
	s := r.survey(ctx, nil)
	select {
	case surveys <- s:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// identify needs a connection to the outlet.
func (r *run) identify() {
	r.target = api.Hash(r.Outlet.Scope(), r.Spec.Table, r.Spec.Topic, r.Spec.Form)
	r.layout = api.Hash(r.Layout.Fields, r.Spec.Filters, api.Or(r.Spec.Trigger, api.AnyKey), keyNames(r.Spec))
}

// load takes up the stored matches, or finds them afresh after an edit.
func (r *run) load(ctx context.Context) error {
	archive, err := r.Source.Connect(ctx)
	if err != nil {
		return fmt.Errorf("read the source: %w", err)
	}
	r.skew = archive.Now.Sub(series.Now())
	r.identify()
	if r.report, err = r.Store.ViewReport(ctx, r.ID); err != nil {
		return err
	}
	stored, unused, err := r.loadMatches(ctx)
	if err == nil {
		err = r.Store.DropViewInputs(ctx, r.Lease, unused)
	}
	if err != nil {
		return err
	}
	for _, m := range stored {
		sending, cutShort := r.report.Sending[m.ID]
		if r.matches[m.ID] = m; cutShort {
			r.dirty[m] = true
		}
		m.resume(sending)
		r.takesOver = r.takesOver && m.Target != r.target
	}
	r.report.Sending = nil
	if r.listActive(); r.report.Applied == r.Applied {
		return nil
	}
	s := r.survey(ctx, nil)
	if s.err != nil {
		return fmt.Errorf("find the matches: %w", s.err)
	}
	r.adopt(s)
	return r.save(ctx)
}

// prepare returns the task that fills the replica.
func (r *run) prepare(ctx context.Context) (*values.Task, error) {
	task, err := r.openInputs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.reachBack(ctx, task); err != nil {
		return nil, err
	}
	if err := r.reachAhead(ctx); err != nil {
		return nil, err
	}
	ledger, err := r.Store.OpenLedger(ctx, r.Lease, r.feed(), task.Streams, r.Entry, func(api.Moved) {})
	r.Last.State = r.Last.State.For(r.feed())
	r.relay = &relay{
		Ledger: ledger, feed: r.feed(), polledAt: r.Last.PolledAt, wake: r.wake,
		news: news{standings: map[int64]standing{}}, handed: map[int64]bool{},
	}
	return task, err
}

func (r *run) reader(ctx context.Context) reader {
	return func(tag series.TagID, span series.Range, reach reach) *track {
		return newTrack(ctx, r.Store, r.replica.streams[tag], span, reach)
	}
}

// save records the matches that have changed. After a failed write they are ahead of the destination, and it must not be called.
func (r *run) save(ctx context.Context) error {
	if len(r.dirty) == 0 && !r.unsaved {
		return nil
	}
	changed := make([]*match, 0, len(r.dirty))
	for m := range r.dirty {
		changed = append(changed, m)
	}
	clear(r.dirty)
	if r.unsaved, r.report.Stale = false, ""; r.surveyErr != nil {
		r.report.Stale = r.surveyErr.Error()
	}
	// A stop must not cause what is published to be sent again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := r.saveMatches(ctx, changed); err != nil {
		return fmt.Errorf("record progress: %w", err)
	}
	return nil
}
