package views

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestRunsOfNumbersGiveTheRowsOfSingleEvents(t *testing.T) {
	layout, err := NewLayout(api.View{Form: api.RecordedView}, nil)
	must(t, err)
	kinds := []series.Value{{}, {}, {}, {}, {Quality: series.Substituted}, {Quality: series.Bad}, {Kind: series.State, Text: "On"}, {Kind: series.Empty}}
	property.Check(t, func(t *rapid.T) {
		var events series.Column
		for at := series.Time(1); events.Len() < 40; at += rapid.SampledFrom([]series.Time{1, 1, 1, 2, 0}).Draw(t, "gap") {
			v := rapid.SampledFrom(kinds).Draw(t, "kind")
			v.Time, v.Number = at, rapid.SampledFrom([]float64{1, 2, math.Copysign(0, -1), math.Inf(1)}).Draw(t, "number")
			events.Append(v)
		}
		room, end := rapid.IntRange(1, 45).Draw(t, "room"), series.Time(rapid.IntRange(1, 60).Draw(t, "end"))
		got, byRuns := newSheet(layout, new(match), room), trackOf(events)
		recorded{}.addEvents(got, byRuns, end)
		want, singly := newSheet(layout, new(match), room), trackOf(events)
		for ; singly.before(end) && (!want.full() || singly.next.Time == singly.last.Time); singly.pop() {
			want.addEvent(singly.next)
		}
		if !reflect.DeepEqual(got.rows, want.rows) || got.room != want.room || !reflect.DeepEqual(byRuns, singly) {
			t.Fatalf("got %+v after %+v\nwant %+v after %+v", got.rows, byRuns, want.rows, singly)
		}
	})
}
