package cdf

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The bytes are worked out from the field tables, for the series with id 7. A reply has the same layout.
func TestWireFormat(t *testing.T) {
	const at = 1000 * millisecond
	for _, test := range []struct {
		name, seriesType string
		value            series.Value
		wire             string
	}{
		{"a good number has no status", api.CDFNumeric, series.Value{Time: at, Number: 1.5}, "0a12 0807 1a0e 0a0c 08e807 11000000000000f83f"},
		{
			"a time before 1970 takes ten bytes", api.CDFNumeric, series.Value{Time: -millisecond, Number: 1.5},
			"0a1a 0807 1a16 0a14 08ffffffffffffffffff01 11000000000000f83f",
		},
		{
			"no value is null and not zero", api.CDFNumeric, series.Value{Time: at, Kind: series.Empty, Quality: series.Bad},
			"0a13 0807 1a0f 0a0d 08e807 2001 1a06 088080808008",
		},
		{"a text", api.CDFString, series.Value{Time: at, Kind: series.Text, Text: "é"}, "0a0d 0807 2209 0a07 08e807 1202c3a9"},
		{
			"lengths over 127 take two bytes", api.CDFString, series.Value{Time: at, Kind: series.Text, Text: strings.Repeat("a", 128)},
			"0a8e01 0807 228901 0a8601 08e807 128001" + strings.Repeat("61", 128),
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			wire, err := hex.DecodeString(strings.ReplaceAll(test.wire, " ", ""))
			must(t, err)
			item := connector.Item{Target: connector.Target{ID: "7", Type: test.seriesType}, Events: series.ColumnOf(test.value)}
			if diff := cmp.Diff(wire, appendInsertion(nil, []connector.Item{item})); diff != "" {
				t.Errorf("encoded (-want +got):\n%s", diff)
			}
			answers, err := decodeList(wire, new(series.Column))
			events := answers[reference{ID: 7}].events
			if diff := cmp.Diff([]series.Value{test.value}, events.Values()); err != nil || diff != "" {
				t.Errorf("decoded, with error %v (-want +got):\n%s", err, diff)
			}
			for n := 1; n < len(wire); n++ {
				if _, err := decodeList(wire[:n], new(series.Column)); !errors.Is(err, errMalformed) {
					t.Errorf("cut to %d bytes: error %v", n, err)
				}
			}
		})
	}
}
