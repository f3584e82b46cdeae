package views

import (
	"context"
	"math"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// blocksPerRead bounds a track's memory.
const blocksPerRead = 4

// reach says whether a track also needs the events on either side of its range.
type reach bool

const exactly, withNeighbours reach = false, true

// track walks forward through an input's events, a few blocks at a time.
type track struct {
	// last is the event most recently passed, at MinTime if there is none. next is at MaxTime if there is none.
	last, next series.Value
	// sharing counts the good events that are passed and have last's time.
	sharing int
	// err is why the events ended early.
	err error
	// fetch returns more blocks. It is nil once there are none.
	fetch func() ([]store.Block, error)
	// conversion is applied to each event that is unpacked.
	conversion tags.Conversion
	// produce gives a formula's next event, in place of blocks. exact, if set, gives its value at times that never fall.
	produce func() series.Value
	exact   func(series.Time) series.Value
	// blocks are fetched, and unpacked into events only when they are reached.
	blocks []store.Block
	events series.Column
	i      int
}

var noEvent = series.Value{Time: series.MinTime, Kind: series.Empty, Quality: series.Bad}

// trackOf returns a track of the events given.
func trackOf(events series.Column) *track {
	t := &track{next: noEvent, events: events}
	t.pop()
	return t
}

// newTrack returns a track that has passed all of a stream's events before span.
func newTrack(ctx context.Context, from *store.Store, streamID int64, span series.Range, r reach) *track {
	q := store.BlockQuery{StreamID: streamID, Span: span, Limit: blocksPerRead}
	if r == withNeighbours {
		q.Before = math.MaxInt32
	}
	t := &track{next: noEvent}
	t.fetch = func() ([]store.Block, error) {
		blocks, err := from.Blocks(ctx, q)
		if err == nil && len(blocks) == 0 && r == withNeighbours && q.Span.To != series.MaxTime {
			q.Span.To, q.Limit = series.MaxTime, 1
			blocks, err = from.Blocks(ctx, q)
		}
		if len(blocks) == 0 || (r == exactly && len(blocks) < q.Limit) {
			t.fetch = nil
		} else {
			q.Span.From, q.Before = blocks[len(blocks)-1].Last+1, 0
		}
		return blocks, err
	}
	t.pop()
	t.pass(span.From)
	return t
}

// pop passes the next event.
func (t *track) pop() {
	if t.next.Time != t.last.Time {
		t.sharing = 0
	}
	if t.last = t.next; t.last.Quality&series.Bad == 0 {
		t.sharing++
	}
	if t.produce != nil {
		t.next = t.produce()
		return
	}
	for t.i == t.events.Len() && (t.fetch != nil || len(t.blocks) > 0) && t.err == nil {
		if len(t.blocks) == 0 {
			t.blocks, t.err = t.fetch()
			continue
		}
		t.events.Reset()
		t.err, t.blocks = unpack(&t.events, t.blocks[0]), t.blocks[1:]
		// A write may have joined what was read before to these blocks.
		for t.i = 0; t.i < t.events.Len() && t.events.Time(t.i) <= t.last.Time; {
			t.i++
		}
	}
	if t.i == t.events.Len() {
		t.next = series.Value{Time: series.MaxTime}
		return
	}
	t.next = converted(t.events.At(t.i), t.conversion)
	t.i++
}

// before reports whether the next event is before a time.
func (t *track) before(end series.Time) bool { return t.next.Time < end }

// near reports whether a time is neither behind the track, nor beyond the events that it has unpacked.
func (t *track) near(at series.Time) bool {
	return t.last.Time <= at && (!t.before(at) || at <= t.events.Time(t.events.Len()-1))
}

// pass passes all events before a time.
func (t *track) pass(end series.Time) {
	for t.before(end) {
		t.pop()
	}
}

// passNumbers passes and returns up to most events before end that are, like the last, good numbers of one quality, each later than the one before.
// Nearly all events are, and this spares them what pop does for each. It leaves to pop the last that is unpacked, and all that are converted.
func (t *track) passNumbers(end series.Time, most int) series.Column {
	alike := func(v *series.Value) bool {
		return v.Kind == series.Number && v.Text == "" && v.Quality == t.last.Quality
	}
	if t.produce != nil || t.conversion != (tags.Conversion{}) || t.last.Quality&series.Bad != 0 || !alike(&t.last) || !t.before(end) {
		return series.Column{}
	}
	var v series.Value
	first, past := t.i-1, t.i-1
	for before := t.last.Time; past+1 < t.events.Len() && past-first < most; past, before = past+1, v.Time {
		if t.events.Load(past, &v); v.Time >= end || v.Time == before || !alike(&v) {
			break
		}
	}
	if past > first {
		t.last, t.next, t.sharing, t.i = t.events.At(past-1), t.events.At(past), 1, past+1
	}
	return t.events.Slice(first, past)
}

// measured reports whether an event is a good number.
func measured(v series.Value) bool {
	return v.Quality&series.Bad == 0 && (v.Kind == series.Number || v.Kind == series.State) && !math.IsNaN(v.Number) && !math.IsInf(v.Number, 0)
}

// between returns the value at a time from the last event to the next: on the
// line between two numbers, or else held, as it is for a step tag and after the newest event.
func (t *track) between(at series.Time, step bool) series.Value {
	v := t.last
	if !step && at > v.Time && t.next.Time != series.MaxTime && v.Kind == series.Number && t.next.Kind == series.Number && measured(v) && measured(t.next) {
		if at == t.next.Time {
			return t.next
		}
		v.Number += (t.next.Number - v.Number) * float64(at-v.Time) / float64(t.next.Time-v.Time)
	}
	return v
}

// sample returns the value at a time. Of events that share it, the last counts.
func (t *track) sample(at series.Time, step bool) series.Value {
	if t.pass(at + 1); t.exact != nil {
		return t.exact(at)
	}
	return t.between(at, step)
}

// summary describes a range of a track.
type summary struct {
	// count is of the good events, and good is the time with a measured value.
	count int
	good  time.Duration
	// area is the value's integral over that time, in nanoseconds.
	area, lowest, highest float64
}

// summarise passes the events in span. It starts with sample's value, so only those at its start may be passed already.
func (t *track) summarise(span series.Range, step bool) summary {
	s := summary{lowest: math.Inf(1), highest: math.Inf(-1)}
	if t.pass(span.From + 1); span.Holds(t.last.Time) {
		s.count = t.sharing
	}
	for from := span.From; ; t.pop() {
		to := min(t.next.Time, span.To)
		if measured(t.last) {
			first, last := t.between(from, step).Number, t.between(to, step).Number
			s.area, s.good = s.area+(first+last)/2*float64(to-from), s.good+to.Sub(from)
			s.lowest, s.highest = min(s.lowest, first, last), max(s.highest, first, last)
		}
		if !t.before(span.To) {
			return s
		}
		if from = to; t.next.Quality&series.Bad == 0 {
			s.count++
		}
	}
}
