package mapping

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var (
	flow = series.Tag{
		ID: series.NewTagID("guid", 42), Name: "FI-101", Server: "PISRV01", Description: "see [tag.name]", Unit: "m³/h",
		Class: "classic", Type: series.Float32, Zero: -0.5, Span: 1e6,
	}
	valve = series.Tag{
		Name: "XV-1", Type: series.Digital, Zero: 7, Span: 1, Step: true, DigitalSet: "Modes",
		States: []series.DigitalState{{Code: 1, Name: `<"On">`}, {Code: 0, Name: "Off"}},
	}
)

func TestRender(t *testing.T) {
	for _, tt := range []struct {
		name, template string
		tag            series.Tag
		want           string
	}{
		{"identity", "[tag.name] [tag.id] [tag.servername] [tag.path]", flow, `FI-101 42 PISRV01 \\PISRV01\FI-101`},
		{"attributes", "[tag.uom] [tag.type] [tag.class] [tag.step]", flow, "m³/h Float32 classic false"},
		{"a scale has no exponent", "[tag.zero] [tag.span]", flow, "-0.5 1000000"},
		{"a digital tag has no scale", "[tag.zero][tag.span]", valve, ""},
		{"states are JSON by code", "[tag.digitalset] [tag.digitalstates]", valve, `Modes {"0":"Off","1":"<\"On\">"}`},
		{"other tags have no states", "[tag.digitalset][tag.digitalstates]", flow, ""},
		{"tokens ignore case and spaces", "[ Tag.Name ]", flow, "FI-101"},
		{"a doubled bracket is literal", "[[[tag.name]]", flow, "[FI-101]"},
		{"a tag's own text is not searched", "[tag.description]", flow, "see [tag.name]"},
	} {
		template, err := Parse(tt.template)
		if got := template.Render(&tt.tag); err != nil || got != tt.want {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestAnyTextCanBeWrittenLiterally(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(\[|\]|tag\.name|é)*`).Draw(t, "text")
		template, err := Parse(strings.ReplaceAll(text, "[", "[["))
		if got := template.Render(&flow); err != nil || got != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
