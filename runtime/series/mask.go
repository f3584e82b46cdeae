package series

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Mask is a PI wildcard pattern: * for any run of characters, ? for one,
// [bc] and [!bc] for sets, and \ to escape. It ignores case.
type Mask struct {
	wide    string
	pattern *regexp.Regexp
}

// ParseMask reads a mask.
func ParseMask(text string) (Mask, error) {
	var wide, expr strings.Builder
	for rest := []rune(text); len(rest) > 0; rest = rest[1:] {
		switch c := rest[0]; c {
		case '*':
			wide.WriteRune(c)
			expr.WriteString(".*")
		case '?':
			wide.WriteRune(c)
			expr.WriteString(".")
		case '[':
			set, _, closed := strings.Cut(string(rest[1:]), "]")
			members, negated := strings.CutPrefix(set, "!")
			if !closed || members == "" {
				return Mask{}, errors.New(`a "[" must open a set of characters, such as [AB] or [!AB]`)
			}
			wide.WriteByte('?')
			expr.WriteByte('[')
			if negated {
				expr.WriteByte('^')
			}
			expr.WriteString(regexp.QuoteMeta(members) + "]")
			rest = rest[len([]rune(set))+1:]
		case '\\':
			if len(rest) == 1 {
				return Mask{}, errors.New(`a "\" must be followed by the character that it escapes`)
			}
			rest = rest[1:]
			wide.WriteByte('?')
			expr.WriteString(regexp.QuoteMeta(string(rest[0])))
		default:
			wide.WriteRune(c)
			expr.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	pattern, err := regexp.Compile("(?is)^" + expr.String() + "$")
	if err != nil {
		return Mask{}, fmt.Errorf("a set of characters is malformed: %w", err)
	}
	return Mask{wide.String(), pattern}, nil
}

var maskSyntax = regexp.MustCompile(`[*?\[\\]`)

// EscapeMask returns the mask that fits only name.
func EscapeMask(name string) string { return maskSyntax.ReplaceAllString(name, `\$0`) }

// Match reports whether the whole of name fits the mask.
func (m Mask) Match(name string) bool { return m.pattern.MatchString(name) }

// Plain reports whether the mask is a name, with no wildcard.
func (m Mask) Plain() bool { return !strings.ContainsAny(m.wide, "*?") }

// Wide returns a mask of only * and ? that matches at least what m does, for
// servers that may not know sets or escapes.
func (m Mask) Wide() string { return m.wide }
