package cds

import (
	"cmp"
	"slices"
	"time"
)

const (
	tick           = 100 * time.Nanosecond
	ticksPerSecond = int64(time.Second / tick)
)

// ticks is a time since 1970.
type ticks int64

// parseTicks takes ISO 8601, in which a time without a zone is UTC.
func parseTicks(text []byte) (ticks, error) {
	var t time.Time
	err := t.UnmarshalText(text)
	for _, form := range []string{"2006-01-02T15:04:05", time.DateOnly} {
		if err != nil {
			t, err = time.Parse(form, string(text))
		}
	}
	if err != nil {
		return 0, badRequest("%q is not a time in ISO 8601", text)
	}
	return ticks(t.Unix()*ticksPerSecond + int64(t.Nanosecond())/int64(tick)), nil
}

func (t ticks) std() time.Time {
	return time.Unix(int64(t)/ticksPerSecond, int64(t)%ticksPerSecond*int64(tick)).UTC()
}

func (t ticks) String() string { return t.std().Format(time.RFC3339Nano) }

func (t ticks) appendJSON(out []byte) []byte {
	return append(t.std().AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
}

type event struct {
	at  ticks
	row string
}

// timeline holds events in order, one to a tick.
type timeline []event

// find returns the position of the first event from a time on, and whether it is at that time.
func (l timeline) find(at ticks) (int, bool) {
	return slices.BinarySearchFunc(l, at, func(e event, at ticks) int { return cmp.Compare(e.at, at) })
}

// span returns the positions of the events from first to last, both included.
func (l timeline) span(first, last ticks) (from, to int) {
	from, _ = l.find(first)
	to, _ = l.find(last + 1)
	return from, max(from, to)
}

// with inserts or replaces events, of which there is at least one.
func (l timeline) with(events timeline) timeline {
	from, to := l.span(events[0].at, events[len(events)-1].at)
	if from < to {
		// The sort is stable and the new events come first, so they are the ones that are kept.
		events = append(events, l[from:to]...)
		slices.SortStableFunc(events, byTime)
		events = slices.CompactFunc(events, func(a, b event) bool { return a.at == b.at })
	}
	return slices.Replace(l, from, to, events...)
}

func byTime(a, b event) int { return cmp.Compare(a.at, b.at) }
