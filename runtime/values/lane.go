package values

import (
	"container/heap"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// laneKind says why a range is due, which decides how and how soon it is paid.
type laneKind uint8

const (
	// These two are owed, and are copied.
	historyLane laneKind = iota
	backlogLane
	// These two are doubted, and are compared and repaired. The feed reports late ranges, which go first.
	doubtedLane
	lateLane
	// sweepLane is compared too, but is not stored: its position is.
	sweepLane
	laneKinds
)

func (k laneKind) copies() bool { return k <= backlogLane }

// lane is the ranges that one stream has due for one reason.
type lane struct {
	reader
	stream *stream
	kind   laneKind
	// place is its index in the queue, or -1.
	place int
	// due is all that is not done yet. Of that, unclaimed waits for a read, and deferred for the stream to be free.
	due, unclaimed, deferred series.Ranges
	// rechecking is the part of due that has just been repaired, and is compared again to prove it.
	rechecking series.Ranges
	// rewrites counts the rechecks in a row that found a difference.
	rewrites int
}

// owe adds ranges to one of a stream's lanes, or only stores them until it is enlisted. The caller holds r.mu.
func (r *run) owe(s *stream, kind laneKind, spans ...series.Range) {
	if !s.enlisted {
		if r.touch(s); kind.copies() {
			s.Owed = s.Owed.Union(spans)
		} else {
			s.Doubted = s.Doubted.Union(spans)
		}
		return
	}
	for _, span := range spans {
		if span.Empty() {
			continue
		}
		l := r.laneOf(s, kind)
		l.due, l.unclaimed = l.due.Add(span), l.unclaimed.Add(span)
		r.enqueue(l)
		r.record(l)
	}
}

func (r *run) laneOf(s *stream, kind laneKind) *lane {
	if s.lanes[kind] == nil {
		s.lanes[kind] = &lane{stream: s, kind: kind, place: -1, reader: reader{density: float64(s.Density)}}
	}
	return s.lanes[kind]
}

// oweLater adds a range that is due at once, but is not read before a delay. The caller holds r.mu.
func (r *run) oweLater(l *lane, span series.Range, delay time.Duration) {
	l.due = l.due.Add(span)
	r.record(l)
	time.AfterFunc(delay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if l = l.stream.lanes[l.kind]; l != nil {
			l.unclaimed = l.unclaimed.Union(l.due.Within(span))
			r.enqueue(l)
		}
	})
}

// paid takes a range off a lane, but for what has come due again since it was claimed. The caller holds r.mu.
func (r *run) paid(l *lane, span series.Range) {
	l.due = l.due.Remove(span).Union(l.unclaimed).Union(l.deferred)
	r.record(l)
}

// tidy drops a lane that has nothing due, and starts what waited for that. The caller holds r.mu.
func (r *run) tidy(l *lane) {
	s := l.stream
	if len(l.due) > 0 || s.lanes[l.kind] != l {
		return
	}
	l.failures = 0
	r.settle(s, &l.reader, nil)
	if s.lanes[l.kind] = nil; !l.kind.copies() {
		return
	}
	if doubted := s.lanes[doubtedLane]; doubted != nil {
		r.enqueue(doubted)
	}
	if r.historyFirst() && len(s.Owed) == 0 {
		r.hint(s, series.Range{})
	}
}

// record brings the stream's stored ranges up to date with a lane.
func (r *run) record(l *lane) {
	s := l.stream
	union := func(a, b laneKind) (all series.Ranges) {
		for _, kind := range []laneKind{a, b} {
			if s.lanes[kind] != nil {
				all = all.Union(s.lanes[kind].due)
			}
		}
		return all
	}
	switch {
	case l.kind == sweepLane:
		return
	case l.kind.copies():
		s.Owed = union(historyLane, backlogLane)
	default:
		s.Doubted = union(doubtedLane, lateLane)
	}
	r.touch(s)
}

// enqueue puts a lane in its place. One that waits after a failure has none, or its whole
// history would be read again for each attempt. Nor has a repair while a backlog would write the same values.
func (r *run) enqueue(l *lane) {
	q := &r.queues[l.kind]
	if l.place >= 0 {
		heap.Remove(q, l.place)
	}
	if len(l.unclaimed) == 0 || l.waiting() || (l.kind == doubtedLane && l.stream.lanes[backlogLane] != nil && !r.RepairOnly) {
		return
	}
	if heap.Push(q, l); l.kind == lateLane {
		r.urgent.Raise()
	} else {
		r.queued.Raise()
	}
}

// queue is a heap of the lanes with unclaimed ranges, oldest first.
type queue []*lane

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].unclaimed[0].From < q[j].unclaimed[0].From }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(x any) {
	l := x.(*lane)
	l.place = len(*q)
	*q = append(*q, l)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	l := (*q)[last]
	(*q)[last] = nil
	*q, l.place = (*q)[:last], -1
	return l
}
