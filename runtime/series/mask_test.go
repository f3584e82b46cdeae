package series

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/property"
)

func TestMask(t *testing.T) {
	for _, tt := range []struct{ name, mask, wide, fits, misses string }{
		{"a star is any run, even none", "BA:*", "BA:*", "BA:", "XBA:1"},
		{"the whole name must fit", "SIN", "SIN", "SIN", "SINUSOID"},
		{"a question mark is one character, not one byte", "K?L", "K?L", "KØL", "KL"},
		{"case is ignored", "kjøler", "kjøler", "KJØLER", "KJOLER"},
		{"regular expressions mean nothing", "a.(b)+$", "a.(b)+$", "a.(b)+$", "axbb"},
		{"a set", "T[ÅB]1", "T?1", "tå1", "TC1"},
		{"a negated set", "T[!AB]", "T?", "TC", "Tb"},
		{"a range in a set", "T[1-3]", "T?", "T2", "T4"},
		{"a caret does not negate", "[^a]", "?", "^", "b"},
		{"an escaped star", "a\\*", "a?", "a*", "ab"},
		{"a line break hides nothing", "a*", "a*", "a\nb", "b\na"},
	} {
		m, err := ParseMask(tt.mask)
		if err != nil || !m.Match(tt.fits) || m.Match(tt.misses) || m.Wide() != tt.wide {
			t.Errorf("%s: %q (wide %q, error %v) should fit %q and not %q", tt.name, tt.mask, m.Wide(), err, tt.fits, tt.misses)
		}
	}
}

func TestMalformedMaskIsRefused(t *testing.T) {
	for _, mask := range []string{"[", "a[bc", "[]", "[!]", "a\\", "[z-a]"} {
		if _, err := ParseMask(mask); err == nil {
			t.Errorf("%q was accepted", mask)
		}
	}
}

func TestWideMaskMissesNothing(t *testing.T) {
	samples := map[string]string{"a": "A", "é": "É", ".": ".", "]": "]", "*": "x[y", "?": "?", "[aé]": "é", "[!a]": "b", "\\[": "[", "\\\\": "\\"}
	property.Check(t, func(t *rapid.T) {
		var text, name string
		for _, part := range rapid.SliceOf(rapid.SampledFrom(slices.Sorted(maps.Keys(samples)))).Draw(t, "parts") {
			text, name = text+part, name+samples[part]
		}
		m, err := ParseMask(text)
		wide, wideErr := ParseMask(m.Wide())
		if err != nil || wideErr != nil || !m.Match(name) || !wide.Match(name) {
			t.Fatalf("%q and %q should both fit %q; errors %v, %v", text, m.Wide(), name, err, wideErr)
		}
	})
}

func TestAnEscapedNameFitsOnlyItself(t *testing.T) {
	names := []string{"ab", "a", "a*", "a?", "a[b]", "a[", `a\b`, `a\`, "a]"}
	for _, name := range names {
		mask, err := ParseMask(EscapeMask(name))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, other := range names {
			if fits := mask.Match(other); fits != (other == name) {
				t.Errorf("the mask for %s fits %s: %t", name, other, fits)
			}
		}
	}
}
