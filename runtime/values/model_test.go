package values

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

var seeds = flag.Uint64("model.seeds", 150, "how many random plants the model test tries")

// TestModel lets a random plant be copied through random mishaps. Beside the
// checks here, the world checks every write and every save.
func TestModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := newScenario(w, seed)
				s.suffer()
				s.recover()
				s.restartQuietly()
			})
		})
	}
}

// scenario has events from a span before its start until a span after.
type scenario struct {
	*world
	dice        *rand.Rand
	every, span time.Duration
	began       series.Time
	// floor is what history_start means now, and lowest the earliest that it has meant.
	floor, lowest series.Time
	weather       weather
	restore       func()
	// restored says that a backup may have brought back values that were withdrawn.
	restored bool
	// overlooked counts the values that a restart may still delete.
	overlooked int
}

// weather is what a scenario adds to crashes and failing requests.
type weather int

const (
	// calm leaves history alone and has no sweep, so that copying must be exact by itself.
	calm weather = iota
	// reported changes history and has no sweep, so that the feed and the incidents must find every change.
	reported
	// silent also drops values from the feed and restores the destination, which leaves some of the work to the sweep.
	silent
)

func pick[T any](dice *rand.Rand, options ...T) T { return options[dice.IntN(len(options))] }

func (s *scenario) upTo(d time.Duration) time.Duration {
	return 1 + time.Duration(s.dice.Int64N(int64(d)))
}

func newScenario(w *world, seed uint64) *scenario {
	dice := rand.New(rand.NewPCG(seed, 0))
	s := &scenario{world: w, dice: dice, every: pick(dice, 2*time.Second, 2*time.Second, 2*time.Second, 30*time.Second, 30*time.Second, 5*time.Minute), lowest: series.MaxTime}
	w.random = rand.New(rand.NewPCG(seed, 1))
	w.spec.PollInterval = new(s.every.String())
	w.capacity = connector.Capacity{Points: pick(dice, 1, 3, 50), Values: pick(dice, 8, 30, 200, 100_000), Requests: pick(dice, 1, 4)}
	w.skew = pick(dice, 0, 3*time.Second, -7*time.Hour, 5*time.Hour)
	w.latency = pick(dice, time.Millisecond, 300*time.Millisecond)
	w.omitsSnapshot, w.wholeSeconds = dice.IntN(3) == 0, dice.IntN(2) == 0
	s.span, s.began = 30*s.every, w.now()
	w.spec.LiveFeed, w.spec.HistoryFirst = new(dice.IntN(4) > 0), new(dice.IntN(6) == 0)
	w.feed = channels{
		tick: max(time.Second, s.every/10), blocked: dice.IntN(8) == 0, omitsDeletes: dice.IntN(2) == 0,
		drops: pick(dice, 0, 0.2), delays: pick(dice, 0, 0.2), disconnects: pick(dice, 0, 0.03),
	}
	if s.weather = weather(seed % 3); s.weather != calm {
		w.spec.Deletes, w.spec.MaxDeletes = new(pick(dice, api.KeepExtras, api.MirrorExtras)), new(1_000_000)
	}
	switch s.weather {
	case reported:
		w.spec.LiveFeed, w.spec.ExpandBefore = new(true), new((10 * s.span).String())
		w.feed.blocked, w.feed.omitsDeletes, w.feed.drops = false, false, 0
	case silent:
		w.spec.VerifyValuesPerSecond = new(100_000)
	}
	if dice.IntN(4) == 0 {
		w.spec.SnapshotMasks = []string{"tag [01]"}
	}
	for range 1 + dice.IntN(8) {
		w.add(s.randomTag())
	}
	s.moveHistoryStart()
	return s
}

func (s *scenario) randomTag() *tag {
	var (
		typ        = pick(s.dice, series.Float64, series.Float64, series.String)
		count      = pick(s.dice, 0, 1, 5, 40, 200)
		length     = pick(s.dice, s.span/2, 2*s.span, 2*s.span, 2*s.span) // the short ones are dead by the start
		discards   = pick(s.dice, 0, 0.5, 0.95)
		crowding   = pick(s.dice, 0, 0.4)
		delay      = pick(s.dice, 0, 0, s.every/3, -s.every, -s.span/4) // negative for an interface with a fast clock
		offline    = s.began.Add(s.upTo(s.span) - s.span/2)
		reconnects = offline.Add(pick(s.dice, 0, s.span/2, s.span))
	)
	uncompressed := discards == 0 && s.dice.IntN(4) > 0
	// Nothing tells a newest event that history omits from an edit of its twin, and such tags do not wait for a successor.
	var leastGap time.Duration
	if s.omitsSnapshot && (uncompressed || s.spec.SnapshotMasks != nil) {
		leastGap = time.Microsecond
	}
	var arrivals []arrival
	for at := s.began.Add(-s.span); len(arrivals) < count; {
		at = grid.Next(at.Add(s.upTo(length / time.Duration(count) * 3 / 2)))
		// A text in a numeric tag has its slot to itself, and so has the last event, which a source may never list.
		alien := typ != series.String && s.dice.IntN(30) == 0
		for crowd := 0; crowd == 0 || (!alien && crowd < 4 && len(arrivals) < count-1 && s.dice.Float64() < crowding); crowd++ {
			at = at.Add(pick(s.dice, leastGap, 200*time.Microsecond))
			a := arrival{Value: series.Value{Time: at, Number: float64(len(arrivals))}, at: at.Add(delay), discarded: s.dice.Float64() < discards}
			if alien || typ == series.String {
				a.Kind, a.Number, a.Text = series.Text, 0, fmt.Sprint("text ", len(arrivals))
			}
			if a.at > offline {
				a.at = max(a.at, reconnects)
			}
			arrivals = append(arrivals, a)
		}
	}
	t := listed(arrivals...)
	t.typ, t.uncompressed = typ, uncompressed
	return t
}

// meddle edits, inserts and deletes at random moments, until the function that it returns is called.
func (s *scenario) meddle() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	dice := rand.New(rand.NewPCG(s.dice.Uint64(), 2))
	var meddling sync.WaitGroup
	meddling.Go(func() {
		for s.weather != calm && wait.Sleep(ctx, time.Duration(dice.Int64N(int64(s.every)))) == nil {
			index, back := dice.IntN(len(s.tags)), pick(dice, 1, 3, 1000)
			t, arrived := s.tags[index], s.tags[index].arrived(s.now())
			if arrived == 0 {
				continue
			}
			at := t.arrival(arrived - 1 - dice.IntN(min(back, arrived))).Time.Add(pick(dice, 0, 0, -5*grid.Step))
			// Changes that follow each other closely are those that could land in the wrong order.
			for again := true; again; again = dice.IntN(2) == 0 && wait.Sleep(ctx, time.Duration(dice.Int64N(int64(4*s.latency+time.Second)))) == nil {
				s.reviseAt(index, at, dice.IntN(4) == 0)
			}
		}
	})
	return func() {
		cancel()
		meddling.Wait()
	}
}

// reviseAt leaves alone the slots that are deleted, and those that compression or later arrivals have a say in.
func (s *scenario) reviseAt(index int, at series.Time, deleting bool) {
	t := s.tags[index]
	first, end, arrived := t.firstFrom(grid.Slot(at)), t.firstFrom(grid.Next(at)), t.arrived(s.now())
	r := revision{Value: series.Value{Time: at, Number: float64(1000 + len(t.revisions))}}
	if t.typ == series.String {
		r.Kind, r.Number, r.Text = series.Text, 0, fmt.Sprint("revision ", len(t.revisions))
	}
	for i := first; i < end; i++ {
		if t.arrival(i).discarded || i >= arrived {
			return
		}
	}
	if i, found := t.findRevised(at); found && t.revised[i].deleted {
		return
	}
	if deleting {
		// Only a value with a successor is deleted, which leaves the snapshot where it is.
		existing := slices.Collect(t.history(grid.Cover(at, at), s.now(), false))
		// The delete of a young value can pass for the feed's first word of it, which only a sweep makes up for.
		if len(existing) == 0 || end >= arrived || (s.weather == reported && s.now().Sub(at) < inTransit) {
			return
		}
		r = revision{existing[len(existing)-1], true}
	}
	s.revise(index, r)
}

func (s *scenario) moveHistoryStart() {
	offset := (s.span/4 - s.upTo(2*s.span)).Truncate(time.Second)
	floor := s.now().Add(offset)
	if text := pick(s.dice, floor.String(), fmt.Sprintf("*%+ds", offset/time.Second)); text != s.spec.HistoryStart {
		s.setHistoryStart(text)
		s.floor, s.lowest = floor, min(s.lowest, floor)
	}
}

func (s *scenario) suffer() {
	defer s.meddle()()
	for s.now() < s.began.Add(s.span) {
		s.faults = pick(s.dice, 0, 0.02, 0.2)
		s.maybeRestore()
		switch s.dice.IntN(8) {
		case 0:
			time.Sleep(s.upTo(s.span / 3))
		case 1:
			s.moveHistoryStart()
		case 2, 3:
			s.crashAfter(s.upTo(12 * s.latency))
		case 4, 5:
			s.crashAfter(s.upTo(5 * s.every))
		default:
			s.tolerate(s.shift(s.t.Context(), s.upTo(8*s.every)))
		}
		time.Sleep(s.upTo(s.every))
	}
}

// maybeRestore takes a backup, or restores the last one within the next few polls.
func (s *scenario) maybeRestore() {
	// No comparison could bring back a newest value that history omits.
	if s.weather != silent || s.omitsSnapshot || s.dice.IntN(3) > 0 {
		return
	}
	if s.restore == nil {
		s.restore = s.backup()
	} else {
		time.AfterFunc(s.upTo(3*s.every), s.restore)
		s.restore, s.restored = nil, true
	}
}

func (s *scenario) recover() {
	s.faults = 0
	s.run(10 * s.every)
	time.Sleep(2 * s.span)

	// No restart follows these last changes, so no incident can make up for a feed that mishandles them.
	stop := s.start()
	stopMeddling := s.meddle()
	time.Sleep(10 * s.every)
	stopMeddling()
	s.locked(func() { s.feed.disconnects = 0 })
	s.settle()
	stop()

	// A relative start is placed by a reading of the source's clock, which can be this much behind.
	lag := time.Second + s.latency + grid.Step
	var extras int64
	for index, stream := range s.saved {
		s.expectComplete(index)
		extras += s.countExtras(index)
		if stream.Floor > s.floor || stream.Floor < s.lowest.Add(-lag) {
			s.t.Errorf("tag %d: floor is %v, want from %v to %v", index, stream.Floor, s.lowest, s.floor)
		}
	}
	s.expect("open incidents", s.openIncidents(), []store.Incident{})
	result := s.verify(api.Selection{})
	if result.Missing+result.Different > 0 || result.Extra != extras || result.Owing > 0 || (extras == 0 && len(result.Differences) > 0) {
		s.t.Errorf("verify = %+v, want no differences but %d extra values", result, extras)
	}
}

// settle waits until the task has had nothing due for a while, and any sweep has made a whole pass since.
func (s *scenario) settle() {
	const patience = 200
	passes := s.sweeps()
	for round, quiet := 0, 0; round < patience && (quiet < 3 || (s.weather == silent && s.sweeps() < passes+2)); round++ {
		s.pass(max(s.every, longestRedial/2))
		if quiet++; len(s.openIncidents()) > 0 || slices.ContainsFunc(s.saved, func(s store.Stream) bool { return len(s.Owed)+len(s.Doubted) > 0 }) {
			quiet, passes = 0, s.sweeps()
		}
	}
}

func (s *scenario) sweeps() (passes int) {
	s.locked(func() { passes = s.report.State.All.Passes })
	return passes
}

// countExtras checks that each value that only the destination has may be there, and counts those that a comparison reports.
func (s *scenario) countExtras(index int) (extras int64) {
	t, truth, floor := s.tags[index], s.truth(index), s.saved[index].Floor
	archive := slices.Collect(t.history(series.Range{From: grid.Slot(0), To: series.MaxTime}, series.MaxTime, false))
	original := slices.DeleteFunc(slices.Clone(archive), func(v series.Value) bool { return t.isRevised(v.Time) })
	deletable := func(at series.Time, survivors []series.Value) bool {
		return *s.spec.Deletes == api.MirrorExtras && len(survivors) > 0 && at > grid.Snap(survivors[0].Time) && at < grid.Snap(survivors[len(survivors)-1].Time)
	}
	for at, v := range s.held[index] {
		// A provisional value is not withdrawn on the word of a reply that lacks the event before it.
		changed := t.isRevised(at) || s.restored || slices.ContainsFunc(t.revised, func(r revision) bool { return r.deleted && r.Time < at })
		switch {
		case truth.byTime[at] == v || s.snapshots(index) || (changed && at < floor):
		case !changed:
			s.t.Errorf("tag %d holds %+v, which the source does not", index, v)
		case s.weather == reported && deletable(at, archive) && !deletable(at, original):
			// Without a sweep, only the next incident looks at a kept value again once an insert has given it a neighbour.
			extras, s.overlooked = extras+1, s.overlooked+1
		case deletable(at, archive):
			s.t.Errorf("tag %d holds %+v, which passes every guard; progress %+v", index, v, s.saved[index].Progress)
		default:
			extras++
		}
	}
	return extras
}

func (s *scenario) restartQuietly() {
	s.tally = tally{}
	s.run(3*s.every + openingWait)
	if s.written > 0 || s.withdrawn > s.overlooked || s.polls == 0 {
		s.t.Errorf("a quiet restart did %+v, want polls and no writes", s.tally)
	}
}
