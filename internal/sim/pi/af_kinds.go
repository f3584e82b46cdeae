package pi

import "slices"

// afKind is a class of object in the Asset Framework.
type afKind struct {
	// route is its segment in a URL, marker its part of a WebID, and collection its label in a path.
	route, marker, collection string
	// owned says that its WebID has its owner's GUID before its own.
	owned  bool
	fields []afField
}

// afField is a property of an object, beside its name and description.
type afField struct {
	name string
	// zero is the default, whose type a new value must have. Nil takes any JSON.
	zero any
	// refers is the kind of object that the value names, or that each item of a list does.
	refers *afKind
	// options are the texts allowed, if they are limited.
	options []string
}

func (k *afKind) field(name string) (afField, bool) {
	i := slices.IndexFunc(k.fields, func(f afField) bool { return f.name == name })
	if i < 0 {
		return afField{}, false
	}
	return k.fields[i], true
}

func textField(name string) afField { return afField{name: name, zero: ""} }
func flagField(name string) afField { return afField{name: name, zero: false} }

func choiceField(name string, options ...string) afField {
	return afField{name: name, zero: options[0], options: options}
}

func categoriesField(kind *afKind) afField {
	return afField{name: "CategoryNames", zero: []any{}, refers: kind}
}

var (
	afServer            = &afKind{route: "assetservers", marker: "RS"}
	afDatabase          = &afKind{route: "assetdatabases", marker: "RD", fields: []afField{extendedField}}
	afUnitClass         = &afKind{route: "unitclasses", marker: "UC", collection: `UOMDatabase\UOMClasses`, fields: []afField{textField("CanonicalUnitName"), textField("CanonicalUnitAbbreviation")}}
	afElementCategory   = &afKind{route: "elementcategories", marker: "EC", collection: "CategoriesElement"}
	afAttributeCategory = &afKind{route: "attributecategories", marker: "AC", collection: "CategoriesAttribute"}
	afTableCategory     = &afKind{route: "tablecategories", marker: "BC", collection: "CategoriesTable"}
	afSet               = &afKind{route: "enumerationsets", marker: "MSR", collection: "EnumerationSets"}
	afSetValue          = &afKind{route: "enumerationvalues", marker: "MVR", owned: true, fields: []afField{{name: "Value", zero: 0}}}
	afTemplate          = &afKind{route: "elementtemplates", marker: "ET", collection: "ElementTemplates"}

	afUnit = &afKind{route: "units", marker: "Ut", fields: []afField{
		textField("Abbreviation"), {name: "Factor", zero: 1.0}, {name: "Offset", zero: 0.0},
		{name: "ReferenceFactor", zero: 1.0}, {name: "ReferenceOffset", zero: 0.0}, textField("ReferenceUnitAbbreviation"),
	}}
	afTable = &afKind{route: "tables", marker: "Bl", collection: "Tables", fields: []afField{
		categoriesField(afTableCategory), textField("TimeZone"), flagField("ConvertToLocalTime"),
	}}
	afAttributeTemplate = &afKind{route: "attributetemplates", marker: "ATE", owned: true, fields: append(attributeFields(), afField{name: "DefaultValue"})}
	afAttribute         = &afKind{route: "attributes", marker: "AbE", owned: true, fields: attributeFields()}
	afElement           = &afKind{route: "elements", marker: "Em", fields: []afField{templateField, categoriesField(afElementCategory), extendedField}}
	afFrame             = &afKind{route: "eventframes", marker: "Fm", collection: "EventFrames", fields: []afField{
		templateField, categoriesField(afElementCategory), extendedField, severityField,
		textField("StartTime"), {name: "EndTime", zero: "9999-12-31T23:59:59Z"}, {name: "RefElementWebIds", zero: []any{}, refers: afElement},
	}}

	afKinds = []*afKind{
		afDatabase, afUnitClass, afUnit, afElementCategory, afAttributeCategory, afTableCategory, afSet, afSetValue,
		afTable, afTemplate, afAttributeTemplate, afElement, afAttribute, afFrame,
	}

	extendedField = afField{name: "ExtendedProperties", zero: map[string]any{}}
	templateField = afField{name: "TemplateName", zero: "", refers: afTemplate}
	severityField = choiceField("Severity", "None", "Information", "Warning", "Minor", "Major", "Critical")
)

func init() {
	// A template refers to its own kind, which an initializer cannot say.
	afTemplate.fields = []afField{
		{name: "BaseTemplate", zero: "", refers: afTemplate}, choiceField("InstanceType", "Element", "EventFrame"), flagField("AllowElementToExtend"),
		textField("NamingPattern"), categoriesField(afElementCategory), extendedField, severityField, flagField("CanBeAcknowledged"),
	}
}

func attributeFields() []afField {
	types := []string{"Double", "Single", "Byte", "Int16", "Int32", "Int64", "Boolean", "String", "DateTime", "Guid"}
	for _, scalar := range types {
		types = append(types, scalar+"[]")
	}
	return []afField{
		choiceField("Type", append(types, "EnumerationValue", "Anything")...), {name: "TypeQualifier", zero: "", refers: afSet},
		{name: "DefaultUnitsName", zero: "", refers: afUnit}, textField("DataReferencePlugIn"), textField("ConfigString"),
		flagField("IsConfigurationItem"), flagField("IsExcluded"), flagField("IsHidden"), flagField("IsManualDataEntry"),
		textField("TraitName"), categoriesField(afAttributeCategory),
	}
}

// holds lists the kinds that can be made and listed under each kind.
var holds = map[*afKind][]*afKind{
	afServer:            {afDatabase, afUnitClass},
	afUnitClass:         {afUnit},
	afDatabase:          {afElementCategory, afAttributeCategory, afTableCategory, afSet, afTable, afTemplate, afElement, afFrame},
	afSet:               {afSetValue},
	afTemplate:          {afAttributeTemplate},
	afAttributeTemplate: {afAttributeTemplate},
	afElement:           {afElement, afAttribute},
	afAttribute:         {afAttribute},
	afFrame:             {afFrame, afAttribute},
}

// The data references that the simulator evaluates.
const (
	pointPlugIn  = "PI Point"
	arrayPlugIn  = "PI Point Array"
	lookupPlugIn = "Table Lookup"
)

var standardPlugIns = []string{"", pointPlugIn, arrayPlugIn, lookupPlugIn, "Formula", "String Builder", "URI Builder", "Analysis"}
