package values

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// world is a source, a destination and a store in memory. They fail the test when
// a call breaks their contract, or when recorded progress is not true of the destination.
type world struct {
	t     *testing.T
	spec  api.Task
	setAt series.Time

	wake                        wait.Signal
	capacity                    connector.Capacity
	skew                        time.Duration
	omitsSnapshot, wholeSeconds bool
	feed                        channels
	// down refuses connections, and offlineBefore each read that starts before it, as a whole.
	down          bool
	offlineBefore series.Time
	traitsErr     error
	// slowRead delays a read's reply, and afterChange is called once a write or a withdrawal has landed. Both run under mu.
	slowRead    func(window series.Range) time.Duration
	afterChange func()
	// latency bounds each leg of a call, and stall delays each write.
	latency, stall time.Duration
	// faults is the chance of each kind of passing failure.
	faults float64
	// countOnly keeps no values, for tests with millions.
	countOnly  bool
	repairOnly bool
	stepwise   bool

	mu     sync.Mutex
	random *rand.Rand
	tags   []*tag
	truths map[int]truth
	held   []map[series.Time]series.Value
	saved  []store.Stream
	losses []map[string]store.Loss
	// excused is where the destination was changed behind the task's back.
	excused   []series.Ranges
	report    store.Report
	incidents []store.Incident
	crashed   bool
	// route, if set, is shared with another world's task.
	route *Route
	tally
}

type tally struct {
	polls, probes, reads, eventsRead, written, withdrawn, saves int
	reading, mostReading                                        int
}

// truth is what the destination should hold of a tag in the end.
type truth struct {
	values []series.Value
	byTime map[series.Time]series.Value
}

// inWorld runs test in a bubble, with a task that polls every 30 seconds, and has neither a feed nor a sweep.
func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t)) })
}

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(1, 1)), truths: map[int]truth{}, latency: 20 * time.Millisecond,
		capacity: connector.Capacity{Points: 10, Values: 1000, Requests: 4}, offlineBefore: series.MinTime,
		spec: api.Task{LiveFeed: new(false), VerifyValuesPerSecond: new(0)}, feed: channels{tick: time.Second},
		slowRead: func(series.Range) time.Duration { return 0 }, afterChange: func() {},
	}
	w.setHistoryStart("*-1d")
	return w
}

func (w *world) add(tags ...*tag) {
	for _, t := range tags {
		index := len(w.tags)
		w.tags, w.held, w.losses = append(w.tags, t), append(w.held, map[series.Time]series.Value{}), append(w.losses, map[string]store.Loss{})
		w.excused = append(w.excused, nil)
		w.saved = append(w.saved, store.Stream{
			ID: int64(index), SourceID: series.NewTagID(archiveGUID, int32(index)), SourceName: "tag " + strconv.Itoa(index), SourceType: t.typ,
			DestinationID: strconv.Itoa(index), PairedAt: series.Now(), FormerFloor: series.MaxTime, Progress: store.Progress{Provisional: store.NoSlot},
		})
	}
}

func (w *world) setHistoryStart(text string) {
	if text != w.spec.HistoryStart {
		w.spec.HistoryStart, w.setAt = text, series.Now()
	}
}

// now is the source's time.
func (w *world) now() series.Time { return series.Now().Add(w.skew) }

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (w *world) tagFault(lasting error) error {
	if lasting == nil && w.chance(w.faults) {
		return errTag
	}
	return lasting
}

// call is a request that takes time, and can be lost on its way there or back.
func (w *world) call(ctx context.Context, serve func() error) error {
	err := w.travel(ctx)
	if err == nil {
		w.locked(func() { err = serve() })
	}
	if err == nil {
		err = w.travel(ctx)
	}
	return err
}

func (w *world) travel(ctx context.Context) (err error) {
	var delay time.Duration
	w.locked(func() {
		if delay = 1 + time.Duration(w.random.Int64N(int64(w.latency))); w.chance(w.faults / 8) {
			err = errEndpoint
		}
	})
	if wait.Sleep(ctx, delay) != nil {
		return ctx.Err()
	}
	return err
}

func (w *world) snapshots(index int) bool {
	return api.Masks(w.spec.SnapshotMasks)(w.saved[index].SourceName)
}

// fitted returns a tag's history as the destination would hold it.
func (w *world) fitted(index int, window series.Range, now series.Time) []series.Value {
	t := *w.tags[index]
	t.offline = series.Range{}
	events := series.ColumnOf(slices.Collect(t.history(window, now, false))...)
	events = cloud{}.Fit(connector.Target{SourceType: t.typ}, events, func(connector.Loss) {})
	return events.Values()
}

func (w *world) truth(index int) truth {
	t, known := w.truths[index]
	if !known {
		t = truth{w.fitted(index, series.Range{From: grid.Slot(0), To: series.MaxTime}, series.MaxTime), map[series.Time]series.Value{}}
		for _, v := range t.values {
			t.byTime[v.Time] = v
		}
		w.truths[index] = t
	}
	return t
}

// revise changes a tag's history now.
func (w *world) revise(index int, r revision) {
	w.locked(func() {
		w.tags[index].revise(r)
		delete(w.truths, index)
	})
}

// edit inserts a value at the source, or replaces one.
func (w *world) edit(index int, a arrival) { w.revise(index, revision{Value: a.Value}) }

// remove deletes values of the first tag at the source.
func (w *world) remove(offsets ...time.Duration) {
	for _, offset := range offsets {
		w.revise(0, revision{w.tags[0].arrival(w.tags[0].firstFrom(epoch.Add(offset))).Value, true})
	}
}

func (w *world) task() *Task {
	source, sink := plant{w}, Sink(cloud{w})
	if w.stepwise {
		sink = archive{cloud{w}}
	}
	route := w.route
	if route == nil {
		route = NewRoute(source, sink)
	}
	return &Task{
		Spec: w.spec, HistorySetAt: w.setAt, HistoryEndSetAt: epoch,
		Source: source, Sink: sink, Streams: slices.Clone(w.saved), Route: route,
	}
}

// shift runs the task from its saved progress until it ends, or for at most length, and records a failure as its runner would.
func (w *world) shift(ctx context.Context, length time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	var task *Task
	var shift Shift
	w.locked(func() {
		task, shift = w.task(), Shift{Ledger: ledger{w}, Last: w.report, Version: "v1", RepairOnly: w.repairOnly, Wake: w.wake}
	})
	err := task.Run(ctx, shift)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	if errors.Is(err, errEndpoint) {
		w.locked(func() { w.report.Error = err.Error() })
	}
	return err
}

// run is a shift that must succeed.
func (w *world) run(length time.Duration) {
	w.t.Helper()
	if err := w.shift(w.t.Context(), length); err != nil {
		w.t.Fatalf("run: %v", err)
	}
}

// start runs the task in the background until stop is called, or the test ends. Only pass lets it work.
func (w *world) start() (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := w.shift(ctx, 1000*time.Hour); err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errCrashed) {
			w.t.Errorf("run: %v", err)
		}
	})
	synctest.Wait()
	stop = func() {
		w.locked(cancel)
		running.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

// pass lets time go by. Between two calls the task stands still, so a test may use the world without its lock.
func (w *world) pass(d time.Duration) {
	w.locked(func() { d = max(d, 0) })
	time.Sleep(d)
	synctest.Wait()
}

// passUntil lets time go by until an offset from the start of the bubble's.
func (w *world) passUntil(offset time.Duration) { w.pass(epoch.Add(offset).Sub(series.Now())) }

// crashAfter runs the task until it fails or is killed, with no last save.
func (w *world) crashAfter(life time.Duration) {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	killer := time.AfterFunc(life, func() {
		w.locked(func() { w.crashed = true })
		cancel()
	})
	w.tolerate(w.shift(ctx, 2*life))
	killer.Stop()
	synctest.Wait()
	w.locked(func() { w.crashed = false })
}

// tolerate accepts only the failures that the world causes.
func (w *world) tolerate(err error) {
	if err != nil && !errors.Is(err, errEndpoint) && !errors.Is(err, errCrashed) && !errors.Is(err, context.Canceled) {
		w.t.Errorf("run: %v", err)
	}
}

// expectNumbers checks what the destination holds of the first tag, in time order.
func (w *world) expectNumbers(want ...float64) {
	w.t.Helper()
	var got []float64
	for _, v := range w.within(0, series.Range{From: series.MinTime, To: series.MaxTime}) {
		got = append(got, v.Number)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the destination holds %v, want %v", got, want)
	}
}

// expectComplete checks that a tag has nothing due, and that the destination has all of it from its floor on.
func (w *world) expectComplete(index int) {
	w.t.Helper()
	s, values := &w.saved[index], w.truth(index).values
	if s.HistoryStart != w.spec.HistoryStart || len(s.Owed)+len(s.Doubted) > 0 || s.Error != "" {
		w.t.Errorf("tag %d is unfinished: %+v", index, s.Progress)
	}
	if i := slices.IndexFunc(values, func(v series.Value) bool { return v.Time >= s.Floor && w.held[index][v.Time] != v }); i >= 0 {
		w.t.Errorf("tag %d lacks %+v; progress %+v", index, values[i], s.Progress)
	}
}

// expectCopied checks that the tags are complete, and that the destination has nothing that the source lacks.
func (w *world) expectCopied(indexes ...int) {
	w.t.Helper()
	for _, index := range indexes {
		w.expectComplete(index)
		for at, v := range w.held[index] {
			if w.truth(index).byTime[at] != v {
				w.t.Errorf("tag %d holds %+v, which the source does not", index, v)
			}
		}
	}
}

// expect compares whole values.
func (w *world) expect(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) verify(selection api.Selection) api.Verification {
	w.t.Helper()
	result, err := w.task().Verify(w.t.Context(), selection, func(float64) {})
	if err != nil {
		w.t.Fatalf("verify: %v", err)
	}
	return result
}
