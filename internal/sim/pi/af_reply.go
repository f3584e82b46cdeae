package pi

import (
	"cmp"
	"strings"
)

// assetReply is an object in a reply. It works out only the fields that are selected.
type assetReply struct {
	*call
	*node
}

func (r assetReply) appendJSON(b []byte, keep selection) []byte {
	n, associations := r.node, strings.ToLower(r.param("associations"))
	b = append(b, '{')
	put := func(name string, value func() any) {
		if below, ok := keep.field(name); ok {
			b = append(appendJSON(append(appendString(b, name), ':'), value(), below), ',')
		}
	}
	put("WebId", func() any { return n.webID(r.form) })
	put("Id", func() any { return n.id.String() })
	put("Name", func() any { return n.name })
	put("Description", func() any { return n.text("Description") })
	put("Path", func() any { return n.path() })
	for _, field := range n.kind.fields {
		put(field.name, func() any { return r.field(field) })
	}
	if n.kind == afElement || n.kind == afAttribute || n.kind == afAttributeTemplate || n.kind == afFrame {
		put("HasChildren", func() any { return n.hasChildren() })
	}
	if n.kind == afElement && strings.Contains(associations, "paths") {
		put("Paths", func() any { return n.paths() })
	}
	if plugIn := n.text("DataReferencePlugIn"); n.kind == afAttribute && plugIn != "" && strings.Contains(associations, "datareference") {
		put("DataReference", func() any { return r.dataReference(plugIn) })
	}
	put("Links", func() any { return r.assetLinks() })
	return closeWith(b, '}')
}

func (r assetReply) field(field afField) any {
	n := r.node
	switch {
	case field.name == "ConfigString" && n.kind == afAttribute:
		return evaluator{archive: r.archive}.configString(n)
	case field.name == "DefaultValue":
		return shown(n.staticValue())
	case field.refers == nil:
		if value := n.prop(field.name); value != nil {
			return shown(value)
		}
		return shown(field.zero)
	case field.zero == "":
		return cmp.Or(n.ref(field.name), &node{}).name
	}
	var list []any
	if field.refers == afElement {
		for _, element := range n.refs(field.name) {
			list = append(list, element.webID(r.form))
		}
		return list
	}
	for _, category := range n.categories() {
		list = append(list, category.name)
	}
	return list
}

func (r assetReply) dataReference(plugIn string) object {
	reference := object{{"Type", plugIn}}
	if p, _ := (evaluator{archive: r.archive}).point(r.node); p != nil && !r.quirks.has(afOmitsPoints) {
		fields := r.pointObject(p, r.form)
		return append(reference, member{"PIPoint", fields[:len(fields)-1]}) // without its Links
	}
	return reference
}

func (r assetReply) assetLinks() object {
	n, id := r.node, r.webID(r.form)
	links := object{{"Self", r.link(n.kind.route, id)}}
	switch n.kind {
	case afDatabase:
		links = append(links, member{"Elements", r.link(n.kind.route, id, "elements")})
	case afElement:
		links = append(links, member{"Elements", r.link(n.kind.route, id, "elements")}, member{"Attributes", r.link(n.kind.route, id, "attributes")})
	case afAttribute:
		links = append(links, member{"Attributes", r.link(n.kind.route, id, "attributes")}, member{"Value", r.link("streams", id, "value")})
		if p, _ := (evaluator{archive: r.archive}).point(n); p != nil {
			links = append(links, member{"Point", r.link("points", r.pointID(p, r.form))})
		}
	case afFrame:
		if elements := n.refs("RefElementWebIds"); len(elements) > 0 {
			links = append(links, member{"PrimaryReferencedElement", r.link("elements", elements[0].webID(r.form))})
		}
	}
	return links
}

// attributeValue returns an attribute's current value.
func (c *call) attributeValue(attribute *node) any {
	e := evaluator{archive: c.archive}
	if p, _ := e.point(attribute); p != nil {
		return loneEvent{c, p, c.valueReader()(p)}
	}
	value, good := e.value(attribute)
	reply := object{
		{"Timestamp", ticks(0)}, {"Value", shown(value)}, {"UnitsAbbreviation", cmp.Or(attribute.ref("DefaultUnitsName"), &node{}).text("Abbreviation")},
		{"Good", good}, {"Questionable", false}, {"Substituted", false},
	}
	switch plugIn := attribute.text("DataReferencePlugIn"); {
	case attribute.flag("IsExcluded"):
		reply[1].value, reply[3].value = object{{"Name", "Excluded"}, {"Value", 317}, {"IsSystem", true}}, false
	case !good && plugIn == lookupPlugIn:
		reply[1].value = object{{"Name", "No Data"}, {"Value", 248}, {"IsSystem", true}}
	case !good:
		reply = append(reply, member{"Errors", []any{object{{"FieldName", "Value"}, {"Message", []any{"The " + plugIn + " data reference gave no value."}}}}})
	}
	return reply
}
