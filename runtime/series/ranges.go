package series

import "time"

// Range is the span from From up to, but not including, To.
type Range struct {
	From Time `json:"from"`
	To   Time `json:"to"`
}

// Empty reports whether r holds no instant.
func (r Range) Empty() bool { return r.To <= r.From }

// Length is how long r lasts.
func (r Range) Length() time.Duration { return max(r.To.Sub(r.From), 0) }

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

// Length is how long the ranges last together.
func (s Ranges) Length() (total time.Duration) {
	for _, r := range s {
		total += r.Length()
	}
	return total
}
