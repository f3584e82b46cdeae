package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// withheld stands in a value for a part that cannot be shown.
type withheld struct {
	note string
	// hidden is only compared, so that a change to it is still listed.
	hidden any
}

const (
	sensitive = "(sensitive)"
	unknown   = "(known after apply)"
)

// sides returns a resource's attributes before and after, with nothing secret left in them. What either side marks is hidden in both.
func (r resourceChange) sides() (before, after map[string]any) {
	c := r.Change
	hide := func(value any) map[string]any {
		attributes, _ := withhold(withhold(value, c.BeforeSensitive, sensitive), c.AfterSensitive, sensitive).(map[string]any)
		return attributes
	}
	return hide(c.Before), hide(withhold(c.After, c.AfterUnknown, unknown))
}

// withhold returns value with a note in place of each part that marks, which has its shape, sets to true.
func withhold(value, marks any, note string) any {
	if marks == true && (value != nil || note == unknown) {
		return withheld{note, value}
	}
	switch value := value.(type) {
	case map[string]any:
		marked, _ := marks.(map[string]any)
		out := maps.Clone(value)
		for name, mark := range marked {
			out[name] = withhold(value[name], mark, note)
		}
		return out
	case []any:
		marked, _ := marks.([]any)
		out := slices.Clone(value)
		for i, mark := range marked[:min(len(marked), len(out))] {
			out[i] = withhold(value[i], mark, note)
		}
		return out
	}
	return value
}

// flatten adds each setting under its dotted path. A list of texts is one setting.
func flatten(settings map[string]any, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if len(value) == 0 && path != "" {
			settings[path] = value
		}
		for name, part := range value {
			// Terraform leaves a write-only argument out of a plan; this holds even if it did not.
			if !strings.HasSuffix(name, "_wo") {
				flatten(settings, strings.TrimPrefix(path+"."+name, "."), part)
			}
		}
	case []any:
		if !slices.ContainsFunc(value, isObject) {
			settings[path] = value
			return
		}
		for i, item := range value {
			flatten(settings, path+"."+strconv.Itoa(i), item)
		}
	default:
		settings[path] = value
	}
}

func isObject(value any) bool {
	_, is := value.(map[string]any)
	return is
}

// cell returns a value as Markdown.
func cell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case withheld:
		return "*" + value.note + "*"
	case string:
		return code(value)
	case []any:
		if len(value) > 0 {
			items := make([]string, len(value))
			for i, item := range value {
				items[i] = cell(item)
			}
			return strings.Join(items, ", ")
		}
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return code(string(encoded))
}

// object returns the attributes of a value, or none if it is unset or withheld.
func object(value any) map[string]any {
	attributes, _ := value.(map[string]any)
	return attributes
}

func number(value any) int {
	// Some tools that rewrite JSON put numbers in quotes.
	n, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
	return int(n)
}
