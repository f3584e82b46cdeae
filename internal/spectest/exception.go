package spectest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// exception amends a specification where the contract outranks it.
type exception struct {
	why string
	// at is a path of keys into the file, separated by spaces. A step may be
	// "a|b", or "*" for every key. The last step need not exist yet, and is "+"
	// to append to the list before it.
	at string
	// set is the JSON to put there.
	set string
}

func (v *vendor) load(path string) ([]route, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var doc any
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	for _, e := range v.exceptions {
		if !json.Valid([]byte(e.set)) {
			return nil, fmt.Errorf("exception %q sets invalid JSON", e.why)
		}
		if e.apply(doc, strings.Fields(e.at)) == 0 {
			return nil, fmt.Errorf("exception %q finds nothing at %q", e.why, e.at)
		}
	}
	eachObject(doc, v.rewrite)
	if data, err = json.Marshal(doc); err != nil {
		return nil, err
	}
	spec, err := v.parse(data)
	if err != nil {
		return nil, err
	}
	return routesOf(spec), nil
}

// apply returns the number of places that it changed.
func (e exception) apply(node any, steps []string) (changed int) {
	object, ok := node.(map[string]any)
	if !ok {
		return 0
	}
	keys := strings.Split(steps[0], "|")
	if steps[0] == "*" {
		keys = slices.Collect(maps.Keys(object))
	}
	for _, key := range keys {
		switch rest := steps[1:]; {
		case len(rest) == 0:
			object[key] = e.value()
			changed++
		case rest[0] == "+":
			if list, ok := object[key].([]any); ok {
				object[key] = append(list, e.value())
				changed++
			}
		default:
			changed += e.apply(object[key], rest)
		}
	}
	return changed
}

// value is a fresh copy each time, so that later exceptions can amend one place alone.
func (e exception) value() (value any) {
	_ = json.Unmarshal([]byte(e.set), &value) // load has found it valid
	return value
}

func eachObject(node any, visit func(map[string]any)) {
	switch node := node.(type) {
	case map[string]any:
		visit(node)
		for _, child := range node {
			eachObject(child, visit)
		}
	case []any:
		for _, child := range node {
			eachObject(child, visit)
		}
	}
}
