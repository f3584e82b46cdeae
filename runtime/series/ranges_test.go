package series

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

const instants = 24

func TestRangesAgreeWithASetOfInstants(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var set Ranges
		var model [instants]bool
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			instant := rapid.Int64Range(0, instants)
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

func drawSet(t *rapid.T, label string) (Ranges, []bool) {
	model := rapid.SliceOfN(rapid.Bool(), instants, instants).Draw(t, label)
	set, _ := runsOf(model)
	return set, model
}

func TestSetOperationsAgreeWithSetsOfInstants(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, inA := drawSet(t, "a")
		b, inB := drawSet(t, "b")
		instant := rapid.Int64Range(-1, instants+1)
		r := Range{Time(instant.Draw(t, "from")), Time(instant.Draw(t, "to"))}
		check := func(name string, got Ranges, holds func(i int) bool) {
			model := make([]bool, instants)
			for i := range model {
				model[i] = holds(i)
			}
			if want, _ := runsOf(model); !slices.Equal(got, want) {
				t.Fatalf("%s = %#v, want %#v", name, got, want)
			}
		}
		check("union", a.Union(b), func(i int) bool { return inA[i] || inB[i] })
		check("without", a.Without(b), func(i int) bool { return inA[i] && !inB[i] })
		check("within", a.Within(r), func(i int) bool { return inA[i] && r.Holds(Time(i)) })
		check("a afterwards", a, func(i int) bool { return inA[i] })
		check("b afterwards", b, func(i int) bool { return inB[i] })
		if got, want := a.Overlaps(r), len(a.Within(r)) > 0; got != want {
			t.Fatalf("overlaps = %v, want %v", got, want)
		}
	})
}

func TestCoarsenAddsTheLeastThatItCan(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		set, _ := drawSet(t, "set")
		limit := rapid.IntRange(0, 8).Draw(t, "limit")
		var gaps []time.Duration
		for i := 1; i < len(set); i++ {
			gaps = append(gaps, set[i].From.Sub(set[i-1].To))
		}
		slices.Sort(gaps)
		count, length := min(len(set), max(limit, 1)), set.Length()
		for _, gap := range gaps[:len(set)-count] {
			length += gap
		}
		if got := set.Coarsen(limit); len(got) != count || got.Length() != length || len(set.Without(got)) > 0 {
			t.Fatalf("%#v became %#v, want %d ranges of length %d that hold it", set, got, count, length)
		}
	})
}

func runsOf(model []bool) (runs Ranges, length time.Duration) {
	for i, in := range model {
		if !in {
			continue
		}
		if i == 0 || !model[i-1] {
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
