package pi

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestFit(t *testing.T) {
	type value = series.Value
	text := func(s string) value { return value{Kind: series.Text, Text: s} }
	bad := &value{Kind: series.SystemState, Text: "Bad", Number: 307, Quality: series.Bad}
	s := newSite(t, siteConfig{})
	must(t, s.Connect(t.Context()))
	for _, test := range []struct {
		name, pointType string
		event           value
		want            *value
		reason          string
	}{
		{"a time moves to the archive's grid", "Float64", value{Time: 435_000_000}, &value{Time: 434_997_600}, ""},
		{"a time on the grid stays", "Float64", value{Time: 435_012_800}, &value{Time: 435_012_800}, ""},
		{"a time before 1970 is dropped", "Float64", value{Time: -1}, nil, lostTime},
		{"a time after 2038 is dropped", "Float64", value{Time: endOfTime.Add(time.Second)}, nil, lostTime},
		{"a single is widened, however the source printed it", "Float64", value{Number: 0.1}, &value{Number: float64(float32(0.1))}, ""},
		{"a Float32 has a range", "Float32", value{Number: math.MaxFloat64}, nil, lostRange},
		{"an Int16 is never negative", "Int16", value{Number: -1}, nil, lostRange},
		{"an Int32 lacks the lowest numbers", "Int32", value{Number: math.MinInt32}, nil, lostRange},
		{"an integer is never rounded to", "Int32", value{Number: 1.5}, nil, lostRange},
		{"a number never becomes a state", "Digital", value{Number: 1}, nil, lostType},
		{"a state goes by its code", "Digital", value{Kind: series.State, Number: 2, Text: "Cascade"}, &value{Kind: series.State, Number: 2, Text: "2"}, ""},
		{"text is cut between characters", "String", text(strings.Repeat("é", 977)), new(text(strings.Repeat("é", 976))), lostText},
		{"a Timestamp value is on the grid too", "Timestamp", text("2024-03-01T01:00:00.435+01:00"), new(text("2024-03-01T00:00:00.4349976Z")), ""},
		{"a Timestamp value has a range", "Timestamp", text("2040-01-01T00:00:00Z"), nil, lostRange},
		{"Substituted is the archive's to set", "Float64", value{Quality: series.Substituted | series.Questionable}, &value{Quality: series.Questionable}, ""},
		{"a bad number never becomes a good one", "Float64", value{Number: 7, Quality: series.Bad}, bad, lostBadValue},
		{"a system state takes the destination's code", "Float64", value{Kind: series.SystemState, Text: "BAD", Number: 9, Quality: series.Bad}, bad, ""},
		{"a site's own system state is still bad", "Float64", value{Kind: series.SystemState, Text: "Purging", Number: 254, Quality: series.Bad}, bad, lostStateName},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got *value
			reason, target := "", connector.Target{Type: test.pointType, SourceType: series.Float32}
			if fitted := s.Fit(target, series.ColumnOf(test.event), func(l connector.Loss) { reason += l.Reason }); fitted.Len() > 0 {
				got = new(fitted.At(0))
			}
			equal(t, []any{got, reason}, []any{test.want, test.reason})
		})
	}
}
