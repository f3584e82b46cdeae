// Package mapping turns a source tag into the definition of its destination
// tag, by templates and within the destination's rules. It does no I/O.
package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// statesToken is the one token that costs extra requests to the source.
const statesToken = "tag.digitalstates"

var tokens = map[string]func(*series.Tag) string{
	"tag.name":          func(t *series.Tag) string { return t.Name },
	"tag.description":   func(t *series.Tag) string { return t.Description },
	"tag.uom":           func(t *series.Tag) string { return t.Unit },
	"tag.servername":    func(t *series.Tag) string { return t.Server },
	"tag.path":          func(t *series.Tag) string { return `\\` + t.Server + `\` + t.Name },
	"tag.type":          func(t *series.Tag) string { return string(t.Type) },
	"tag.class":         func(t *series.Tag) string { return t.Class },
	"tag.step":          func(t *series.Tag) string { return strconv.FormatBool(t.Step) },
	"tag.future":        func(t *series.Tag) string { return strconv.FormatBool(t.Future) },
	"tag.displaydigits": func(t *series.Tag) string { return strconv.Itoa(int(t.DisplayDigits)) },
	"tag.zero":          func(t *series.Tag) string { return scale(t, t.Zero) },
	"tag.span":          func(t *series.Tag) string { return scale(t, t.Span) },
	"tag.digitalset":    func(t *series.Tag) string { return t.DigitalSet },
	statesToken:         statesJSON,
	"tag.id": func(t *series.Tag) string {
		_, point, _ := t.ID.Parts()
		return strconv.Itoa(int(point))
	},
}

// scale is empty for digital tags, whose zero and span are the archive's own bookkeeping.
func scale(t *series.Tag, n float64) string {
	if t.Type == series.Digital {
		return ""
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func statesJSON(t *series.Tag) string {
	if len(t.States) == 0 {
		return ""
	}
	names := make(map[int]string, len(t.States))
	for _, s := range t.States {
		names[s.Code] = s.Name
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(names) // a map of strings always encodes
	return strings.TrimSpace(out.String())
}

// Template is text with tokens such as [tag.name]. "[[" is a literal "[".
type Template []part

type part struct {
	literal string
	token   string
}

// Parse reads a template.
func Parse(text string) (Template, error) {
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
		name, after, closed := strings.Cut(rest, "]")
		if !closed {
			return nil, errors.New(`a "[" is never closed; end the token with "]", or write "[[" for a literal bracket`)
		}
		token := strings.ToLower(strings.TrimSpace(name))
		if tokens[token] == nil {
			return nil, fmt.Errorf(`unknown token [%s]; use one of [%s], or write "[[" for a literal bracket`,
				name, strings.Join(slices.Sorted(maps.Keys(tokens)), "], ["))
		}
		t, text = append(t, part{token: token}), after
	}
}

// Render fills the template in. The tag's own text is never searched for tokens.
func (t Template) Render(tag *series.Tag) string {
	text := ""
	for _, p := range t {
		if p.token == "" {
			text += p.literal
		} else {
			text += tokens[p.token](tag)
		}
	}
	return text
}

func (t Template) uses(token string) bool {
	return slices.ContainsFunc(t, func(p part) bool { return p.token == token })
}
