// Package mapping turns a source tag into the definition of its destination
// tag, by templates and within the destination's rules. It does no I/O.
package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	quoted     = `'[^']*'|"[^"]*"`
	filterCall = `\|\s*(\w+)\s*(?:\(((?:\s*(?:` + quoted + `)\s*,?)*)\s*\))?\s*`
	// mostFilters keeps a chain of replacements from growing a text without bound.
	mostFilters = 8
	// longestText is beyond every destination's limits.
	longestText     = 1 << 16
	longestTemplate = 8192
	mostTemplates   = 1000

	filterList = `upper, lower, replace('old', 'new') and trim_prefix('text')`
)

var (
	tokenPattern    = regexp.MustCompile(`^\s*([\w.]+)\s*((?:` + filterCall + `)*)\]`)
	filterPattern   = regexp.MustCompile(filterCall)
	argumentPattern = regexp.MustCompile(quoted)

	filterArguments = map[string]string{
		"upper": "no arguments", "lower": "no arguments", "replace": "two texts, the first not empty", "trim_prefix": "one text",
	}
)

// Template is text with tokens such as [tag.name] or [tag.name | upper]. "[[" is a literal "[".
type Template []part

// part is a literal, or else has a value: a token's, or a point attribute's.
type part struct {
	literal          string
	token, attribute string
	value            func(*series.Tag) string
	filters          []func(string) string
}

// Parse reads a template.
func Parse(text string) (Template, error) {
	if len(text) > longestTemplate {
		return nil, fmt.Errorf("it is %d bytes long; use at most %d", len(text), longestTemplate)
	}
	var t Template
	for {
		literal, rest, opened := strings.Cut(text, "[")
		if literal != "" {
			t = append(t, part{literal: literal})
		}
		if !opened {
			return t, nil
		}
		if after, escaped := strings.CutPrefix(rest, "["); escaped {
			t, text = append(t, part{literal: "["}), after
			continue
		}
		match := tokenPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, malformed(rest)
		}
		p, err := resolve(match[1])
		if err == nil {
			p.filters, err = parseFilters(match[2])
		}
		if err != nil {
			return nil, err
		}
		t, text = append(t, p), rest[len(match[0]):]
	}
}

func malformed(rest string) error {
	switch inside, _, closed := strings.Cut(rest, "]"); {
	case !closed:
		return errors.New(`a "[" is never closed; end the token with "]", or write "[[" for a literal bracket`)
	case strings.Contains(inside, "|"):
		return fmt.Errorf("the filters in [%s] are malformed; the filters are %s, as in [tag.name | replace(' ', '_') | upper]", inside, filterList)
	default:
		return unknownToken(inside)
	}
}

func parseFilters(text string) (filters []func(string) string, err error) {
	for _, call := range filterPattern.FindAllStringSubmatch(text, -1) {
		args := argumentPattern.FindAllString(call[2], -1)
		for i, arg := range args {
			args[i] = arg[1 : len(arg)-1]
		}
		switch name := strings.ToLower(call[1]); {
		case name == "upper" && len(args) == 0:
			filters = append(filters, strings.ToUpper)
		case name == "lower" && len(args) == 0:
			filters = append(filters, strings.ToLower)
		case name == "replace" && len(args) == 2 && args[0] != "":
			filters = append(filters, func(s string) string {
				return CutBytes(strings.Replace(s, args[0], args[1], longestText/max(1, len(args[1]))), longestText)
			})
		case name == "trim_prefix" && len(args) == 1:
			filters = append(filters, func(s string) string { return trimPrefix(s, args[0]) })
		case filterArguments[name] != "":
			return nil, fmt.Errorf("%s takes %s; the filters are %s", name, filterArguments[name], filterList)
		default:
			return nil, fmt.Errorf("%q is not a filter; the filters are %s", strings.TrimSpace(call[0][1:]), filterList)
		}
	}
	if len(filters) > mostFilters {
		return nil, fmt.Errorf("a token has %d filters; use at most %d", len(filters), mostFilters)
	}
	return filters, nil
}

// trimPrefix ignores case, as PI does in names.
func trimPrefix(s, prefix string) string {
	if len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) {
		return s[len(prefix):]
	}
	return s
}

// Render fills the template in. The tag's own text is never searched for tokens.
func (t Template) Render(tag *series.Tag) string {
	text := ""
	for i := range t {
		piece := t[i].literal
		if t[i].value != nil {
			piece = t[i].value(tag)
		}
		for _, filter := range t[i].filters {
			piece = filter(piece)
		}
		if text += piece; len(text) > longestText {
			break
		}
	}
	return text
}
