package series

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

var (
	anyValue = rapid.Custom(func(t *rapid.T) Value {
		return Value{
			Time: Time(rapid.Int64Range(0, 9).Draw(t, "time")), Number: rapid.Float64().Draw(t, "number"),
			Text: rapid.SampledFrom([]string{"", "", "a", "b"}).Draw(t, "text"),
			Kind: Kind(rapid.Uint8Max(4).Draw(t, "kind")), Quality: Quality(rapid.Uint8Max(7).Draw(t, "quality")),
		}
	})
	someValues = rapid.SliceOfN(anyValue, 1, 12)
)

func expectValues(t *rapid.T, what string, c Column, want []Value) {
	t.Helper()
	if got := c.Values(); !slices.Equal(got, want) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestColumnAgreesWithASliceOfValues(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := ColumnOf(someValues.Draw(t, "earlier use")...)
		c.Reset()
		rows, v := someValues.Draw(t, "rows"), anyValue.Draw(t, "value")
		for _, row := range rows {
			c.Append(row)
		}
		expectValues(t, "reused column", c, rows)

		i := rapid.IntRange(0, len(rows)-1).Draw(t, "i")
		j := rapid.IntRange(i, len(rows)).Draw(t, "j")
		part := c.Slice(i, j)
		part.Append(v)
		expectValues(t, "grown slice", part, append(slices.Clone(rows[i:j]), v))
		expectValues(t, "column under a grown slice", c, rows)

		c.Set(i, v)
		rows[i] = v
		expectValues(t, "edited column", c, rows)

		part, after := c.Slice(0, j), c.Slice(j, c.Len())
		part.Reverse()
		slices.Reverse(rows[:j])
		expectValues(t, "reversed slice", part, rows[:j])
		expectValues(t, "its neighbour", after, rows[j:])
	})
}

func TestWithinKeepsTwinsTogether(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows := slices.SortedFunc(slices.Values(someValues.Draw(t, "rows")), func(a, b Value) int { return cmp.Compare(a.Time, b.Time) })
		c, r := ColumnOf(rows...), Range{anyValue.Draw(t, "from").Time, anyValue.Draw(t, "to").Time}
		expectValues(t, "within", c.Within(r), slices.DeleteFunc(rows, func(v Value) bool { return v.Time < r.From || v.Time >= r.To }))
	})
}

func digestOf(values ...Value) int64 {
	c := ColumnOf(values...)
	return c.Digest()
}

func TestDigestIgnoresOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows := someValues.Draw(t, "rows")
		if a, b := digestOf(rows...), digestOf(rapid.Permutation(rows).Draw(t, "shuffled")...); a != b || a == 0 {
			t.Fatalf("digests = %d and %d, want them equal and not zero", a, b)
		}
	})
}

func TestDigestTellsEventsApart(t *testing.T) {
	seen := map[int64][]Value{0: nil}
	sets := [][]Value{{{}}, {{}, {}}, {{Time: 1}}, {{Number: 1}}, {{Kind: Empty}}, {{Quality: Bad}}}
	for a := 'a'; a <= 'z'; a++ {
		for b := a; b <= 'z'; b++ {
			sets = append(sets, []Value{{Time: 1 << 60, Text: string(a)}, {Time: 1 << 60, Text: string(b)}})
		}
	}
	for _, set := range sets {
		if other, taken := seen[digestOf(set...)]; taken {
			t.Fatalf("%v and %v share a digest", set, other)
		}
		seen[digestOf(set...)] = set
	}
}

func TestContentNeverShowsASystemStateAsANumber(t *testing.T) {
	for want, v := range map[string]Value{
		"0.1": {Number: 0.1}, "no value": {Kind: Empty}, `"Shutdown"`: {Kind: SystemState, Number: 254, Text: "Shutdown"},
	} {
		if got := v.Content(); got != want {
			t.Errorf("content = %s, want %s", got, want)
		}
	}
}
