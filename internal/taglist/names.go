package taglist

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// longestName is where PI's interfaces stop.
const longestName = 1023

const month = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"

var (
	roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)
	// shownDate is what a spreadsheet makes of a name such as 1-10 or MAR1.
	shownDate = regexp.MustCompile(`^(\d\d?-` + month + `(-\d\d)?|` + month + `-\d\d|\d\d?/\d\d?/(19|20)\d\d)$`)
	tagLike   = regexp.MustCompile(`_|[\pL\pN][.:]\pL|\pL[.:]\pN`)
)

// names collects each name once.
type names struct {
	list []string
	seen map[string]bool
}

func (n *names) add(r row, name string) error {
	if err := checkName(name); err != nil {
		return r.errorf("%w", err)
	}
	if n.seen == nil {
		n.seen = map[string]bool{}
	}
	if !n.has(name) {
		n.seen[series.Fold(name)], n.list = true, append(n.list, name)
	}
	return nil
}

func (n *names) has(name string) bool { return n.seen[series.Fold(name)] }

func (n *names) result() ([]string, error) {
	if len(n.list) == 0 {
		return nil, errNoNames
	}
	return n.list, nil
}

// checkName refuses what a pattern would, and what a program left in place of a name.
func checkName(name string) error {
	switch {
	case name == uncalculated:
		return errUncalculated
	case utf8.RuneCountInString(name) > longestName:
		return fmt.Errorf("%.40q... is longer than the %d characters of a tag name; put each name in a row of its own", name, longestName)
	case strings.ContainsRune(name, utf8.RuneError):
		return fmt.Errorf("%.80q is not UTF-8 text; save the file as CSV UTF-8, or as .xlsx", name)
	case strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII && invisible(r) }):
		return fmt.Errorf("%+q holds a no-break space or an invisible character, as text copied from a web page does; type the name again", name)
	case strings.ContainsAny(name[:1], "#`\"'<{[=@"):
		return fmt.Errorf("%q is not a tag name, since none starts with %s; correct or delete the row", name, name[:1])
	case roundedNumber.MatchString(name) || shownDate.MatchString(name):
		return fmt.Errorf("%q is a name that a spreadsheet rounded as a number or took for a date; format the column as text, and enter the name again", name)
	}
	return api.CheckTagName(name)
}

var errUncalculated = errors.New("a formula has no saved result; open the workbook in a spreadsheet program and save it again")

func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func trim(cell string) string { return strings.TrimFunc(cell, invisible) }

// isProse reports whether text reads as a title or a note: several words, not joined as the parts of a tag name are, nor a code such as "TI 101".
func isProse(text string) bool {
	return strings.Contains(text, " ") && !tagLike.MatchString(text) && (!isCapitals(text) || !strings.ContainsFunc(text, unicode.IsDigit))
}

// isSentence reports whether text is prose that a name such as "Boiler feed flow" could not be taken for.
func isSentence(text string) bool {
	return isProse(text) && (strings.Count(text, " ") > 2 || strings.ContainsAny(text, ":!?") || strings.HasSuffix(text, "."))
}

func isCapitals(text string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) && !strings.ContainsFunc(text, unicode.IsLower)
}
