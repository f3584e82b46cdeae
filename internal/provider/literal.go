package provider

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/dynamicdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Terraform fits an object to an attribute's type by dropping the keys that the type lacks, so a misspelt filter would
// select everything without a word. An argument that holds objects therefore has no type in the schema. It is a literal:
// it arrives as it was written, and is checked here. One that holds a secret cannot be, as only a typed attribute can have write-only parts.

// literals returns the names of an object's.
func literals(object tftypes.Type) (names []string) {
	if t, ok := object.(tftypes.Object); ok {
		for name, attribute := range t.AttributeTypes {
			if attribute.Is(tftypes.DynamicPseudoType) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func (f field) holdsSecret() bool {
	return f.secret || slices.ContainsFunc(slices.Collect(maps.Values(f.nested())), field.holdsSecret)
}

// conform converts a plain value as Terraform would for a typed attribute, and notes what does not fit t.
func (d *decoded[T]) conform(value any, t reflect.Type, at api.Path) any {
	if value == nil {
		return nil
	}
	entries, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch kind := t.Kind(); {
	case kind == reflect.Struct && isObject:
		return d.conformObject(entries, fieldsOf(t, false), at)
	case kind == reflect.Map && isObject:
		for key, entry := range entries {
			if entries[key] = d.conform(entry, t.Elem(), at.At(key)); entry == nil && !d.isUnknown(at.At(key)) {
				d.problems.Add(at.At(key), nullElement)
			}
		}
		return entries
	case kind == reflect.Slice && isList:
		for i, item := range items {
			items[i] = d.conform(item, t.Elem(), at.At(strconv.Itoa(i)))
		}
		return items
	}
	if converted, ok := convertScalar(value, t.Kind()); ok {
		return converted
	}
	if !d.isUnknown(at) {
		d.problems.Add(at, "it must be of the type %s", strings.ToLower(typeInWords(t)))
	}
	return nil
}

func (d *decoded[T]) conformObject(entries map[string]any, fields map[string]field, at api.Path) map[string]any {
	names := slices.Sorted(maps.Keys(fields))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, known := fields[key]; !known {
			d.problems.Add(at.At(key), "there is no key %q here; check its spelling against: %s", key, strings.Join(names, ", "))
		}
	}
	conformed := map[string]any{}
	for _, name := range names {
		if fields[name].required && entries[name] == nil && !d.isUnknown(at.At(name)) {
			d.problems.Add(at.At(name), "%s is required", name)
		}
		conformed[name] = d.conform(entries[name], fields[name].goType, at.At(name))
	}
	return conformed
}

func (d *decoded[T]) isUnknown(at api.Path) bool {
	return slices.ContainsFunc(d.unknown, func(unknown api.Path) bool { return slices.Equal(unknown, at) })
}

// convertScalar follows Terraform: text converts to and from numbers and booleans.
func convertScalar(value any, kind reflect.Kind) (converted any, ok bool) {
	var text string
	switch value := value.(type) {
	case string:
		text = value
	case json.Number:
		text = value.String()
	case bool:
		text = strconv.FormatBool(value)
	default:
		return nil, false
	}
	var err error
	switch kind {
	case reflect.String:
		return text, true
	case reflect.Bool:
		return text == "true", text == "true" || text == "false"
	case reflect.Int, reflect.Int64:
		converted, err = strconv.ParseInt(text, 10, 64)
	case reflect.Float64:
		converted, err = strconv.ParseFloat(text, 64)
	default:
		return nil, false
	}
	return converted, err == nil
}

// literalOf returns a plain value as a configuration would write it out.
func literalOf(value any) tftypes.Value {
	switch value := value.(type) {
	case map[string]any:
		types, attributes := map[string]tftypes.Type{}, map[string]tftypes.Value{}
		for name, entry := range value {
			attributes[name] = literalOf(entry)
			types[name] = attributes[name].Type()
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, attributes)
	case []any:
		types, items := make([]tftypes.Type, len(value)), make([]tftypes.Value, len(value))
		for i, item := range value {
			items[i] = literalOf(item)
			types[i] = items[i].Type()
		}
		return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, items)
	case string:
		return tftypes.NewValue(tftypes.String, value)
	case float64:
		return tftypes.NewValue(tftypes.Number, big.NewFloat(value))
	case bool:
		return tftypes.NewValue(tftypes.Bool, value)
	default:
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	}
}

// withOneNull makes each literal of a resource that is not set the same null. A typed variable's null would
// differ from an imported one, and only for a computed attribute may a plan depart from the configuration's.
func withOneNull(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	for name, attribute := range attributes {
		if literal, ok := attribute.(schema.DynamicAttribute); ok && literal.Optional {
			literal.Computed, literal.Default = true, dynamicdefault.StaticValue(types.DynamicNull())
			attributes[name] = literal
		}
	}
	return attributes
}

// withFormsOf returns object with each literal as earlier has it, where both mean the same: a list and a tuple
// differ to Terraform, and so would show as a change.
func withFormsOf[S any](earlier, object tftypes.Value) tftypes.Value {
	meaning := func(from tftypes.Value, name string) string {
		alone := tftypes.Object{AttributeTypes: map[string]tftypes.Type{name: tftypes.DynamicPseudoType}}
		d := decode[S](tftypes.NewValue(alone, map[string]tftypes.Value{name: attribute(from, name)}))
		return api.Hash(d.value, d.unknown, d.problems)
	}
	for _, name := range literals(object.Type()) {
		if meaning(earlier, name) == meaning(object, name) {
			object = withAttribute(object, name, attribute(earlier, name))
		}
	}
	return object
}

// inPriorForms returns the proposed state of a resource that has a prior one. If only the forms of
// literals differ, that is the prior state itself, although the framework has made its computed attributes unknown.
func (p planning[S]) inPriorForms() tftypes.Value {
	proposed := withFormsOf[S](p.prior, p.proposed)
	for name, value := range as[map[string]tftypes.Value](proposed) {
		if value.IsKnown() && !value.Equal(attribute(p.prior, name)) {
			return proposed
		}
	}
	if len(p.config.unknown) > 0 {
		return proposed
	}
	return p.prior
}

// checkForms refuses a literal that is partly unknown and not in its prior form. Should it come to mean
// the same as before, the apply's planning pass would return the prior form, which Terraform takes for a bug.
func (p planning[S]) checkForms() error {
	for _, at := range p.config.unknown {
		was := attribute(p.prior, at[0])
		if slices.Contains(literals(p.object), at[0]) && !was.IsNull() && !was.Type().UsableAs(attribute(p.proposed, at[0]).Type()) {
			return api.Errorf(api.Invalid, at, "%s is not known until apply, and %s has other keys or types than in the state, so the plan cannot tell whether it changes. "+
				"Use values that are known at plan time, or first apply what they depend on with -target", at, at[0])
		}
	}
	return nil
}
