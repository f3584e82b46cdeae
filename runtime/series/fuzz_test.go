package series

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"*", "*-30d", "t+8h", "y - 1.5 h", "17-Mar-2017 08:00", "2024-03-31T02:30:00+02:00-1mo", "1/2/2024", "*-200y-200y-200y", "0001-01-01-2y", "9999-12-31+1d"} {
		f.Add(seed)
	}
	now := time.Date(2024, 3, 31, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseTime(text, now)
		if err != nil {
			return
		}
		// A time that is taken goes into JSON and into requests, as RFC 3339.
		written, err := at.MarshalText()
		if err != nil {
			t.Fatalf("%q is taken as %v: %v", text, at, err)
		}
		if again, err := ParseTime(string(written), now); err != nil || !again.Equal(at) {
			t.Errorf("%q is %s, which reads back as %v, %v", text, written, again, err)
		}
	})
}

func FuzzMask(f *testing.F) {
	for _, seed := range [][2]string{{"BA:*", "ba:temp"}, {"[!a-c]?", "d1"}, {`a\*`, "a*"}, {"[^]", "^"}, {"[z-a]", "z"}, {"[[:alpha:]]", "a]"}, {"k", "\u212a"}, {"ς", "Σ"}, {"İ", "i"}} {
		f.Add(seed[0], seed[1])
	}
	syntax := regexp.MustCompile(`[*?\[\\]`)
	f.Fuzz(func(t *testing.T, text, name string) {
		// Both come through JSON.
		if !utf8.ValidString(text + " " + name) {
			return
		}
		if escaped, err := ParseMask(syntax.ReplaceAllString(name, `\$0`)); err != nil || !escaped.Match(name) {
			t.Errorf("%q does not fit its own escaped form: %v", name, err)
		}
		mask, err := ParseMask(text)
		if err != nil {
			return
		}
		if wide, err := ParseMask(mask.Wide()); err != nil || (mask.Match(name) && !wide.Match(name)) {
			t.Errorf("%q fits %q, but not its wide form %q: %v", name, text, mask.Wide(), err)
		}
		if mask.Plain() && mask.Match(name) != strings.EqualFold(text, name) {
			t.Errorf("the plain mask %q fits %q: %t", text, name, mask.Match(name))
		}
	})
}
