package cdf

import (
	"bytes"
	"errors"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func nested(content []byte, fields ...protowire.Number) []byte {
	for _, number := range fields {
		content = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	return content
}

func FuzzDatapointList(f *testing.F) {
	for kind, v := range map[string]series.Value{
		api.CDFNumeric: {Time: -millisecond, Number: 1.5, Quality: series.Questionable},
		api.CDFString:  {Time: millisecond, Kind: series.Text, Text: "é"},
	} {
		events := series.ColumnOf(v, series.Value{Time: 2 * millisecond, Kind: series.Empty, Quality: series.Bad})
		f.Add(appendInsertion(nil, []connector.Item{{Target: connector.Target{ID: "7", Type: kind}, Events: events}}))
	}
	f.Add(nested(protowire.AppendVarint(protowire.AppendTag(nil, fieldPointTime, protowire.VarintType), 9e12), fieldEntry, fieldItemNumbers, fieldEntry))
	f.Add(nested([]byte("\xff"), fieldPointValue, fieldEntry, fieldItemStrings, fieldEntry))
	f.Add(nested([]byte("text"), fieldPointValue, fieldEntry, fieldItemNumbers, fieldEntry))
	f.Fuzz(func(t *testing.T, body []byte) {
		all, err := decodeList(body, new(series.Column))
		if err != nil {
			if !errors.Is(err, errMalformed) {
				t.Errorf("the error %v does not say that the reply is at fault", err)
			}
			return
		}
		for _, answer := range all {
			for _, v := range answer.events.Values() {
				if v.Time%millisecond != 0 || v.Time <= series.MinTime || v.Time >= series.MaxTime || !utf8.ValidString(v.Text) || (v.Kind == series.Number && v.Text != "") {
					t.Errorf("an event is taken as %+v", v)
				}
			}
		}
	})
}

func TestAReplyOfEmptyEntriesCannotFillMemory(t *testing.T) {
	entries := bytes.Repeat(nested(nil, fieldEntry), 2*mostListed)
	for name, body := range map[string][]byte{"series": entries, "datapoints": nested(entries, fieldItemNumbers, fieldEntry)} {
		var buffer series.Column
		if _, err := decodeList(body, &buffer); !errors.Is(err, errMalformed) || buffer.Len() > mostListed {
			t.Errorf("%s: %d events, and the error %v", name, buffer.Len(), err)
		}
	}
}
