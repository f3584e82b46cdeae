package pi

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// timeline is a run of events in time order, stored or generated. It is valid
// while the server's lock is held.
type timeline struct {
	stored []event
	signal *signal
	// first and end bound the run within stored or signal, once the gap is taken out.
	first, end int
	// gap events are hidden, from index gapAt on.
	gapAt, gap int
}

func timelineOf(events ...event) timeline { return timeline{stored: events, end: len(events)} }

// timeline returns all of p's events that a read can see.
func (a *archive) timeline(p *point, now ticks) timeline { return a.online(a.allEvents(p, now)) }

func (a *archive) allEvents(p *point, now ticks) timeline {
	if p.seed == 0 {
		return timelineOf(p.history.events...)
	}
	return a.signal(p).until(now)
}

// online takes the hidden range out of all of a point's events.
func (a *archive) online(all timeline) timeline {
	if a.hiddenUntil <= max(a.hiddenFrom, 0) {
		return all
	}
	first, end := all.before(a.hiddenFrom), all.before(a.hiddenUntil)
	all.gapAt, all.gap = first, end-first
	all.end -= all.gap
	return all
}

func (l timeline) len() int { return l.end - l.first }

func (l timeline) slice(from, to int) timeline {
	l.first, l.end = l.first+from, l.first+to
	return l
}

// index returns where event i lies in stored or signal.
func (l *timeline) index(i int) int {
	if i += l.first; i >= l.gapAt {
		return i + l.gap
	}
	return i
}

func (l *timeline) event(i int) event {
	if l.signal != nil {
		return l.signal.event(l.index(i))
	}
	return l.stored[l.index(i)]
}

// before counts the events that are older than t.
func (l timeline) before(t ticks) int {
	if l.signal != nil {
		return sort.Search(l.len(), func(i int) bool { return l.signal.time(l.index(i)) >= t })
	}
	return sort.Search(l.len(), func(i int) bool { return l.stored[l.index(i)].at >= t })
}

func (l timeline) copyEvents() []event {
	events := make([]event, l.len())
	for i := range events {
		events[i] = l.event(i)
	}
	return events
}

// cut keeps at most n events, the oldest or the newest.
func (l timeline) cut(n int, newest bool) timeline {
	n = min(n, l.len())
	if newest {
		return l.slice(l.len()-n, l.len())
	}
	return l.slice(0, n)
}

// last returns the newest event, or No Data at the start of time.
func (l timeline) last() event {
	if l.len() == 0 {
		return systemEvent(0, stateNoData)
	}
	return l.event(l.len() - 1)
}

// interpolate makes up p's value at t.
func (l timeline) interpolate(p *point, t, now ticks) event {
	i := l.before(t + 1)
	if i == 0 {
		return systemEvent(t, stateNoData)
	}
	e := l.event(i - 1)
	switch {
	case e.at == t:
	case i == l.len():
		if p.future || t > now+ticksIn(futureLimit) {
			return systemEvent(t, stateNoData)
		}
	case !p.step && e.measured() && l.event(i).measured():
		next := l.event(i)
		e.number += (next.number - e.number) * float64(t-e.at) / float64(next.at-e.at)
		if e.kind == kindInteger {
			e.number = math.Round(e.number)
		}
	}
	e.at = t
	return e
}

// The values of boundaryType.
const (
	boundaryInside       = "Inside"
	boundaryOutside      = "Outside"
	boundaryInterpolated = "Interpolated"
)

// window is what a recorded read asks of each stream.
type window struct {
	from, to   ticks
	boundary   string
	keepNewest bool
}

// recorded returns at most limit events of p in w.
func (a *archive) recorded(p *point, w window, limit int, now ticks) timeline {
	all := a.allEvents(p, now)
	if p.history.provisional && a.quirks.has(recordedOmitsSnapshot) {
		all.end--
	}
	all = a.online(all)
	first, end := all.before(w.from), all.before(w.to+1)
	if w.boundary == boundaryOutside {
		first, end = max(first-1, 0), min(end+1, all.len())
	}
	found := all.slice(first, end)
	if found.signal == nil && a.quirks.has(twinsReordered) {
		found = timelineOf(shuffleTwins(found.copyEvents())...)
	}
	if w.boundary == boundaryInterpolated {
		events := found.cut(limit, w.keepNewest).copyEvents()
		if len(events) == 0 || events[0].at != w.from {
			events = slices.Insert(events, 0, all.interpolate(p, w.from, now))
		}
		if events[len(events)-1].at != w.to {
			events = append(events, all.interpolate(p, w.to, now))
		}
		found = timelineOf(events...)
	}
	return found.cut(limit, w.keepNewest)
}

func shuffleTwins(events []event) []event {
	first := 0
	for i := range events {
		if events[i].at != events[first].at {
			first = i
		} else if j := first + rand.IntN(i-first+1); j != i {
			events[i], events[j] = events[j], events[i]
		}
	}
	return events
}
