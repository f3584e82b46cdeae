package pi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// coerce returns a value as an attribute of n's type holds it. An enumeration's is its number.
func (n *node) coerce(value any) (any, error) {
	valueType := cmp.Or(n.text("Type"), "Double")
	if set := n.ref("TypeQualifier"); valueType == "EnumerationValue" {
		if member := set.member(value); member != nil {
			return cmp.Or(member.prop("Value"), any(0)), nil
		}
	} else if coerced, ok := coerceTo(valueType, value); ok {
		return coerced, nil
	}
	return nil, badRequest("'%v' is not a value of the type %s.", value, valueType)
}

// member finds a set's value by its name or number.
func (n *node) member(value any) *node {
	if n == nil {
		return nil
	}
	for _, member := range n.children {
		if name, isName := value.(string); (isName && strings.EqualFold(name, member.name)) || fmt.Sprint(value) == fmt.Sprint(cmp.Or(member.prop("Value"), any(0))) {
			return member
		}
	}
	return nil
}

var timeLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", "1/2/2006 3:04:05 PM"}

func coerceTo(valueType string, value any) (any, bool) {
	list, isList := value.([]any)
	if scalar, isArray := strings.CutSuffix(valueType, "[]"); isArray && isList {
		coerced := make([]any, len(list))
		for i, item := range list {
			if coerced[i], isList = coerceTo(scalar, item); !isList {
				return nil, false
			}
		}
		return coerced, true
	} else if _, isObject := value.(map[string]any); isArray || isList || isObject {
		return nil, false
	}
	text := strings.TrimSpace(fmt.Sprint(value))
	switch valueType {
	case "Double", "Single":
		f, err := strconv.ParseFloat(text, 64)
		return f, err == nil
	case "Byte", "Int16", "Int32", "Int64":
		if whole, err := strconv.Atoi(text); err == nil {
			return whole, true
		}
		f, err := strconv.ParseFloat(text, 64)
		return int(math.Round(f)), err == nil
	case "Boolean":
		flag, err := strconv.ParseBool(text)
		return flag, err == nil
	case "DateTime":
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, text); err == nil {
				return t.UTC().Format(time.RFC3339Nano), true
			}
		}
		return nil, false
	case "Anything":
		return value, true
	}
	return fmt.Sprint(value), true
}

// staticValue returns the value of an attribute with no data reference, or an attribute template's default.
func (n *node) staticValue() any {
	for _, value := range []any{n.props["Value"], n.prop("DefaultValue"), "", 0, "1970-01-01T00:00:00Z"} {
		if value == nil || (value == "" && n.text("Type") == "Anything") {
			continue
		}
		if coerced, err := n.coerce(value); err == nil {
			if member := n.ref("TypeQualifier").member(coerced); member != nil {
				return object{{"Name", member.name}, {"Value", coerced}}
			}
			return coerced
		}
	}
	return nil
}

// table is the content of an AF table.
type table struct {
	// columns holds each name with its type.
	columns object
	rows    []map[string]any
}

// evaluator follows data references, which can name each other.
type evaluator struct {
	archive *archive
	depth   int
}

const deepestReference = 16

// value returns the value of an attribute that is static or a table lookup.
func (e evaluator) value(attribute *node) (any, bool) {
	if e.depth++; attribute == nil || e.depth > deepestReference {
		return nil, false
	}
	switch attribute.text("DataReferencePlugIn") {
	case "":
		return attribute.staticValue(), true
	case lookupPlugIn:
		if cell := e.lookUp(attribute); cell != nil {
			value, err := attribute.coerce(cell)
			return value, err == nil
		}
	}
	return nil, false
}

var (
	lookupForm    = regexp.MustCompile(`(?is)^\s*SELECT\s+(\[[^\]]+\]|\w+)\s+FROM\s+(\[[^\]]+\]|\w+)(?:\s+WHERE\s+([^;]*))?`)
	conditionForm = regexp.MustCompile(`(\[[^\]]+\]|\w+)\s*=\s*('[^']*'|@\[[^\]]+\]|@?[\w.]+)`)
	parameterForm = regexp.MustCompile(`%[^%;]+%`)
	pointIDForm   = regexp.MustCompile(`\?[^\\|;]*`)
)

// lookUp evaluates a SELECT of one column, with conditions of equality joined by AND.
func (e evaluator) lookUp(attribute *node) any {
	bare := func(name string) string { return strings.Trim(name, "[]'") }
	query := lookupForm.FindStringSubmatch(e.substitute(attribute, attribute.text("ConfigString")))
	if query == nil {
		return nil
	}
	source := attribute.above(afDatabase).child(afTable, bare(query[2]))
	if source == nil {
		return nil
	}
	wanted := map[string]string{}
	for _, condition := range conditionForm.FindAllStringSubmatch(query[3], -1) {
		wanted[bare(condition[1])] = bare(condition[2])
		if name, isAttribute := strings.CutPrefix(condition[2], "@"); isAttribute {
			value, _ := e.value(attribute.sibling(bare(name)))
			wanted[bare(condition[1])] = fmt.Sprint(value)
		}
	}
	content, _ := source.props["Data"].(table)
	i := slices.IndexFunc(content.rows, func(row map[string]any) bool {
		for column, text := range wanted {
			if !strings.EqualFold(fmt.Sprint(row[column]), text) {
				return false
			}
		}
		return true
	})
	if i < 0 {
		return nil
	}
	return content.rows[i][bare(query[1])]
}

// sibling follows a path from an attribute: Name beside it, .|Name below it, ..|Name beside its parent, or |Name at its element.
func (n *node) sibling(path string) *node {
	switch start, rest, _ := strings.Cut(path, "|"); start {
	case "":
		return n.owner().attributeAt(rest)
	case ".":
		return n.attributeAt(rest)
	case "..":
		return n.parent.attributeAt(rest)
	}
	return cmp.Or(n.parent.attributeAt(path), n.owner().attributeAt(path))
}

// substitute fills in the substitution parameters that it can, and leaves the others.
func (e evaluator) substitute(attribute *node, config string) string {
	return parameterForm.ReplaceAllStringFunc(config, func(parameter string) string {
		name, element := strings.Trim(parameter, "%"), attribute.owner()
		if path, isValue := strings.CutPrefix(name, "@"); isValue {
			if value, ok := e.value(attribute.sibling(path)); ok {
				return fmt.Sprint(value)
			}
			return parameter
		}
		for ; strings.HasPrefix(name, `..\`) && element.parent.kind == element.kind; name = name[3:] {
			element = element.parent
		}
		var named *node
		switch strings.ToLower(name) {
		case "server":
			return e.archive.name
		case "element":
			named = element
		case "attribute":
			named = attribute
		case "..|attribute":
			named = attribute.parent
		case "template":
			named = element.ref("TemplateName")
		case "database":
			named = element.above(afDatabase)
		case "system":
			named = element.above(afServer)
		}
		if named == nil {
			return parameter
		}
		return named.name
	})
}

// point returns the point that an attribute resolves to, or nil, and the options that follow it.
func (e evaluator) point(attribute *node) (p *point, options string) {
	if e.depth++; attribute == nil || e.depth > deepestReference || attribute.text("DataReferencePlugIn") != pointPlugIn {
		return nil, ""
	}
	config := e.substitute(attribute, attribute.text("ConfigString"))
	target, _, _ := strings.Cut(config, ";")
	options = config[len(target):]
	if strings.Contains(target, "|") {
		p, _ = e.point(attribute.sibling(target))
		return p, options
	}
	if !strings.HasPrefix(target, `\\`) {
		target = e.archive.path() + `\` + target
	}
	name, ours := e.archive.below(pointIDForm.ReplaceAllString(target, ""))
	if !ours {
		return nil, options
	}
	// An id in the string outlives a rename of the point, and outranks the name.
	if id, err := strconv.ParseInt(target[strings.LastIndex(target, "?")+1:], 10, 32); err == nil {
		p = e.archive.pointWithID(int32(id))
	}
	return cmp.Or(p, e.archive.pointNamed(name)), options
}

// configString returns an attribute's as a reply shows it.
func (e evaluator) configString(attribute *node) string {
	config, plugIn, a := attribute.text("ConfigString"), attribute.text("DataReferencePlugIn"), e.archive
	if plugIn != pointPlugIn && plugIn != arrayPlugIn {
		if a.quirks.has(afSubstitutesAll) {
			return e.substitute(attribute, config)
		}
		return config
	}
	if a.quirks.has(afSubstitutesNothing) {
		return config
	}
	substituted := e.substitute(attribute, config)
	if p, options := e.point(attribute); p != nil && !strings.Contains(substituted, "|") {
		return fmt.Sprintf(`\\%s?%s\%s?%d%s`, a.name, a.guid, p.name, p.id, options)
	}
	return substituted
}

// plainJSON is a decoded JSON value that is sent as it came.
type plainJSON struct{ value any }

func (p plainJSON) appendJSON(b []byte, _ selection) []byte {
	encoded, _ := json.Marshal(p.value) // it was decoded from JSON
	return append(b, encoded...)
}

// shown makes any held value fit for a reply.
func shown(value any) any {
	switch value.(type) {
	case json.Number, map[string]any:
		return plainJSON{value}
	}
	return value
}
