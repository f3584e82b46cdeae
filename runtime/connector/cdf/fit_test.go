package cdf

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestFit(t *testing.T) {
	type values = []series.Value
	text := func(s string) values { return values{{Kind: series.Text, Text: s}} }
	numeric, textual := connector.Target{Type: api.CDFNumeric}, connector.Target{Type: api.CDFString}
	for _, test := range []struct {
		name         string
		target       connector.Target
		source, want values
		lost         values
	}{
		{name: "a grid neighbour of a millisecond belongs to it", target: numeric, source: values{{Time: 434_997_600}}, want: values{{Time: 435 * millisecond}}},
		{name: "other times are cut, not rounded", target: numeric, source: values{{Time: 434_900_000}}, want: values{{Time: 434 * millisecond}}},
		{
			name: "the last event of a millisecond wins", target: numeric,
			source: values{{Time: 1, Number: 1}, {Time: 2, Number: 2}}, want: values{{Number: 2}}, lost: values{{Time: 1, Number: 1}},
		},
		{
			name: "only times outside 1900 to 2099 are dropped", target: numeric,
			source: values{{Time: earliest - millisecond}, {Time: earliest}, {Time: afterLatest - millisecond}, {Time: afterLatest}},
			want:   values{{Time: earliest}, {Time: afterLatest - millisecond}},
			lost:   values{{Time: earliest - millisecond}, {Time: afterLatest}},
		},
		{
			name: "a timestamp becomes milliseconds", target: connector.Target{Type: api.CDFNumeric, SourceType: series.Timestamp},
			source: text("2022-12-09T14:06:38.4350128Z"), want: values{{Number: 1670594798435}},
		},
		{
			name: "a bad text on a numeric series stays a bad event", target: numeric,
			source: values{{Kind: series.Text, Text: "?", Quality: series.Bad}}, want: values{{Kind: series.Empty, Quality: series.Bad}},
		},
		{
			name: "a system state without a subcode is plain Bad, and no loss", target: numeric,
			source: values{{Kind: series.SystemState, Number: 249, Text: "Calc Failed", Quality: series.Bad}},
			want:   values{{Kind: series.Empty, Quality: series.Bad}},
		},
		{name: "1023 bytes are kept", target: textual, source: text(strings.Repeat("a", 1023)), want: text(strings.Repeat("a", 1023))},
		{
			name: "text is cut between characters", target: textual,
			source: text(strings.Repeat("é", 512)), want: text(strings.Repeat("é", 511)), lost: text(strings.Repeat("é", 512)),
		},
		{name: "a number on a string series is spelled out", target: textual, source: values{{Number: 1.5}}, want: text("1.5")},
		{name: "a state without a name keeps its code", target: textual, source: values{{Kind: series.State, Number: 3}}, want: text("3")},
	} {
		t.Run(test.name, func(t *testing.T) {
			var lost values
			got := new(Destination).Fit(test.target, series.ColumnOf(test.source...), func(l connector.Loss) { lost = append(lost, l.Event) })
			if diff := cmp.Diff([]values{test.want, test.lost}, []values{got.Values(), lost}, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("fitted and lost (-want +got):\n%s", diff)
			}
		})
	}
}
