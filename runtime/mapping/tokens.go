package mapping

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// statesToken costs a request to the source for each digital set.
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
	"tag.zero":          func(t *series.Tag) string { return scale(t, t.Zero) },
	"tag.span":          func(t *series.Tag) string { return scale(t, t.Span) },
	"tag.digitalset":    func(t *series.Tag) string { return t.DigitalSet },
	"tag.future":        func(t *series.Tag) string { return strconv.FormatBool(t.Future) },
	"tag.displaydigits": func(t *series.Tag) string { return strconv.Itoa(int(t.DisplayDigits)) },
	statesToken:         statesJSON,
	"tag.id": func(t *series.Tag) string {
		_, point, _ := t.ID.Parts()
		return strconv.Itoa(int(point))
	},
}

// usageTokens tell of the AF attribute that a tag was found by, and are empty for other tags.
var usageTokens = map[string]func(*series.Usage) string{
	"element.name":          func(u *series.Usage) string { return u.ElementName },
	"element.path":          func(u *series.Usage) string { return u.ElementPath },
	"element.description":   func(u *series.Usage) string { return u.ElementDescription },
	"element.template":      func(u *series.Usage) string { return u.Template },
	"element.parent":        func(u *series.Usage) string { return u.Parent },
	"attribute.name":        func(u *series.Usage) string { return u.AttributeName },
	"attribute.path":        func(u *series.Usage) string { return u.AttributePath },
	"attribute.description": func(u *series.Usage) string { return u.AttributeDescription },
	"attribute.uom":         func(u *series.Usage) string { return u.AttributeUnit },
	"attribute.index": func(u *series.Usage) string {
		if u.Index == 0 {
			return ""
		}
		return strconv.Itoa(u.Index)
	},
}

func (p part) needsUsage() bool { return usageTokens[p.token] != nil }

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

// aliases are PI's own names for what a listing of points already has.
var aliases = map[string]string{
	"tag.tag": "tag.name", "tag.descriptor": "tag.description", "tag.engunits": "tag.uom",
	"tag.pointid": "tag.id", "tag.pointtype": "tag.type", "tag.ptclassname": "tag.class",
}

// attributePrefix names any point attribute. The standard ones need no prefix, and a mistyped name is still an error.
const attributePrefix = "tag.attribute."

//nolint:misspell // these are PI's own names
var standardAttributes = strings.Fields(`archiving changedate changer compdev compdevpercent compmax compmin compressing convers
	creationdate creator datasecurity excdev excdevpercent excmax excmin exdesc filtercode instrumenttag
	location1 location2 location3 location4 location5 pointsource ptsecurity recno scan shutdown sourcetag
	squareroot srcptid totalcode typicalvalue userint1 userint2 userreal1 userreal2`)

// resolve returns the part for a token's name.
func resolve(written string) (part, error) {
	name := strings.ToLower(written)
	if alias := aliases[name]; alias != "" {
		name = alias
	}
	if value := tokens[name]; value != nil {
		return part{token: name, value: value}, nil
	}
	if value := usageTokens[name]; value != nil {
		return part{token: name, value: func(t *series.Tag) string {
			if t.Usage == nil {
				return ""
			}
			return value(t.Usage)
		}}, nil
	}
	attribute, named := strings.CutPrefix(name, attributePrefix)
	if short, ok := strings.CutPrefix(name, "tag."); ok && slices.Contains(standardAttributes, short) {
		attribute, named = short, true
	}
	if !named || attribute == "" {
		return part{}, unknownToken(written)
	}
	return part{attribute: attribute, value: func(t *series.Tag) string { return t.Attributes[attribute] }}, nil
}

func unknownToken(written string) error {
	return fmt.Errorf(`unknown token [%s]; use one of [%s], a standard point attribute such as [tag.pointsource], any other as [%sNAME], or write "[[" for a literal bracket`,
		written, strings.Join(slices.Concat(slices.Sorted(maps.Keys(tokens)), slices.Sorted(maps.Keys(usageTokens))), "], ["), attributePrefix)
}
