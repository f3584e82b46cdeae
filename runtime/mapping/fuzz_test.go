package mapping

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func FuzzTemplate(f *testing.F) {
	growing := "[tag.name" + strings.Repeat("|replace('a','aaaaaaaaaaaaaaaa')", mostFilters) + "]"
	for _, seed := range []string{"pi:[tag.name]", "[[x]", "[tag.name | replace(' ', '_') | upper]", `[ tag.name|trim_prefix("A") ]`, "[tag.name|", "[tag.id|lower(", strings.Repeat(growing, 10)} {
		f.Add(seed, "a [tag.id] é")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		// Both come through JSON.
		if !utf8.ValidString(text+" "+name) || len(name) > 1024 {
			return
		}
		tag := &series.Tag{Name: name}
		if literal, err := Parse(strings.ReplaceAll(name, "[", "[[")); err != nil || literal.Render(tag) != name {
			t.Errorf("%q does not survive as a literal: %v", name, err)
		}
		template, err := Parse(text)
		if err != nil {
			return
		}
		// A change of case can make a text half as long again.
		if got := template.Render(tag); !utf8.ValidString(got) || len(got) > 3*longestText {
			t.Errorf("%q gives %d bytes, valid: %t", text, len(got), utf8.ValidString(got))
		}
	})
}
