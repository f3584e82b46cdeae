package pi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// node is any object of the Asset Framework. The server's lock guards it.
type node struct {
	kind *afKind
	id   uuid.UUID
	name string
	// props holds what has been set, by field. A reference is a *node or a []*node, and so follows a rename.
	props map[string]any
	// parent is the primary one. An element's other parents are in links.
	parent   *node
	links    []link
	children map[childKey]*node
	// template is the attribute template that an attribute was made from.
	template *node
	deleted  bool
}

// link is an element's place under a further parent.
type link struct {
	parent *node
	weak   bool
}

type childKey struct {
	kind *afKind
	name string
}

func (n *node) key() childKey {
	if n.kind == afFrame {
		return childKey{n.kind, n.id.String()} // their names repeat
	}
	return childKey{n.kind, strings.ToUpper(n.name)}
}

func (n *node) child(kind *afKind, name string) *node {
	if kind == afFrame {
		frames := n.list(afFrame)
		if i := slices.IndexFunc(frames, func(f *node) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
			return frames[i]
		}
	}
	return n.children[childKey{kind, strings.ToUpper(name)}]
}

func (n *node) hold(child *node) {
	if n.children == nil {
		n.children = map[childKey]*node{}
	}
	n.children[child.key()] = child
}

func (n *node) parents() []*node {
	all := []*node{n.parent}
	for _, l := range n.links {
		all = append(all, l.parent)
	}
	return all
}

// list returns the children of a kind, by name.
func (n *node) list(kind *afKind) []*node { return sortedByName(n.collect(kind, false)) }

// collect returns the children of a kind or, if deep, theirs too, each once and in no order.
func (n *node) collect(kind *afKind, deep bool) (found []*node) {
	var shared map[*node]bool
	var walk func(*node)
	walk = func(at *node) {
		for key, child := range at.children {
			if key.kind != kind || shared[child] {
				continue
			}
			if len(child.links) > 0 {
				if shared == nil {
					shared = map[*node]bool{}
				}
				shared[child] = true
			}
			if found = append(found, child); deep {
				walk(child)
			}
		}
	}
	walk(n)
	return found
}

func (n *node) hasChildren() bool {
	for key := range n.children {
		if key.kind == n.kind {
			return true
		}
	}
	return false
}

func sortedByName(nodes []*node) []*node {
	type entry struct {
		name string
		*node
	}
	entries := make([]entry, len(nodes))
	for i, n := range nodes {
		entries[i] = entry{strings.ToUpper(n.name), n}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(strings.Compare(a.name, b.name), slices.Compare(a.id[:], b.id[:])) })
	for i, e := range entries {
		nodes[i] = e.node
	}
	return nodes
}

// above returns the nearest object of a kind, starting at n itself.
func (n *node) above(kind *afKind) *node {
	for n != nil && n.kind != kind {
		n = n.parent
	}
	return n
}

// owner returns the nearest ancestor of another kind: an attribute's element, or a value's set.
func (n *node) owner() *node {
	owner := n.parent
	for owner.kind == n.kind {
		owner = owner.parent
	}
	return owner
}

// prop returns what is set, on the object or its template.
func (n *node) prop(field string) any {
	if value, set := n.props[field]; set || n.template == nil {
		return value
	}
	return n.template.props[field]
}

func (n *node) text(field string) string {
	text, _ := n.prop(field).(string)
	return text
}

func (n *node) flag(field string) bool { return n.prop(field) == true }

func (n *node) ref(field string) *node {
	if target, _ := n.prop(field).(*node); target != nil && !target.deleted {
		return target
	}
	return nil
}

func (n *node) refs(field string) []*node {
	targets, _ := n.prop(field).([]*node)
	return slices.DeleteFunc(slices.Clone(targets), func(target *node) bool { return target.deleted })
}

// lineage returns a template and its bases, the nearest first.
func (n *node) lineage() (templates []*node) {
	for ; n != nil; n = n.ref("BaseTemplate") {
		templates = append(templates, n)
	}
	return templates
}

// categories returns an object's own, and those that its templates give it.
func (n *node) categories() []*node {
	all := n.refs("CategoryNames")
	for _, template := range n.ref("TemplateName").lineage() {
		all = append(all, template.refs("CategoryNames")...)
	}
	return slices.Compact(sortedByName(all))
}

func (n *node) path() string {
	switch {
	case n.kind == afServer:
		return `\\` + n.name
	case n.kind == afUnit:
		return n.above(afServer).path() + `\UOMDatabase\` + n.name
	case n.kind == afAttribute || n.kind == afAttributeTemplate:
		return n.parent.path() + "|" + n.name
	case n.kind.collection != "" && n.parent.kind != n.kind:
		return n.parent.path() + `\` + n.kind.collection + "[" + n.name + "]"
	}
	return n.parent.path() + `\` + n.name
}

// paths returns every path to an element, the primary one first.
func (n *node) paths() (paths []any) {
	if n.kind != afElement {
		return []any{n.path()}
	}
	for _, parent := range n.parents() {
		for _, path := range parent.paths() {
			paths = append(paths, path.(string)+`\`+n.name)
		}
	}
	return paths
}

// find returns the object at a path, or nil. The receiver is the server.
func (n *node) find(path string) *node {
	path, attributes, _ := strings.Cut(path, "|")
	rest, rooted := strings.CutPrefix(path, `\\`)
	steps := strings.Split(rest, `\`)
	if !rooted || !strings.EqualFold(steps[0], n.name) {
		return nil
	}
	if steps = steps[1:]; len(steps) == 2 && strings.EqualFold(steps[0], "UOMDatabase") {
		return cmp.Or(n.step(steps[0]+`\`+steps[1]), n.unit(steps[1]))
	}
	for _, step := range steps {
		if n = n.step(step); n == nil {
			return nil
		}
	}
	return n.attributeAt(attributes)
}

func (n *node) step(text string) *node {
	collection, name, labelled := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	for _, kind := range holds[n.kind] {
		if labelled && strings.EqualFold(kind.collection, collection) {
			return n.child(kind, name)
		}
		if !labelled && (kind.collection == "" || kind == n.kind) {
			return n.child(kind, text)
		}
	}
	return nil
}

// attributeAt follows names that are joined by "|".
func (n *node) attributeAt(path string) *node {
	for name := range strings.SplitSeq(path, "|") {
		if n != nil && name != "" {
			n = cmp.Or(n.child(afAttribute, name), n.child(afAttributeTemplate, name))
		}
	}
	return n
}

// unit finds one of the server's units by name or abbreviation.
func (n *node) unit(text string) *node {
	for _, class := range n.collect(afUnitClass, false) {
		for _, unit := range class.children {
			if strings.EqualFold(unit.name, text) || unit.text("Abbreviation") == text {
				return unit
			}
		}
	}
	return nil
}
