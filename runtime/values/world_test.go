package values

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// world is a source, a destination and a store in memory. They fail the test when
// a call breaks their contract, or when recorded progress is not true of the destination.
type world struct {
	t     *testing.T
	spec  api.Task
	setAt series.Time

	capacity                    connector.Capacity
	skew                        time.Duration
	omitsSnapshot, wholeSeconds bool
	// offlineBefore fails each read that starts before it, as a whole.
	offlineBefore series.Time
	// latency bounds each leg of a call, and stall delays each write.
	latency, stall time.Duration
	// faults is the chance of each kind of passing failure.
	faults float64
	// countOnly keeps no values, for tests with millions.
	countOnly bool

	mu      sync.Mutex
	random  *rand.Rand
	tags    []*tag
	truths  map[int]truth
	held    []map[series.Time]series.Value
	saved   []store.Stream
	losses  []map[string]store.Loss
	crashed bool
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

// inWorld runs test in a bubble, with a task that polls every 30 seconds.
func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			t: t, random: rand.New(rand.NewPCG(1, 1)), truths: map[int]truth{}, latency: 20 * time.Millisecond,
			capacity: connector.Capacity{Points: 10, Values: 1000, Requests: 4}, offlineBefore: series.MinTime,
		}
		w.setHistoryStart("*-1d")
		test(w)
	})
}

func (w *world) add(tags ...*tag) {
	for _, t := range tags {
		index := len(w.tags)
		w.tags, w.held, w.losses = append(w.tags, t), append(w.held, map[series.Time]series.Value{}), append(w.losses, map[string]store.Loss{})
		w.saved = append(w.saved, store.Stream{
			ID: int64(index), SourceID: series.NewTagID(archiveGUID, int32(index)), SourceName: "tag " + strconv.Itoa(index), SourceType: t.typ,
			DestinationID: strconv.Itoa(index), PairedAt: series.Now(), Progress: store.Progress{Provisional: store.NoSlot},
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
	if !sleep(ctx, delay) {
		return ctx.Err()
	}
	return err
}

var errCrashed = errors.New("the process is gone")

func (w *world) SaveProgress(ctx context.Context, _ store.Lease, checkpoints []store.Checkpoint) error {
	// It takes no time, since a goroutine that waits for the engine's mutex would stop the bubble's clock.
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.crashed {
		return errCrashed
	}
	for _, c := range checkpoints {
		if w.chance(w.faults / 8) {
			return errEndpoint
		}
		w.saves++
		w.saved[c.StreamID].Progress = c.Progress
		for _, l := range c.Losses {
			l.Events += w.losses[c.StreamID][l.Reason].Events
			w.losses[c.StreamID][l.Reason] = l
		}
		if !w.countOnly {
			w.checkProgress(int(c.StreamID))
		}
	}
	return ctx.Err()
}

func (w *world) ReportPolled(context.Context, store.Lease, series.Time) error {
	w.locked(func() { w.polls++ })
	return nil
}

func (w *world) truth(index int) truth {
	t, known := w.truths[index]
	if !known {
		fitted := cloud{}.Fit(target(&w.saved[index]), w.tags[index].archived(), func(connector.Loss) {})
		t = truth{fitted.Values(), map[series.Time]series.Value{}}
		for _, v := range t.values {
			t.byTime[v.Time] = v
		}
		w.truths[index] = t
	}
	return t
}

// checkProgress compares with events that have yet to arrive too, which shows a cursor that has run ahead.
func (w *world) checkProgress(index int) {
	p := &w.saved[index].Progress
	for _, v := range w.truth(index).values {
		if v.Time >= p.Cursor.At && (p.Cursor.Digest == 0 || v.Time >= grid.Next(p.Cursor.At)) {
			break
		}
		owed := slices.ContainsFunc(p.Owed, func(r series.Range) bool { return r.From <= v.Time && v.Time < r.To })
		if v.Time >= p.Floor && !owed && w.held[index][v.Time] != v {
			w.t.Errorf("tag %d: progress %+v is recorded, but the destination lacks %+v", index, *p, v)
			return
		}
	}
}

// shift runs the task from its saved progress.
func (w *world) shift(ctx context.Context, length time.Duration) error {
	source, sink := plant{w}, cloud{world: w}
	task := Task{Spec: w.spec, HistorySetAt: w.setAt, Source: source, Sink: sink, Streams: slices.Clone(w.saved), Route: NewRoute(source, sink)}
	return task.Run(ctx, Shift{Recorder: w, End: time.Now().Add(length)})
}

// run is a shift that must succeed.
func (w *world) run(length time.Duration) {
	w.t.Helper()
	if err := w.shift(w.t.Context(), length); err != nil {
		w.t.Fatalf("run: %v", err)
	}
}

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
	w.crashed = false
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
	for _, at := range slices.Sorted(maps.Keys(w.held[0])) {
		got = append(got, w.held[0][at].Number)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the destination holds %v, want %v", got, want)
	}
}

// expectCopied checks that the destination has all of the tags from their floors on, and nothing that the source lacks.
func (w *world) expectCopied(indexes ...int) {
	w.t.Helper()
	for _, index := range indexes {
		s, truth := &w.saved[index], w.truth(index)
		if s.HistoryStart != w.spec.HistoryStart || len(s.Owed) > 0 || s.Error != "" {
			w.t.Errorf("tag %d is unfinished: %+v", index, s.Progress)
		}
		if i := slices.IndexFunc(truth.values, func(v series.Value) bool { return v.Time >= s.Floor && w.held[index][v.Time] != v }); i >= 0 {
			w.t.Errorf("tag %d lacks %+v; progress %+v", index, truth.values[i], s.Progress)
		}
		for at, v := range w.held[index] {
			if truth.byTime[at] != v {
				w.t.Errorf("tag %d holds %+v, which the source does not", index, v)
			}
		}
	}
}

func (w *world) verify() api.Verification {
	w.t.Helper()
	result, err := Verify(w.t.Context(), plant{w}, cloud{world: w}, w.saved)
	if err != nil {
		w.t.Fatalf("verify: %v", err)
	}
	return result
}
