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
		{"filters apply in order", "[tag.name | lower | replace('fi', 'Fi') | replace(\"-\", '')]", flow, "Fi101"},
		{"a filter touches only its token", "a[tag.class|upper]b", flow, "aCLASSICb"},
		{"a prefix is trimmed in any case, and only at the start", "[tag.name | trim_prefix('fi-') | trim_prefix('01')]", flow, "101"},
		{"an argument can hold the syntax", `[tag.name | replace('-', "]|,'[")]`, flow, "FI]|,'[101"},
		{"a tag's own text is not searched", "[tag.description]", flow, "see [tag.name]"},
	} {
		template, err := Parse(tt.template)
		if got := template.Render(&tt.tag); err != nil || got != tt.want {
			t.Errorf("%s: got %q, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestMalformedTemplateSaysWhatToWrite(t *testing.T) {
	for _, tt := range []struct{ name, template, says string }{
		{"a mask's set is no token", "FI[12]", `write "[["`},
		{"an attribute needs its name", "[tag.attribute.]", "[tag.attribute.NAME]"},
		{"an unknown filter", "[tag.name | title]", `"title" is not a filter`},
		{"too few arguments", "[tag.name | replace('a')]", "replace('old', 'new')"},
		{"nothing to replace", "[tag.name | replace('', 'a')]", "the first not empty"},
		{"an argument too many", "[tag.name | upper('a')]", "upper takes no arguments"},
		{"arguments without quotes", "[tag.name | replace(a, b)]", "malformed"},
		{"a bar without a filter", "[tag.name |]", "malformed"},
		{"an open filter", "[tag.name | upper", "never closed"},
		{"too many filters", "[tag.name" + strings.Repeat("|upper", 9) + "]", "at most 8"},
	} {
		if _, err := Parse(tt.template); err == nil || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("%s: error = %v, want one that says %q", tt.name, err, tt.says)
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
