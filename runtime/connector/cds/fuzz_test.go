package cds

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func FuzzEventPage(f *testing.F) {
	for i, content := range []string{`1.5`, `2,"DigitalStateName":"Auto"`, "\"\xff\"", `"2024-03-01T00:00:00Z"`, `"NaN"`, `null,"SystemStateCode":-254,"DigitalStateName":"` + "\xff" + `"`} {
		f.Add(uint8(i), []byte(`{"Results":[{"Timestamp":"2024-03-01T00:00:00Z","IsBad":false,"Value":`+content+`}],"ContinuationToken":"next"}`))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		l := layouts[int(which)%len(layouts)]
		var events []series.Value
		_, err := decodePage(jx.DecodeBytes(body), func(d *jx.Decoder) error {
			return d.Arr(func(d *jx.Decoder) error {
				v, err := l.decode(d)
				events = append(events, v)
				return err
			})
		})
		if err != nil {
			return
		}
		for _, v := range events {
			contentless := v.Kind == series.SystemState || v.Kind == series.Empty
			if !utf8.ValidString(v.Text) || (contentless && v.Quality&series.Bad == 0) || (!contentless && l.numeric() == (v.Kind == series.Text)) {
				t.Errorf("an event of %s is taken as %+v", l.name, v)
			}
		}
	})
}

func FuzzType(f *testing.F) {
	for _, l := range layouts {
		definition, _ := json.Marshal(l.definition())
		f.Add(definition)
	}
	f.Add([]byte(`{"Id":"x","SdsTypeCode":"Object","InterpolationMode":"Discrete","Properties":[{"Id":"Timestamp","SdsType":{"SdsTypeCode":"DateTime"}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var found sdsType
		if json.Unmarshal(body, &found) != nil {
			return
		}
		if l, err := knownLayout(found.layoutName()); err == nil && !found.has(l) {
			t.Errorf("a type without the properties of %s is taken for it", l.name)
		}
	})
}
