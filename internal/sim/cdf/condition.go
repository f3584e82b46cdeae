package cdf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxClauses  = 100
	maxInValues = 100
)

// condition is the part of the two filter languages that is simulated: and, or, equals and in, on text.
type condition struct {
	And    []condition `json:"and"`
	Or     []condition `json:"or"`
	Equals *struct {
		Property []string `json:"property"`
		Value    string   `json:"value"`
	} `json:"equals"`
	In *struct {
		Property []string `json:"property"`
		Values   []string `json:"values"`
	} `json:"in"`
}

func (c *condition) clauses() int {
	n := 1
	for _, part := range slices.Concat(c.And, c.Or) {
		n += part.clauses()
	}
	return n
}

// compile returns the test that c stands for. property returns nil for a path that cannot be filtered on.
func compile[T any](c *condition, mostValues int, ignoreCase bool, property func([]string) func(*T) *string) (func(*T) bool, error) {
	if c == nil {
		return func(*T) bool { return true }, nil
	}
	if countTrue(len(c.And) > 0, len(c.Or) > 0, c.Equals != nil, c.In != nil) != 1 || c.clauses() > maxClauses {
		return nil, errors.New("a filter needs exactly one of and, or, equals and in, and at most 100 clauses")
	}
	var path, wanted []string
	switch {
	case c.Equals != nil:
		path, wanted = c.Equals.Property, []string{c.Equals.Value}
	case c.In != nil:
		path, wanted = c.In.Property, c.In.Values
	default:
		var tests []func(*T) bool
		for _, part := range slices.Concat(c.And, c.Or) {
			test, err := compile(&part, mostValues, ignoreCase, property)
			if err != nil {
				return nil, err
			}
			tests = append(tests, test)
		}
		// One pass decides an or, and one failure an and.
		decisive := len(c.Or) > 0
		return func(row *T) bool {
			return slices.ContainsFunc(tests, func(test func(*T) bool) bool { return test(row) == decisive }) == decisive
		}, nil
	}
	get := property(path)
	if get == nil {
		return nil, fmt.Errorf("cannot filter on the property %q", path)
	}
	fold := func(text string) string { return text }
	if ignoreCase {
		fold = strings.ToLower
	}
	set := map[string]bool{}
	for _, value := range wanted {
		set[fold(value)] = true
	}
	return func(row *T) bool { return get(row) != nil && set[fold(*get(row))] }, checkCount("values", len(wanted), mostValues)
}

func seriesProperty(path []string) func(*definition) *string {
	switch strings.Join(path, " ") {
	case "name":
		return func(d *definition) *string { return d.Name }
	case "externalId":
		return func(d *definition) *string { return d.ExternalID }
	}
	return nil
}
