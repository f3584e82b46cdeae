package values

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestCompareAgreesWithALookAtEachSlot(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		draw := func(at series.Time) series.Value {
			return series.Value{Time: at, Number: float64(rapid.IntRange(0, 2).Draw(t, "number")), Quality: rapid.SampledFrom([]series.Quality{series.Good, series.Bad}).Draw(t, "quality")}
		}
		var source, have series.Column
		var want finding
		firstHeld := map[series.Time]bool{}
		for slot := range 12 {
			at := epoch.Add(time.Duration(slot) * grid.Step)
			// The destination may hold any of the events that share the slot's last instant.
			var acceptable []series.Value
			for _, offset := range []time.Duration{0, 200 * time.Microsecond} {
				for twin := range rapid.IntRange(0, 2).Draw(t, "events") {
					v := draw(at.Add(offset))
					if source.Append(v); twin == 0 {
						acceptable = nil
					}
					v.Time = at
					acceptable = append(acceptable, v)
				}
			}
			got, held := draw(at), rapid.Bool().Draw(t, "held")
			if held {
				have.Append(got)
			}
			if acceptable != nil {
				firstHeld[at] = held
			}
			switch {
			case held && slices.Contains(acceptable, got):
				want.equal++
			case held && acceptable != nil:
				want.different = append(want.different, at)
			case held:
				want.extra = append(want.extra, at)
			case acceptable != nil:
				want.missing = append(want.missing, at)
			}
		}
		slots := slices.Sorted(maps.Keys(firstHeld))
		want.lacksFirst = len(slots) == 0 || !firstHeld[slots[0]]
		_, got := compare(cloud{}, connector.Target{SourceType: series.Float64}, source, have, func(connector.Loss) {})
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(finding{})); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}

func TestNaNIsTheSameAsNaNOnly(t *testing.T) {
	nan := series.Value{Number: math.NaN()}
	if !same(nan, nan, series.Float32) || same(nan, series.Value{}, series.Float32) {
		t.Error("want NaN to match NaN, and not zero")
	}
}
