package valuefile

import (
	"errors"
	"regexp"
	"strings"
)

const digits = "0123456789"

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
)

var (
	marksByName = map[string]marks{"point": point, "comma": comma}

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	withPoint  = regexp.MustCompile(`^[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$`)
	withComma  = regexp.MustCompile(`^[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?$`)
	plainForm  = map[marks]*strings.Replacer{
		point: strings.NewReplacer(",", "", " ", "", "'", ""),
		comma: strings.NewReplacer(".", "", " ", "", "'", "", ",", "."),
	}
)

// readings returns a number without its typography, and the marks under which it is one.
func readings(text string) (number string, possible marks) {
	// Most numbers need no pattern.
	switch whole, fraction, split := strings.Cut(strings.TrimPrefix(text, "-"), "."); {
	case !allDigits(whole):
	case !split:
		return text, point | comma
	case allDigits(fraction) && len(fraction) != 3:
		return text, point
	}
	number = tidy(text)
	// Accounting formats put a negative number in brackets, or its sign last.
	if inner, ok := strings.CutPrefix(number, "("); ok && strings.HasSuffix(inner, ")") {
		number = "-" + strings.TrimSuffix(inner, ")")
	} else if inner, ok := strings.CutSuffix(number, "-"); ok {
		number = "-" + inner
	}
	if withPoint.MatchString(number) {
		possible |= point
	}
	if withComma.MatchString(number) {
		possible |= comma
	}
	return number, possible
}

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// markShownBy returns the mark of a number that can be read with only one.
func markShownBy(text string) marks {
	if _, possible := readings(text); possible != point|comma {
		return possible
	}
	return 0
}

// numberReader reads 1.234 and 1,234 as the user says, or else as the file's other numbers show.
type numberReader struct {
	told, shown    marks
	commaSeparated bool
}

// read returns a number as Go writes it. Text with no digit may name a system state, and is returned as it is.
func (n numberReader) read(text string) (string, error) {
	number, possible := readings(text)
	switch {
	case possible == 0 && strings.ContainsAny(text, digits):
		return "", errors.New("the value is not a number; correct it, and leave out any unit")
	case possible == 0:
		return plainSpaces(text), nil
	case n.told != 0:
		if possible &= n.told; possible == 0 {
			return "", errors.New("the value does not have the decimal mark that --decimal gives; correct it")
		}
	case possible != point|comma:
	case !strings.ContainsAny(number, ".,"):
		possible = point
	case n.shown == point || n.shown == comma:
		possible = n.shown
	case n.shown == 0 && n.commaSeparated && !strings.Contains(number, ","):
		// Where the comma is the decimal mark, spreadsheets part cells with semicolons.
		possible = point
	default:
		return "", ask("%q could be %s or %s, and the other numbers do not settle it; pass --decimal point or --decimal comma",
			text, plainForm[point].Replace(number), plainForm[comma].Replace(number))
	}
	return plainForm[possible].Replace(number), nil
}
