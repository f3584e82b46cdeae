package pi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// xmlNode is any element of an export.
type xmlNode struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*xmlNode `xml:",any"`
}

func (x *xmlNode) all(name string) (found []*xmlNode) {
	for _, child := range x.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
	}
	return found
}

// at follows the first child of each name. What is absent is empty.
func (x *xmlNode) at(names ...string) *xmlNode {
	for _, name := range names {
		x = append(x.all(name), &xmlNode{})[0]
	}
	return x
}

func (x *xmlNode) text(name string) string { return strings.TrimSpace(x.at(name).Text) }

func (x *xmlNode) attribute(name string) string {
	if i := slices.IndexFunc(x.Attributes, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return x.Attributes[i].Value
	}
	return ""
}

// exportTags are the kinds by their tags in an export, in the order in which they can refer to each other.
var exportTags = []struct {
	tag  string
	kind *afKind
}{
	{"AFElementCategory", afElementCategory}, {"AFAttributeCategory", afAttributeCategory}, {"AFTableCategory", afTableCategory},
	{"AFEnumerationSet", afSet}, {"AFEnumerationValue", afSetValue}, {"AFTable", afTable}, {"AFElementTemplate", afTemplate},
	{"AFAttributeTemplate", afAttributeTemplate}, {"AFAttribute", afAttribute}, {"AFElement", afElement}, {"AFEventFrame", afFrame}, {"UOM", afUnit},
}

// exportNames are the fields that an export names otherwise than the API.
var exportNames = map[string]string{
	"TemplateName": "Template", "DefaultUnitsName": "DefaultUOM", "DataReferencePlugIn": "DataReference", "TraitName": "Trait",
	"ReferenceFactor": "RefFactor", "ReferenceOffset": "RefOffset", "ReferenceUnitAbbreviation": "RefUOM",
}

// exportTypes are the value types that an export names otherwise than the API.
var exportTypes = map[string]string{"Object": "Anything", "AFEnumerationValue": "EnumerationValue", "OSIsoft.AF.Asset.AFEnumerationValue": "EnumerationValue"}

type importer struct {
	*assetModel
	// references holds the further parents' lists, which can name elements that come later.
	references map[*node][]*xmlNode
}

// LoadAF adds the content of an XML export from PI System Explorer. The plug-ins that it uses count as
// installed. What the API does not serve, such as analyses, is skipped. On an error, the objects before it stay.
func (s *Server) LoadAF(r io.Reader) error {
	text, err := readText(r)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimSpace(text)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var root xmlNode
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: export the database again from PI System Explorer", err)
	}
	databases := root.all("AFDatabase")
	if name := root.attribute("Database"); databases == nil && name != "" {
		// An export of some objects has no database around them.
		databases = []*xmlNode{{Children: append(root.Children, &xmlNode{XMLName: xml.Name{Local: "Name"}, Text: name})}}
	}
	if root.XMLName.Local != "AF" || databases == nil {
		return errors.New("it is not an AF export, which has <AFDatabase> inside <AF>: use Export to File in PI System Explorer")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assets.listings.Clear()
	in := importer{s.assets, map[*node][]*xmlNode{}}
	for _, class := range root.at("UOMDatabase").all("UOMClass") {
		if err := in.loadUnitClass(class); err != nil {
			return err
		}
	}
	for _, database := range databases {
		if err := in.load(in.server, afDatabase, database); err != nil {
			return err
		}
	}
	return in.loadReferences()
}

func (in importer) loadUnitClass(x *xmlNode) error {
	if in.server.child(afUnitClass, x.text("Name")) == nil {
		given := properties{"Name": x.text("Name"), "Description": x.text("Description")}
		for _, unit := range x.all("UOM") {
			if canonical := x.text("CanonicalUOM"); canonical == unit.text("Name") || canonical == unit.text("Abbreviation") {
				given["CanonicalUnitName"], given["CanonicalUnitAbbreviation"] = unit.text("Name"), unit.text("Abbreviation")
			}
		}
		if _, err := in.create(in.server, afUnitClass, given); err != nil {
			return fmt.Errorf("the unit class %q needs a CanonicalUOM that is among its units: %w", x.text("Name"), err)
		}
	}
	return in.loadChildren(in.server.child(afUnitClass, x.text("Name")), x)
}

// load makes or edits the object, and those inside it.
func (in importer) load(parent *node, kind *afKind, x *xmlNode) (err error) {
	n, given := parent.child(kind, x.text("Name")), in.propertiesOf(parent, kind, x)
	if n == nil || kind == afFrame {
		n, err = in.create(parent, kind, given)
	} else {
		if n.template != nil {
			given = properties{"DataReferencePlugIn": given["DataReferencePlugIn"], "ConfigString": given["ConfigString"], "IsExcluded": given["IsExcluded"]}
		}
		err = in.update(n, given)
	}
	if err == nil {
		err = loadContent(n, x)
	}
	if err != nil {
		return fmt.Errorf("%q in %s: %w", x.text("Name"), parent.path(), err)
	}
	if references := x.all("AFElementRef"); references != nil {
		in.references[n] = references
	}
	return in.loadChildren(n, x)
}

func (in importer) loadChildren(n *node, x *xmlNode) error {
	for _, exported := range exportTags {
		children := x.all(exported.tag)
		if !slices.Contains(holds[n.kind], exported.kind) {
			continue
		}
		// A template can come before its base.
		for _, child := range children {
			if exported.kind == afTemplate && n.child(afTemplate, child.text("Name")) == nil {
				_, _ = in.create(n, afTemplate, properties{"Name": child.text("Name")}) // loading it reports any fault
			}
		}
		for _, child := range children {
			if err := in.load(n, exported.kind, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in importer) propertiesOf(parent *node, kind *afKind, x *xmlNode) properties {
	given := properties{"Name": x.text("Name"), "Description": x.text("Description")}
	for _, field := range kind.fields {
		tag := cmp.Or(exportNames[field.name], field.name)
		switch text := x.text(tag); {
		case field.name == "CategoryNames":
			var names []any
			for _, child := range x.Children {
				if strings.HasSuffix(child.XMLName.Local, "CategoryRef") {
					names = append(names, strings.TrimSpace(child.Text))
				}
			}
			given[field.name] = names
		case field.name == extendedField.name:
			extended := map[string]any{}
			for _, property := range x.all("AFExtendedProperty") {
				extended[property.text("Name")] = map[string]any{"Value": property.at("Value").Text}
			}
			given[field.name] = extended
		case x.all(tag) == nil || (text == "" && field.zero != ""):
		case field.zero == false:
			given[field.name] = strings.EqualFold(text, "true")
		case field.zero == 0 || field.zero == 0.0 || field.zero == 1.0:
			given[field.name] = json.Number(text)
		case field.name == "Type":
			given[field.name] = cmp.Or(exportTypes[text], text)
		default:
			given[field.name] = text
		}
	}
	if plugIn := x.text("DataReference"); !slices.Contains(in.plugIns, plugIn) {
		in.plugIns = append(in.plugIns, plugIn)
	}
	// An export leaves out the standard units, of which the simulator has only a few.
	if unit := x.text("DefaultUOM"); unit != "" && in.server.unit(unit) == nil {
		_, _ = in.create(parent.above(afServer), afUnitClass, properties{"Name": unit, "CanonicalUnitName": unit, "CanonicalUnitAbbreviation": unit}) // else it is reported as not found
	}
	return given
}

// loadContent sets what is no field: a static value, or a table's rows.
func loadContent(n *node, x *xmlNode) error {
	if n.kind == afTable {
		return n.fill(tableOf(x))
	}
	if (n.kind != afAttribute && n.kind != afAttributeTemplate) || x.text("Value") == "" {
		return nil
	}
	// Beside a data reference, an export can hold a value of another type, which is never used.
	if _, fits := coerceTo(n.text("Type"), x.at("Value").Text); !fits && n.text("DataReferencePlugIn") != "" {
		return nil
	}
	value, err := n.coerce(x.at("Value").Text)
	if n.kind == afAttribute {
		n.store("Value", value)
	} else {
		n.store("DefaultValue", value)
	}
	return err
}

var (
	escapedInName = regexp.MustCompile(`_x([0-9A-Fa-f]{4})_`)
	columnTypes   = map[string]string{
		"double": "Double", "decimal": "Double", "float": "Single", "short": "Int16", "int": "Int32", "long": "Int64",
		"unsignedByte": "Byte", "boolean": "Boolean", "dateTime": "DateTime",
	}
)

// tableOf reads a .NET DataTable: an XML schema, and rows whose tags are the escaped names of their columns.
func tableOf(x *xmlNode) (content table) {
	unescape := func(name string) string {
		return escapedInName.ReplaceAllStringFunc(name, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	}
	for _, column := range x.at("Schema", "schema", "element", "complexType", "choice", "element", "complexType", "sequence").all("element") {
		_, schemaType, _ := strings.Cut(column.attribute("type"), ":")
		content.columns = append(content.columns, member{unescape(column.attribute("name")), cmp.Or(columnTypes[schemaType], "String")})
	}
	for _, set := range x.at("DataTable").Children {
		for _, row := range set.Children {
			cells := map[string]any{}
			for _, cell := range row.Children {
				cells[unescape(cell.XMLName.Local)] = cell.Text
			}
			content.rows = append(content.rows, cells)
		}
	}
	return content
}

// loadReferences takes paths that start at a server, of any name, or at the database.
func (in importer) loadReferences() error {
	for parent, references := range in.references {
		for _, x := range references {
			path := strings.TrimSpace(x.Text)
			if steps := strings.SplitN(path, `\`, 5); strings.HasPrefix(path, `\\`) {
				path = steps[len(steps)-1]
			}
			child, err := in.atPath(afElement, parent.above(afDatabase).path()+`\`+strings.TrimPrefix(path, `\`))
			if err == nil && parent.kind == afFrame {
				parent.store("RefElementWebIds", append(parent.refs("RefElementWebIds"), child))
			} else if err == nil {
				err = in.refer(parent, child, x.attribute("ReferenceType") == weakReference)
			}
			if err != nil {
				return fmt.Errorf("a reference in %s: %w", parent.path(), err)
			}
		}
	}
	return nil
}
