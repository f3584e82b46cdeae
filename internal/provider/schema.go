package provider

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// field is an attribute, as the tags of an api type declare it.
type field struct {
	doc                          string
	required, optional, computed bool
	secret                       bool
	// inner says that it is part of another.
	inner bool
	// goType is never a pointer.
	goType reflect.Type
	// wording, if set, fits a description that several resources share to one of them.
	wording *strings.Replacer
}

// fieldsOf returns the attributes of a struct, by name.
func fieldsOf(t reflect.Type, computed bool) map[string]field {
	fields := map[string]field{}
	for f := range t.Fields() {
		if f.Anonymous {
			maps.Copy(fields, fieldsOf(f.Type, computed))
			continue
		}
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		secret := f.Tag.Get("writeOnly") == "true"
		if secret && computed {
			continue
		}
		if f.Type.Kind() == reflect.Pointer {
			f.Type = f.Type.Elem()
		}
		if f.Type == reflect.TypeFor[time.Time]() {
			f.Type = reflect.TypeFor[string]()
		}
		fields[name] = field{
			doc: f.Tag.Get("doc"), goType: f.Type, secret: secret,
			computed: computed, required: !computed && option == "", optional: !computed && option != "",
		}
	}
	return fields
}

// nested returns the attributes of an object, or of each object in a list, or else nil.
func (f field) nested() map[string]field {
	t := f.goType
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := fieldsOf(t, f.computed)
	for name, part := range fields {
		part.inner = true
		fields[name] = part
	}
	if f.wording != nil {
		reword(fields, f.wording, slices.Collect(maps.Keys(fields))...)
	}
	return fields
}

// reword changes the descriptions of some attributes, and of those in them.
func reword(fields map[string]field, wording *strings.Replacer, names ...string) {
	for _, name := range names {
		f := fields[name]
		f.doc, f.wording = wording.Replace(f.doc), wording
		fields[name] = f
	}
}

// markdown keeps the masks and names in a description from being read as emphasis.
func (f field) markdown() string { return strings.ReplaceAll(f.doc, "*", `\*`) }

// keys lists those of a literal, which the schema cannot.
func (f field) keys(indent string) (list string) {
	nested := f.nested()
	for _, name := range slices.Sorted(maps.Keys(nested)) {
		key, facts := nested[name], typeInWords(nested[name].goType)
		if key.required {
			facts += ", Required"
		}
		list += "\n" + indent + "- `" + name + "` (" + facts + ") " + key.markdown() + key.keys(indent+"  ")
	}
	return list
}

// typeInWords is in the style of the reference pages.
func typeInWords(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct:
		return "Object"
	case reflect.Slice:
		return "List of " + typeInWords(t.Elem())
	case reflect.Map:
		return "Map of " + typeInWords(t.Elem())
	case reflect.Bool:
		return "Boolean"
	case reflect.Int, reflect.Int64:
		return "Whole Number"
	case reflect.Float64:
		return "Number"
	default:
		return "String"
	}
}

func typeOf(t reflect.Type) attr.Type {
	switch t.Kind() {
	case reflect.String:
		return types.StringType
	case reflect.Int:
		return types.Int64Type
	case reflect.Slice:
		return types.ListType{ElemType: typeOf(t.Elem())}
	case reflect.Map:
		return types.MapType{ElemType: typeOf(t.Elem())}
	case reflect.Struct:
		attributes := map[string]attr.Type{}
		for name, f := range fieldsOf(t, false) {
			attributes[name] = typeOf(f.goType)
		}
		return types.ObjectType{AttrTypes: attributes}
	default:
		panic(fmt.Sprintf("no Terraform type for elements of %s", t))
	}
}

func resourceAttributes(fields map[string]field) map[string]schema.Attribute {
	attributes := make(map[string]schema.Attribute, len(fields))
	for name, f := range fields {
		doc, required, optional, computed := f.markdown(), f.required, f.optional, f.computed
		switch kind, nested := f.goType.Kind(), f.nested(); {
		case nested != nil && !computed && !f.inner && !f.holdsSecret():
			attributes[name] = schema.DynamicAttribute{MarkdownDescription: doc + " Type: " + strings.ToLower(typeInWords(f.goType)) + ", with these keys:" + f.keys("  "), Required: required, Optional: optional}
		case kind == reflect.Struct:
			attributes[name] = schema.SingleNestedAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Attributes: resourceAttributes(nested)}
		case nested != nil:
			attributes[name] = schema.ListNestedAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, NestedObject: schema.NestedAttributeObject{Attributes: resourceAttributes(nested)}}
		case kind == reflect.Slice:
			attributes[name] = schema.ListAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: typeOf(f.goType.Elem())}
		case kind == reflect.Map:
			attributes[name] = schema.MapAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, ElementType: typeOf(f.goType.Elem())}
		case kind == reflect.Bool:
			attributes[name] = schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		case kind == reflect.Int || kind == reflect.Int64:
			attributes[name] = schema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		case kind == reflect.Float64:
			attributes[name] = schema.Float64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		default:
			attributes[name] = schema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: f.secret, WriteOnly: f.secret}
		}
	}
	return attributes
}

// sharedAttributes relies on the framework's schema packages sharing one attribute interface.
func sharedAttributes[A any](fields map[string]field) map[string]A {
	attributes := make(map[string]A, len(fields))
	for name, attribute := range resourceAttributes(fields) {
		attributes[name] = attribute.(A)
	}
	return attributes
}
