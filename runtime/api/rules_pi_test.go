package api

import (
	"strings"
	"testing"
)

func TestPINormalForms(t *testing.T) {
	for _, test := range []struct {
		name       string
		normalize  func(string) (string, string)
		text, held string
		faulty     bool
	}{
		{name: "a name may hold spaces, colons and any letter", normalize: piName, text: "Süd:Tank 1/a", held: "Süd:Tank 1/a"},
		{name: "a name cannot start with a dot", normalize: piName, text: ".A", faulty: true},
		{name: "a name cannot hold a backslash", normalize: piName, text: `PISRV01\A`, faulty: true},
		{name: "a name cannot hold a tab", normalize: piName, text: "A\tB", faulty: true},
		{name: "a name has a longest length", normalize: piName, text: strings.Repeat("a", 1017), faulty: true},
		{name: "a number is spelled as it is read back", normalize: piNumber, text: " 1.50e2", held: "150"},
		{name: "a word is no number", normalize: piNumber, text: "NaN", faulty: true},
		{name: "a span of nothing is left out", normalize: piSpan, text: "0.0"},
		{name: "display digits have a range", normalize: piDigits, text: "11", faulty: true},
		{name: "the mark of a copied copy is dropped", normalize: piExDesc, text: "Loop 7 [tagsync_source=a/1]", held: "Loop 7"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if held, fault := test.normalize(test.text); (fault != "") != test.faulty || (!test.faulty && held != test.held) {
				t.Errorf("held as %q, with the fault %q", held, fault)
			}
		})
	}
}

func TestAPIMarkLeavesTheTextAsItWas(t *testing.T) {
	for _, want := range []string{"", "Loop 7", " padded ", "event=[x]"} {
		if text, mark := SplitPIMark(JoinPIMark(want, "a/1")); text != want || mark != "a/1" {
			t.Errorf("%q comes back as %q, marked %q", want, text, mark)
		}
	}
}
