package mapping_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestRenderSample(t *testing.T) {
	type sample = map[string]string
	for _, test := range []struct {
		name, template string
		tag            sample
		want, fails    string
	}{
		{name: "filters apply", template: "[[[tag.name | trim_prefix('ba:') | lower]_[tag.id]", tag: sample{"name": "BA:TEMP", "id": "7"}, want: "[temp_7"},
		{name: "PI's own names fit either side", template: "[tag.uom] [tag.descriptor]", tag: sample{"EngUnits": "C", "description": "[tag.id]"}, want: "C [tag.id]"},
		{name: "attributes", template: "[tag.attribute.pointsource][tag.attribute.area]", tag: sample{"pointsource": "R", "attribute.area": "1"}, want: "R1"},
		{name: "the path follows from its parts", template: "[tag.path]", tag: sample{"servername": "PI", "name": "A"}, want: `\\PI\A`},
		{name: "a field that is left out is not taken as empty", template: "[tag.id]", tag: sample{"name": "A"}, fails: `add "id" =`},
		{name: "an unknown field", template: "x", tag: sample{"title": "A"}, fails: `the field "title"`},
		{name: "one field under two names", template: "x", tag: sample{"uom": "C", "engunits": "F"}, fails: "a second time"},
	} {
		t.Run(test.name, func(t *testing.T) {
			template, err := mapping.Parse(test.template)
			if err != nil {
				t.Fatal(err)
			}
			got, err := template.RenderSample(test.tag)
			if got != test.want || (err == nil) != (test.fails == "") || (err != nil && !strings.Contains(err.Error(), test.fails)) {
				t.Errorf("RenderSample = %q, %v; want %q, %q", got, err, test.want, test.fails)
			}
		})
	}
}
