package mapping

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestMap(t *testing.T) {
	for _, tt := range []struct {
		name string
		spec Spec
		want texts
		cut  []string
	}{
		{name: "defaults", want: texts{"name": "FI-101", "step": "false", "metadata.id": "42"}},
		{name: "an empty map replaces the default", spec: Spec{Properties: texts{}, Metadata: texts{}}, want: texts{"step": "false"}},
		{
			name: "a derived property can be mapped, and empty results are left out",
			spec: Spec{Properties: texts{"step": "true", "name": ""}, Metadata: texts{"set": "[tag.digitalset]"}}, want: texts{"step": "true"},
		},
		{
			name: "length is not counted in bytes",
			spec: Spec{Properties: texts{"unit": "[tag.uom]"}, Metadata: texts{}}, want: texts{"unit": "m³/h", "step": "false"},
		},
		{
			name: "a surrogate pair is not split",
			spec: Spec{Properties: texts{"unit": "abc😀"}, Metadata: texts{}}, want: texts{"unit": "abc", "step": "false"}, cut: []string{"unit"},
		},
		{
			name: "one long text spoils no other", spec: Spec{Properties: texts{}, Metadata: texts{"a": strings.Repeat("é", 50), "b": "short"}},
			want: texts{"metadata.a": "éééééé", "metadata.b": "short", "step": "false"}, cut: []string{"metadata.a"},
		},
	} {
		want := Definition{Key: "pi:FI-101", Matches: []Match{{"id", "pi:FI-101"}}, Types: []string{"number"}, Properties: tt.want, Cut: tt.cut}
		if diff := cmp.Diff(want, compile(t, tt.spec).Map(&flow)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

func TestMatchesAreInOrderAndLegal(t *testing.T) {
	m := compile(t, Spec{AdditionalMatches: map[string][]string{"id": {"z[tag.id]", "[tag.digitalset]", "[tag.path]", "a[tag.id]"}}})
	if got, want := m.Map(&flow).Matches, []Match{{"id", "pi:FI-101"}, {"id", "z42"}, {"id", "a42"}}; !slices.Equal(got, want) {
		t.Errorf("matches = %q, want %q", got, want)
	}
}

func TestTagThatCannotBeMadeSaysWhy(t *testing.T) {
	for _, tt := range []struct {
		spec Spec
		tag  series.Tag
		says string
	}{
		{Spec{}, series.Tag{Type: series.Blob}, `cannot hold tags of type "Blob"`},
		{Spec{Key: new("[tag.uom] ")}, valve, "key is empty"},
		{Spec{Key: new("[tag.path]")}, flow, "longer than 12"},
		{Spec{Properties: texts{"step": "[tag.name]"}}, flow, "must be true or false"},
	} {
		if got := compile(t, tt.spec).Map(&tt.tag).Fault; !strings.Contains(got, tt.says) {
			t.Errorf("fault = %q, want %q in it", got, tt.says)
		}
	}
}

func TestEveryTextFitsAndEveryCutIsNamed(t *testing.T) {
	m := compile(t, Spec{Properties: texts{"unit": "[tag.uom]"}, Metadata: texts{"a": "[tag.description]", "longer": "[tag.class]"}})
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringN(0, 20, -1)
		tag := series.Tag{Unit: text.Draw(t, "unit"), Description: text.Draw(t, "description"), Class: text.Draw(t, "class")}
		d, size := m.Map(&tag), markBytes
		for name, whole := range (texts{"unit": tag.Unit, "metadata.a": tag.Description, "metadata.longer": tag.Class}) {
			kept := d.Properties[name]
			if !strings.HasPrefix(whole, kept) || !utf8.ValidString(kept) || slices.Contains(d.Cut, name) != (kept != whole) {
				t.Fatalf("%s: %q became %q; cut %q", name, whole, kept, d.Cut)
			}
			if key, ok := strings.CutPrefix(name, MetadataPrefix); ok && kept != "" {
				size += len(key) + len(kept)
			}
		}
		if size > rules.Metadata.TotalBytes || len(utf16.Encode([]rune(d.Properties["unit"]))) > 4 {
			t.Fatalf("%q is over a limit", d.Properties)
		}
	})
}
