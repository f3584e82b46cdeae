package pi

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// A delivery makes some slots of one point hold just the events that are wanted there.
type delivery struct {
	target connector.Target
	// slots, want and have are in time order. Of have, before is the first reading.
	slots              []series.Time
	want, have, before []series.Value
	// ownStates holds the folded names of a digital point's states, if it is to be given a system state.
	ownStates map[string]bool
	attempt
	err error
}

// attempt is what the server has said to a delivery's requests.
type attempt struct {
	// doubted says that only a read can tell what was stored, and accepted that this may take a while to show.
	doubted, accepted bool
	// refusals has an entry for each value that was refused, but not which that was.
	refusals []error
	// rejection is the failure of a whole request, which another point in it may have caused.
	rejection error
}

// deliveryRoom holds what is wanted in all the deliveries of one call, and is used again for the next.
type deliveryRoom struct {
	want  []series.Value
	slots []series.Time
}

var spareRooms = sync.Pool{New: func() any { return new(deliveryRoom) }}

func (r *deliveryRoom) deliveries(items []connector.Item) []*delivery {
	events := 0
	for i := range items {
		events += items[i].Events.Len()
	}
	r.want, r.slots = slices.Grow(r.want[:0], events), slices.Grow(r.slots[:0], events)
	all, from := make([]*delivery, len(items)), 0
	for i, item := range items {
		to := from + item.Events.Len()
		all[i], from = newDelivery(item, r.want[from:to:to], r.slots[from:to:to]), to
	}
	return all
}

// newDelivery fills want and slots, which have a place for each event.
func newDelivery(item connector.Item, want []series.Value, slots []series.Time) *delivery {
	v := &delivery{target: item.Target, want: want, slots: slots}
	for i := range v.slots {
		item.Events.Load(i, &v.want[i])
		v.slots[i] = onArchiveGrid(item.Events.Time(i))
	}
	slices.Sort(v.slots)
	v.slots = slices.Compact(v.slots)
	return v
}

func (v *delivery) span() series.Range {
	return series.Range{From: v.slots[0], To: v.slots[len(v.slots)-1].Add(tick)}
}

func (v *delivery) touches(t series.Time) bool {
	_, found := slices.BinarySearch(v.slots, t)
	return found
}

func (v *delivery) going() bool { return v.err == nil && v.rejection == nil }

func (v *delivery) formOf(event series.Value) form {
	f := form{series.Type(v.target.Type), shapeOf(&event)}
	if f.shape == systemState && v.ownStates[series.Fold(event.Text)] {
		f.shape = shadowedState
	}
	return f
}

// difference is a slot that does not hold what it should.
type difference struct {
	have, want []series.Value
	// surplus leaves out the archive's own events.
	missing, surplus []series.Value
}

// removable returns all that the slot holds, but for the events that the archive added itself.
func (s *difference) removable() []series.Value {
	return append(without(s.want, s.missing), s.surplus...)
}

func (v *delivery) differences() iter.Seq[difference] {
	return func(yield func(difference) bool) {
		have, want := v.have, v.want
		for _, at := range v.slots {
			var s difference
			s.have, have = leading(have, at)
			s.want, want = leading(want, at)
			if s.missing = s.want; len(s.have) > 0 {
				s.missing, s.surplus = without(s.want, s.have), slices.DeleteFunc(without(s.have, s.want), isNative)
			}
			if len(s.missing)+len(s.surplus) > 0 && !yield(s) {
				return
			}
		}
	}
}

// gather joins what pick returns for each difference.
func (v *delivery) gather(pick func(difference) []series.Value) (events []series.Value) {
	for s := range v.differences() {
		events = append(events, pick(s)...)
	}
	return events
}

func (v *delivery) missing() []series.Value {
	return v.gather(func(s difference) []series.Value { return s.missing })
}

func (v *delivery) surplus() []series.Value {
	return v.gather(func(s difference) []series.Value { return s.surplus })
}

// leading cuts the events at t off the front.
func leading(events []series.Value, t series.Time) (at, rest []series.Value) {
	n := 0
	for n < len(events) && events[n].Time == t {
		n++
	}
	return events[:n:n], events[n:]
}

// without returns a copy of a that lacks one equal event for each in b.
func without(a, b []series.Value) []series.Value {
	rest := slices.Clone(a)
	for _, event := range b {
		if i := slices.IndexFunc(rest, func(other series.Value) bool { return sameEvent(event, other) }); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return rest
}

func sameEvent(a, b series.Value) bool {
	a.Quality, b.Quality = a.Quality&^series.Native, b.Quality&^series.Native
	if a.Kind == series.SystemState || (math.IsNaN(a.Number) && math.IsNaN(b.Number)) {
		a.Number, b.Number = 0, 0
	}
	return a == b
}
