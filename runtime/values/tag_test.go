package values

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// arrival is an event, with when it reaches the archive.
type arrival struct {
	series.Value
	at series.Time
	// discarded says that compression drops the event once the next arrives.
	discarded bool
}

// tag is all that will ever arrive for a point, in order, and what has been done to its history so far.
type tag struct {
	typ     series.Type
	count   int
	arrival func(i int) arrival

	uncompressed, future bool
	created              series.Time
	// revisions is in the order of making, and revised holds the last of each slot, in time order.
	revisions, revised []revision
	// offline is left out of every reply, without a word.
	offline series.Range
	// readErr and writeErr make every call fail for this tag alone.
	readErr, writeErr error
}

// revision replaces the events of a slot with one value, or deletes them.
type revision struct {
	series.Value
	deleted bool
}

func listed(arrivals ...arrival) *tag {
	return &tag{typ: series.Float64, count: len(arrivals), arrival: func(i int) arrival { return arrivals[i] }}
}

// periodic returns a tag with an event at each step from the start of the bubble's time plus from, up to plus to.
func periodic(from, to, step time.Duration) *tag {
	return &tag{typ: series.Float64, count: int((to-from-1)/step) + 1, arrival: func(i int) arrival {
		return event(from+time.Duration(i)*step, float64(i))
	}}
}

func uncompressed(t *tag) *tag {
	t.uncompressed = true
	return t
}

// epoch is when every synctest bubble starts.
var epoch = series.TimeOf(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))

func event(offset time.Duration, number float64) arrival {
	return arrival{Value: series.Value{Time: epoch.Add(offset), Number: number}, at: epoch.Add(offset)}
}

func discarded(a arrival) arrival {
	a.discarded = true
	return a
}

func arriving(offset time.Duration, a arrival) arrival {
	a.at = epoch.Add(offset)
	return a
}

func (t *tag) arrived(now series.Time) int {
	return sort.Search(t.count, func(i int) bool { return t.arrival(i).at > now })
}

// firstFrom returns the index of the first arrival whose time is at least from.
func (t *tag) firstFrom(from series.Time) int {
	return sort.Search(t.count, func(i int) bool { return t.arrival(i).Time >= from })
}

func (t *tag) findRevised(at series.Time) (int, bool) {
	return slices.BinarySearchFunc(t.revised, at, func(r revision, at series.Time) int { return cmp.Compare(grid.Slot(r.Time), grid.Slot(at)) })
}

func (t *tag) isRevised(at series.Time) bool {
	_, found := t.findRevised(at)
	return found
}

func (t *tag) revise(r revision) {
	t.revisions = append(t.revisions, r)
	if i, found := t.findRevised(r.Time); found {
		t.revised[i] = r
	} else {
		t.revised = slices.Insert(t.revised, i, r)
	}
}

// history yields the events that the archive has in window, which holds whole slots.
func (t *tag) history(window series.Range, now series.Time, omitSnapshot bool) iter.Seq[series.Value] {
	return func(yield func(series.Value) bool) {
		arrived := t.arrived(now)
		i := t.firstFrom(window.From)
		j, _ := t.findRevised(window.From)
		for i < arrived || j < len(t.revised) {
			var v series.Value
			var gone bool
			if j < len(t.revised) && (i >= arrived || t.revised[j].Time < t.arrival(i).Time) {
				v, gone = t.revised[j].Value, t.revised[j].deleted
				j++
			} else {
				a, snapshot := t.arrival(i), i == arrived-1
				v, gone = a.Value, t.isRevised(a.Time) || (snapshot && omitSnapshot) || (!snapshot && a.discarded)
				i++
			}
			if v.Time >= window.To || (!gone && !t.offline.Holds(v.Time) && !yield(v)) {
				return
			}
		}
	}
}

func (t *tag) newest(now series.Time) (newest series.Value, exists bool) {
	for i := t.arrived(now) - 1; i >= 0 && !exists; i-- {
		for v := range t.history(series.Range{From: grid.Slot(t.arrival(i).Time), To: series.MaxTime}, now, false) {
			newest, exists = v, true
		}
	}
	return newest, exists
}

// version returns 0 for a value that arrives in order, n for that of the nth revision, and -1 for one that the tag never has.
func (t *tag) version(v series.Value) int {
	is := func(had series.Value) bool {
		had.Time = grid.Snap(had.Time)
		return had == v
	}
	for i := t.firstFrom(grid.Slot(v.Time)); i < t.count && t.arrival(i).Time < grid.Next(v.Time); i++ {
		if is(t.arrival(i).Value) {
			return 0
		}
	}
	if i := slices.IndexFunc(t.revisions, func(r revision) bool { return is(r.Value) }); i >= 0 {
		return i + 1
	}
	return -1
}
