package series

import (
	"slices"
	"time"
)

// Range is the span from From up to, but not including, To.
type Range struct {
	From Time `json:"from"`
	To   Time `json:"to"`
}

// Empty reports whether r holds no instant.
func (r Range) Empty() bool { return r.To <= r.From }

// Length is how long r lasts.
func (r Range) Length() time.Duration { return max(r.To.Sub(r.From), 0) }

// Holds reports whether t lies in r.
func (r Range) Holds(t Time) bool { return r.From <= t && t < r.To }

// Clip returns the part of r that lies in bounds, which may be empty.
func (r Range) Clip(bounds Range) Range { return Range{max(r.From, bounds.From), min(r.To, bounds.To)} }

// Overlaps reports whether r and other share an instant.
func (r Range) Overlaps(other Range) bool { return !r.Clip(other).Empty() }

// Ranges is a set of instants, as sorted ranges that neither touch nor overlap.
// Its methods return new sets, so a copy is a safe snapshot.
type Ranges []Range

// Add returns the union of s and r.
func (s Ranges) Add(r Range) Ranges {
	if r.Empty() {
		return s
	}
	out := make(Ranges, 0, len(s)+1)
	i := 0
	for ; i < len(s) && s[i].To < r.From; i++ {
		out = append(out, s[i])
	}
	for ; i < len(s) && s[i].From <= r.To; i++ {
		r = Range{min(r.From, s[i].From), max(r.To, s[i].To)}
	}
	return append(append(out, r), s[i:]...)
}

// Remove returns s without r.
func (s Ranges) Remove(r Range) Ranges {
	if r.Empty() {
		return s
	}
	var out Ranges
	for _, have := range s {
		for _, part := range [...]Range{{have.From, min(have.To, r.From)}, {max(have.From, r.To), have.To}} {
			if !part.Empty() {
				out = append(out, part)
			}
		}
	}
	return out
}

// Union returns the instants in s or other.
func (s Ranges) Union(other Ranges) Ranges {
	for _, r := range other {
		s = s.Add(r)
	}
	return s
}

// Without returns the instants of s that are not in other.
func (s Ranges) Without(other Ranges) Ranges {
	for _, r := range other {
		s = s.Remove(r)
	}
	return s
}

// Within returns the instants of s that lie in r.
func (s Ranges) Within(r Range) Ranges {
	return s.Remove(Range{MinTime, r.From}).Remove(Range{r.To, MaxTime})
}

// Coarsen fills the shortest gaps in s until it has at most limit ranges, and at least one.
func (s Ranges) Coarsen(limit int) Ranges {
	for len(s) > max(limit, 1) {
		shortest := Range{s[0].To, s[1].From}
		for i := 2; i < len(s); i++ {
			if gap := (Range{s[i-1].To, s[i].From}); gap.Length() < shortest.Length() {
				shortest = gap
			}
		}
		s = s.Add(shortest)
	}
	return s
}

// Overlaps reports whether s and r share an instant.
func (s Ranges) Overlaps(r Range) bool { return slices.ContainsFunc(s, r.Overlaps) }

// Length is how long the ranges last together.
func (s Ranges) Length() (total time.Duration) {
	for _, r := range s {
		total += r.Length()
	}
	return total
}
