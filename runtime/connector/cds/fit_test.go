package cds

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	seeded "github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// An empty event in front keeps those behind it from counting as fit already.
func TestLeadingEventsAreFittedAsAnyOthers(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		target := connector.Target{Type: rapid.SampledFrom([]string{api.CDSNumber, api.CDSAgentFloat64, api.CDSAgentFloat32}).Draw(t, "type")}
		events := []series.Value{{Kind: series.Empty}}
		for at := series.Time(100); len(events) < 5; at += rapid.SampledFrom([]series.Time{100, 200, 0, 50}).Draw(t, "gap") {
			events = append(events, series.Value{
				Time: at, Quality: rapid.SampledFrom([]series.Quality{0, series.Questionable, series.Bad}).Draw(t, "quality"),
				Number: rapid.SampledFrom([]float64{0.1, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1)}).Draw(t, "number"),
			})
		}
		fit := func(events []series.Value) string {
			var losses []connector.Loss
			fitted := new(Destination).Fit(target, series.ColumnOf(events...), func(l connector.Loss) { losses = append(losses, l) })
			fitted = fitted.Within(series.Range{From: 1, To: series.MaxTime})
			return fmt.Sprintf("%+v, losing %+v", fitted.Values(), losses)
		}
		if got, want := fit(events[1:]), fit(events); got != want {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	})
}
