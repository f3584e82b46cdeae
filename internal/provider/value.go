package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// decoded is a Terraform object as an api type. Attributes that T lacks are
// ignored, and unknown values are left out, but for switches, which read as on.
type decoded[T any] struct {
	value   T
	unknown []api.Path
	// problems are the mistakes that T has no way to hold.
	problems api.Problems
}

func decode[T any](object tftypes.Value) (d decoded[T]) {
	encoded, err := json.Marshal(d.plain(object, nil))
	if err == nil {
		err = json.Unmarshal(encoded, &d.value)
	}
	if err != nil {
		d.problems.Add(nil, "%v", err)
	}
	slices.SortFunc(d.unknown, slices.Compare)
	return d
}

// decodeArguments is decode where timeouts, which change no result, need not be known.
func decodeArguments[T any](object tftypes.Value) decoded[T] {
	d := decode[T](object)
	d.unknown = slices.DeleteFunc(d.unknown, func(at api.Path) bool { return at[0] == timeoutsBlock })
	return d
}

// plain returns the maps, slices and scalars that encode as v does.
func (d *decoded[T]) plain(v tftypes.Value, at api.Path) any {
	if !v.IsKnown() {
		d.unknown = append(d.unknown, at)
		// A switch such as allow_http may yet permit what validation would refuse without it.
		if v.Type().Is(tftypes.Bool) {
			return true
		}
		return nil
	}
	if v.IsNull() {
		return nil
	}
	element := func(v tftypes.Value, step string) any {
		if v.IsNull() {
			d.problems.Add(at.At(step), "an element cannot be null; remove it, for example with compact()")
		}
		return d.plain(v, at.At(step))
	}
	switch v.Type().(type) {
	case tftypes.Object:
		attributes := map[string]any{}
		for name, attribute := range as[map[string]tftypes.Value](v) {
			attributes[name] = d.plain(attribute, at.At(name))
		}
		return attributes
	case tftypes.Map:
		entries := map[string]any{}
		for key, entry := range as[map[string]tftypes.Value](v) {
			entries[key] = element(entry, key)
		}
		return entries
	case tftypes.List:
		items := []any{}
		for i, item := range as[[]tftypes.Value](v) {
			items = append(items, element(item, strconv.Itoa(i)))
		}
		return items
	}
	switch {
	case v.Type().Is(tftypes.Bool):
		return as[bool](v)
	case v.Type().Is(tftypes.Number):
		number := as[big.Float](v)
		nearest, _ := number.Float64()
		return nearest
	default:
		return as[string](v)
	}
}

func as[T any](v tftypes.Value) (out T) {
	if err := v.As(&out); err != nil {
		panic(fmt.Sprintf("a %s was read as a %T", v.Type(), out))
	}
	return out
}

// check returns the mistakes that validate finds, but for those that an unknown value may be the cause of.
func (d decoded[T]) check(validate func(T) api.Problems) api.Problems {
	if d.problems != nil {
		return d.problems
	}
	return slices.DeleteFunc(validate(d.value), func(p api.Problem) bool {
		return slices.ContainsFunc(d.unknown, func(unknown api.Path) bool {
			shared := min(len(unknown), len(p.Path))
			return slices.Equal(unknown[:shared], p.Path[:shared])
		})
	})
}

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
	encoded, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	value, err := tfprotov6.DynamicValue{JSON: encoded}.Unmarshal(object)
	if err != nil {
		return nil, err
	}
	return as[map[string]tftypes.Value](value), nil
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
