package pi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pathStep matches one step of a JSONPath: .name, ['name'], [0] or [*]. Libraries
// that follow RFC 9535 refuse $.1.Content, the form in most of AVEVA's examples.
var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]*]+)|\.?\['([^']*)'\]|\[(\d+|\*)\])`)

// decodeTree reads JSON that the server wrote itself, keeping numbers as they were printed.
func decodeTree(text []byte) (tree any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&tree); err != nil {
		panic(fmt.Sprintf("the simulator wrote invalid JSON: %v", err))
	}
	return tree
}

// selectPath returns the text of each token that a JSONPath selects.
func selectPath(root any, path string) ([]string, error) {
	nodes := []any{root}
	rest, rooted := strings.CutPrefix(path, "$")
	for rest != "" || !rooted {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil || !rooted {
			return nil, badRequest("The JSON path %s is not valid. This simulator takes $ followed by .name, ['name'], [0] and [*].", path)
		}
		var next []any
		for _, node := range nodes {
			next = append(next, children(node, step[1]+step[2], step[3])...)
		}
		nodes, rest = next, rest[len(step[0]):]
	}
	tokens := make([]string, len(nodes))
	for i, node := range nodes {
		if text, ok := node.(string); ok {
			tokens[i] = text
		} else if raw, err := json.Marshal(node); err == nil {
			tokens[i] = string(raw)
		}
	}
	return tokens, nil
}

func children(node any, name, index string) []any {
	switch node := node.(type) {
	case map[string]any:
		if child, ok := node[name]; ok {
			return []any{child}
		}
	case []any:
		if index == "*" {
			return node
		}
		if i, err := strconv.Atoi(index); err == nil && i < len(node) {
			return node[i : i+1]
		}
	}
	return nil
}
