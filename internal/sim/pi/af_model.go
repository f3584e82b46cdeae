package pi

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

const longestAssetName = 259

// assetModel is the AF server. Its methods refuse what a real one refuses.
type assetModel struct {
	server  *node
	byID    map[uuid.UUID]*node
	plugIns []string
	// listings holds the last deep listings, so that paging through one sorts once.
	listings sync.Map
}

// properties are the members of a request's body, with numbers as json.Number.
type properties = map[string]any

func newAssetModel(plugIns []string) *assetModel {
	m := &assetModel{
		server: &node{kind: afServer, id: guidOf(assetServerName), name: assetServerName},
		byID:   map[uuid.UUID]*node{}, plugIns: slices.Concat(standardPlugIns, plugIns),
	}
	m.addStandardUnits()
	return m
}

func conflict(format string, args ...any) error { return failure(http.StatusConflict, format, args...) }

func (m *assetModel) create(parent *node, kind *afKind, given properties) (*node, error) {
	n := &node{kind: kind, id: uuid.New(), parent: parent}
	if template := n.owner().ref("TemplateName"); kind == afAttribute && template != nil && !template.flag("AllowElementToExtend") {
		return nil, conflict("The template '%s' does not allow '%s' to be extended.", template.name, n.owner().name)
	}
	if err := m.assign(n, given); err != nil {
		return nil, err
	}
	m.add(n)
	if kind == afUnitClass {
		if _, err := m.create(n, afUnit, properties{"Name": n.text("CanonicalUnitName"), "Abbreviation": n.text("CanonicalUnitAbbreviation")}); err != nil {
			m.discard(n)
			return nil, err
		}
	}
	m.propagate(n)
	return n, nil
}

func (m *assetModel) add(n *node) {
	m.byID[n.id] = n
	n.parent.hold(n)
}

func (m *assetModel) update(n *node, given properties) error {
	edited := *n
	edited.props = maps.Clone(n.props)
	if err := m.assign(&edited, given); err != nil {
		return err
	}
	if slices.Contains(edited.ref("BaseTemplate").lineage(), n) {
		return badRequest("The template '%s' cannot be derived from itself.", n.name)
	}
	n.props = edited.props
	n.rename(edited.name)
	m.propagate(n)
	return nil
}

func (n *node) rename(name string) {
	old := n.key()
	n.name = name
	for _, parent := range n.parents() {
		if parent.children[old] == n {
			delete(parent.children, old)
		}
		parent.hold(n)
	}
}

// assign sets the given properties on an object that the model does not hold.
func (m *assetModel) assign(n *node, given properties) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] == nil {
			continue
		}
		field, known := n.kind.field(name)
		if name == "Name" || name == "Description" {
			field, known = textField(name), true
		}
		if !known {
			return badRequest("Properties [%s] are not supported by this operation.", name)
		}
		value, err := m.read(n, field, given[name])
		if err == nil {
			err = n.set(field, value)
		}
		if err != nil {
			return err
		}
	}
	if value := n.props["DefaultValue"]; value != nil {
		coerced, err := n.coerce(value)
		if err != nil && given["DefaultValue"] != nil {
			return err
		}
		n.props["DefaultValue"] = coerced
	}
	return m.check(n)
}

// overridable is what an attribute may have otherwise than its template.
var overridable = []string{"DataReferencePlugIn", "ConfigString", "IsExcluded"}

func (n *node) set(field afField, value any) error {
	if n.template != nil {
		inherited := n.template.props[field.name]
		if field.name == "Name" {
			inherited = n.template.name
		}
		if same(value, inherited) {
			delete(n.props, field.name)
			return nil
		}
		if !slices.Contains(overridable, field.name) {
			return badRequest("The %s of '%s' is set by its template.", field.name, n.name)
		}
	}
	if field.name == "Name" {
		n.name = strings.TrimSpace(value.(string))
	} else {
		n.store(field.name, value)
	}
	return nil
}

func same(value, inherited any) bool {
	if inherited == nil {
		return reflect.ValueOf(value).IsZero()
	}
	return reflect.DeepEqual(value, inherited)
}

func (n *node) store(field string, value any) {
	if n.props == nil {
		n.props = properties{}
	}
	n.props[field] = value
}

// read turns a member of a body into what the field holds.
func (m *assetModel) read(n *node, field afField, value any) (any, error) {
	invalid := badRequest("Property '%s' cannot be %v.", field.name, value)
	if number, ok := value.(json.Number); ok && field.zero != nil {
		f, _ := number.Float64()
		if value = f; field.zero == 0 && f == float64(int32(f)) {
			value = int(f)
		}
	}
	if field.zero != nil && reflect.TypeOf(value) != reflect.TypeOf(field.zero) {
		return nil, invalid
	}
	switch text, _ := value.(string); {
	case field.options != nil:
		return choose(field.name, text, field.options...)
	case field.name == "StartTime" || field.name == "EndTime":
		t, err := time.Parse(time.RFC3339, text)
		if err != nil {
			return nil, invalid
		}
		return t.UTC().Format(time.RFC3339Nano), nil
	case field.refers == nil:
		return value, nil
	case field.zero == "":
		return m.referent(n, field.refers, text)
	}
	var targets []*node
	for _, item := range value.([]any) {
		name, _ := item.(string)
		target, err := m.referent(n, field.refers, name)
		if target == nil {
			return nil, cmp.Or(err, invalid)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (m *assetModel) referent(from *node, kind *afKind, name string) (target *node, err error) {
	switch {
	case name == "":
		return nil, nil
	case kind == afElement:
		return m.resolve(kind, name)
	case kind == afUnit:
		target = m.server.unit(name)
	default:
		target = from.above(afDatabase).child(kind, name)
	}
	if target == nil {
		return nil, badRequest("'%s' was not found among the %s.", name, kind.route)
	}
	return target, nil
}

func (m *assetModel) check(n *node) error {
	if n.name == "" || utf8.RuneCountInString(n.name) > longestAssetName || strings.ContainsAny(n.name, bannedInNames) || strings.ContainsFunc(n.name, unicode.IsControl) {
		return badRequest("The name '%s' is not valid.", n.name)
	}
	for _, parent := range n.parents() {
		rival := parent.children[n.key()]
		if n.kind == afUnit {
			rival = cmp.Or(m.server.unit(n.name), m.server.unit(n.text("Abbreviation")))
		}
		if rival != nil && rival.id != n.id {
			return conflict("'%s' already exists in '%s'.", n.name, parent.path())
		}
	}
	if n.kind == afSetValue {
		for _, other := range n.parent.children {
			if other.id != n.id && cmp.Or(other.prop("Value"), any(0)) == cmp.Or(n.prop("Value"), any(0)) {
				return conflict("'%s' already has the value of '%s'.", other.name, n.name)
			}
		}
	}
	if template := n.ref("TemplateName"); template != nil && (template.text("InstanceType") == "EventFrame") != (n.kind == afFrame) {
		return badRequest("The template '%s' is for another type of object.", template.name)
	}
	if plugIn := n.text("DataReferencePlugIn"); !slices.Contains(m.plugIns, plugIn) {
		return badRequest("The data reference plug-in '%s' is not installed.", plugIn)
	}
	if reference := n.text("ReferenceUnitAbbreviation"); reference != "" && m.server.unit(reference) == nil {
		return badRequest("The reference unit '%s' was not found.", reference)
	}
	return nil
}

// propagate gives elements and event frames the attributes that their templates have, now that n has changed.
func (m *assetModel) propagate(n *node) {
	var instances []*node
	switch n.kind {
	case afElement, afFrame:
		instances = []*node{n}
	case afTemplate, afAttributeTemplate:
		instances = n.above(afTemplate).instances()
	}
	for _, instance := range instances {
		m.instantiate(instance, instance.ref("TemplateName").lineage())
	}
}

// instances returns what is made from a template, or from one derived from it.
func (n *node) instances() []*node {
	return slices.DeleteFunc(append(n.parent.collect(afElement, true), n.parent.collect(afFrame, true)...), func(instance *node) bool {
		return !slices.Contains(instance.ref("TemplateName").lineage(), n)
	})
}

// instantiate makes the attributes under holder follow those under the sources, of which the first to have a name wins.
func (m *assetModel) instantiate(holder *node, sources []*node) {
	wanted := map[string][]*node{}
	for _, source := range sources {
		for key, template := range source.children {
			wanted[key.name] = append(wanted[key.name], template)
		}
	}
	var renamed []*node
	for _, attribute := range holder.collect(afAttribute, false) {
		switch template := attribute.template; {
		case template == nil:
		case template.name != attribute.name && slices.Contains(wanted[template.key().name], template):
			delete(holder.children, attribute.key())
			renamed = append(renamed, attribute)
		case wanted[attribute.key().name] == nil:
			m.discard(attribute)
		}
	}
	for _, attribute := range renamed {
		if attribute.name = attribute.template.name; holder.children[attribute.key()] != nil {
			m.discard(holder.children[attribute.key()])
		}
		holder.hold(attribute)
	}
	for name, templates := range wanted {
		attribute := holder.child(afAttribute, name)
		if attribute == nil {
			attribute = &node{kind: afAttribute, id: uuid.New(), name: templates[0].name, parent: holder}
			m.add(attribute)
		}
		attribute.template, attribute.name = templates[0], templates[0].name
		maps.DeleteFunc(attribute.props, func(field string, _ any) bool { return field != "Value" && !slices.Contains(overridable, field) })
		m.instantiate(attribute, templates)
	}
}

func (m *assetModel) delete(n *node) error {
	switch {
	case n.template != nil:
		return conflict("'%s' is made by its template, and can only be excluded.", n.name)
	case n.kind == afUnit && n.name == n.parent.text("CanonicalUnitName"):
		return conflict("'%s' is the canonical unit of its class.", n.name)
	case n.kind == afTemplate && slices.ContainsFunc(n.parent.collect(afTemplate, false), func(t *node) bool { return t.ref("BaseTemplate") == n }):
		return conflict("Other templates are derived from '%s'.", n.name)
	}
	var instances []*node
	if template := n.above(afTemplate); template != nil {
		instances = template.instances()
	}
	m.discard(n)
	for _, instance := range instances {
		m.propagate(instance)
	}
	return nil
}

func (m *assetModel) discard(n *node) {
	n.deleted = true
	delete(m.byID, n.id)
	for _, parent := range n.parents() {
		delete(parent.children, n.key())
	}
	for _, child := range n.children {
		m.unlink(n, child)
	}
}

// refer puts an element under a further parent.
func (m *assetModel) refer(parent, child *node, weak bool) error {
	switch {
	case parent.children[child.key()] != nil:
		return conflict("'%s' already exists in '%s'.", child.name, parent.path())
	case parent.above(afDatabase) != child.above(afDatabase):
		return badRequest("'%s' is in another database.", child.name)
	case parent == child || slices.Contains(child.collect(afElement, true), parent):
		return badRequest("'%s' cannot be its own descendant.", child.name)
	}
	child.links = append(child.links, link{parent, weak})
	parent.hold(child)
	return nil
}

// unlink takes a child from one parent. It is deleted with its last strong reference.
func (m *assetModel) unlink(parent, child *node) {
	delete(parent.children, child.key())
	i := slices.IndexFunc(child.links, func(l link) bool { return l.parent == parent || (parent == child.parent && !l.weak) })
	if i < 0 {
		m.discard(child)
		return
	}
	if parent == child.parent {
		child.parent = child.links[i].parent
	}
	child.links = slices.Delete(child.links, i, i+1)
}
