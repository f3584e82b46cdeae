package provider

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"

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

const nullElement = "an element cannot be null; remove it, for example with compact()"

func decode[T any](object tftypes.Value) (d decoded[T]) {
	plain := d.plain(object, nil)
	if attributes, ok := plain.(map[string]any); ok {
		for _, name := range literals(object.Type()) {
			if f, wanted := fieldsOf(reflect.TypeFor[T](), false)[name]; wanted {
				attributes[name] = d.conform(attributes[name], f.goType, api.Path{name})
			}
		}
	}
	encoded, err := json.Marshal(plain)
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
			d.problems.Add(at.At(step), nullElement)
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
	case tftypes.List, tftypes.Tuple, tftypes.Set:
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
		return json.Number(number.Text('f', -1))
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
