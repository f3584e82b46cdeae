package series

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

func TestRangesAgreeWithASetOfInstants(t *testing.T) {
	const size = 24
	property.Check(t, func(t *rapid.T) {
		var set Ranges
		var model [size]bool
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			instant := rapid.Int64Range(0, size)
			r, add := Range{Time(instant.Draw(t, "from")), Time(instant.Draw(t, "to"))}, rapid.Bool().Draw(t, "add")
			before, snapshot := set, slices.Clone(set)
			if add {
				set = set.Add(r)
			} else {
				set = set.Remove(r)
			}
			for at := r.From; at < r.To; at++ {
				model[at] = add
			}
			want, length := runsOf(model[:])
			if !slices.Equal(set, want) || set.Length() != length || !slices.Equal(before, snapshot) {
				t.Fatalf("%#v became %#v of length %d, want %#v, and the old set unchanged", snapshot, set, set.Length(), want)
			}
		}
	})
}

func runsOf(instants []bool) (runs Ranges, length time.Duration) {
	for i, in := range instants {
		if !in {
			continue
		}
		if i == 0 || !instants[i-1] {
			runs = append(runs, Range{From: Time(i)})
		}
		runs[len(runs)-1].To = Time(i + 1)
		length++
	}
	return runs, length
}

func TestLengthNeitherOverflowsNorGoesNegative(t *testing.T) {
	if all, inverted := (Range{MinTime, MaxTime}).Length(), (Range{MaxTime, MinTime}).Length(); all <= 0 || inverted != 0 {
		t.Errorf("lengths = %d and %d, want positive and zero", all, inverted)
	}
}
