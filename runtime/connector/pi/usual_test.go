package pi

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/go-faster/jx"
	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestAUsualEventIsFittedAsAnyOther(t *testing.T) {
	types := rapid.SampledFrom([]series.Type{series.Float16, series.Float32, series.Float64, series.Int32})
	numbers := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0.1, math.MaxFloat32, math.NaN(), math.Inf(-1)}))
	usual := 0
	property.Check(t, func(t *rapid.T) {
		target := connector.Target{Type: string(types.Draw(t, "type")), SourceType: types.Draw(t, "source type")}
		f := fitter{new(serverFacts), new(lessons), target, time.Now(), endOfTime / 2}
		for range 20 {
			source := series.Value{
				Time: series.Time(rapid.Int64Range(-1e9, int64(endOfTime)).Draw(t, "time")), Number: numbers.Draw(t, "number"),
				Quality: series.Quality(rapid.IntRange(0, 7).Draw(t, "quality")),
			}
			if got := source; f.fitUsual(&got) {
				usual++
				if want, keep, reason := f.fit(source); got != want || !keep || reason != "" {
					t.Fatalf("got %+v, want %+v (kept: %t, loss: %q)", got, want, keep, reason)
				}
			}
		}
	})
	if usual == 0 {
		t.Error("no event was usual")
	}
}

func TestASingleSurvivesAServerThatReadsDoubles(t *testing.T) {
	v := &delivery{target: connector.Target{Type: string(series.Float32)}}
	for _, single := range []float32{0, 0.1, -80.1234, math.MaxFloat32, math.SmallestNonzeroFloat32, math.Float32frombits(0x15ae43fd), -math.Float32frombits(0x15ae43fd)} {
		var w jx.Writer
		v.encode(&w, &series.Value{Number: float64(single)}, optionInsert)
		var read struct{ Value float64 }
		if err := json.Unmarshal(w.Buf, &read); err != nil || float32(read.Value) != single {
			t.Errorf("%v is sent as %s, and read as %v (%v)", single, w.Buf, float32(read.Value), err)
		}
	}
}
