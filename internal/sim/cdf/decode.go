package cdf

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

func (r *request) checkJSON() error {
	if r.mediaType() != mediaJSON {
		return refuse(http.StatusUnsupportedMediaType, "Unsupported Content-Type %q", r.Header.Get("Content-Type"))
	}
	if !utf8.Valid(r.body) {
		return badRequest("The request body is not valid UTF-8")
	}
	return nil
}

// decode reads the JSON body into v, and refuses fields that v does not have.
func (r *request) decode(v any) error {
	if err := r.checkJSON(); err != nil {
		return err
	}
	return decodeStrictly(r.body, v)
}

// decodeOptional is like decode, but takes an empty body too.
func (r *request) decodeOptional(v any) error {
	if len(r.body) == 0 {
		return nil
	}
	return r.decode(v)
}

func decodeStrictly(data []byte, v any) error {
	if err := json.Unmarshal(data, v); err != nil {
		return err
	}
	return checkShape(jx.DecodeBytes(data), reflect.TypeOf(v))
}

// checkShape refuses what encoding/json lets through even when told to be
// strict: keys in the wrong case, and null in a list or map.
func checkShape(d *jx.Decoder, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	member := func(d *jx.Decoder) error {
		if d.Next() == jx.Null {
			return errors.New("a list or map must not hold null")
		}
		return checkShape(d, t.Elem())
	}
	switch next := d.Next(); {
	case next == jx.Array && t.Kind() == reflect.Slice:
		return d.Arr(member)
	case next == jx.Object && t.Kind() == reflect.Map:
		return d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return member(d) })
	case next == jx.Object && t.Kind() == reflect.Struct:
		fields := jsonFields(t)
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			field, ok := fields[string(key)]
			if !ok {
				return unknownField(key)
			}
			return checkShape(d, field)
		})
	default:
		return d.Skip()
	}
}

var fieldsByType sync.Map

func jsonFields(t reflect.Type) map[string]reflect.Type {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if tag, ok := field.Tag.Lookup("json"); ok {
			name, _, _ := strings.Cut(tag, ",")
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func unknownField(key []byte) error {
	return badRequest("Unknown field %q", key)
}

// orElse returns the first of the optional fields that was given, or fallback.
func orElse[T any](fallback T, fields ...*T) T {
	for _, field := range fields {
		if field != nil {
			return *field
		}
	}
	return fallback
}

// checkFilled is like checkLength, for text that cannot be empty.
func checkFilled(field string, text *string, most int) error {
	if text != nil && *text == "" {
		return fmt.Errorf("%s must not be empty", field)
	}
	return checkLength(field, text, most)
}

func checkLength(field string, text *string, most int) error {
	if text != nil && utf8.RuneCountInString(*text) > most {
		return fmt.Errorf("%s must be at most %d characters long", field, most)
	}
	return nil
}
