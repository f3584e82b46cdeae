package provider

import (
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// attributesOf returns the JSON fields of api values as the attributes of an object type. Those that they lack are null.
func attributesOf(object tftypes.Type, parts ...any) (map[string]tftypes.Value, error) {
	fields := map[string]json.RawMessage{}
	for _, part := range parts {
		encoded, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(encoded, &fields)
		}
		if err != nil {
			return nil, err
		}
	}
	written := map[string]tftypes.Value{}
	for _, name := range literals(object) {
		var plain any
		_ = json.Unmarshal(fields[name], &plain) // one that the parts lack stays nil
		written[name] = literalOf(plain)
		delete(fields, name)
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	value, err := tfprotov6.DynamicValue{JSON: encoded}.Unmarshal(object)
	if err != nil {
		return nil, err
	}
	attributes := as[map[string]tftypes.Value](value)
	maps.Copy(attributes, written)
	return attributes, nil
}

// overlay returns object with the attributes that parts set.
func overlay(object tftypes.Value, parts ...any) (tftypes.Value, error) {
	return merge(object, parts, func(_, offered tftypes.Value) bool { return !offered.IsNull() })
}

// fillUnknown returns object with its unknown attributes taken from parts.
func fillUnknown(object tftypes.Value, parts ...any) (tftypes.Value, error) {
	return merge(object, parts, func(held, _ tftypes.Value) bool { return !held.IsKnown() })
}

// fillNull returns object with its null attributes taken from parts.
func fillNull(object tftypes.Value, parts ...any) (tftypes.Value, error) {
	return merge(object, parts, func(held, _ tftypes.Value) bool { return held.IsNull() })
}

func merge(object tftypes.Value, parts []any, take func(held, offered tftypes.Value) bool) (tftypes.Value, error) {
	offered, err := attributesOf(object.Type(), parts...)
	if err != nil {
		return object, err
	}
	attributes := maps.Clone(as[map[string]tftypes.Value](object))
	for name, value := range offered {
		if held, ok := attributes[name]; !ok || take(held, value) {
			attributes[name] = value
		}
	}
	return tftypes.NewValue(object.Type(), attributes), nil
}

// withUnknown returns object with the named attributes unknown.
func withUnknown(object tftypes.Value, names ...string) tftypes.Value {
	for _, name := range names {
		object = withAttribute(object, name, tftypes.NewValue(attribute(object, name).Type(), tftypes.UnknownValue))
	}
	return object
}

func withAttribute(object tftypes.Value, name string, value tftypes.Value) tftypes.Value {
	attributes := maps.Clone(as[map[string]tftypes.Value](object))
	attributes[name] = value
	return tftypes.NewValue(object.Type(), attributes)
}

// attribute returns one attribute of an object. That of a null object is null.
func attribute(object tftypes.Value, name string) tftypes.Value {
	if object.IsNull() {
		return tftypes.NewValue(object.Type().(tftypes.Object).AttributeTypes[name], nil)
	}
	return as[map[string]tftypes.Value](object)[name]
}
