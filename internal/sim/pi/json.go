package pi

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// object is a JSON object whose members keep their order.
type object []member

type member struct {
	name  string
	value any
}

// appender is a part of a reply that writes its own JSON.
type appender interface {
	appendJSON(b []byte, keep selection) []byte
}

// items wraps a list the way that PI Web API does.
func items(list any) object { return object{{"Links", object{}}, {"Items", list}} }

func errorsObject(text string) object { return object{{"Errors", []any{text}}} }

// appendJSON writes v with only the selected fields. A func() object is built only if it is selected.
func appendJSON(b []byte, v any, keep selection) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case int:
		return strconv.AppendInt(b, int64(v), 10)
	case float64:
		return appendFloat(b, v, -1, 64)
	case string:
		return appendString(b, v)
	case ticks:
		return appendString(b, v.String())
	case func() object:
		return appendJSON(b, v(), keep)
	case appender:
		return v.appendJSON(b, keep)
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = append(appendJSON(b, item, keep), ',')
		}
		return closeWith(b, ']')
	case object:
		b = append(b, '{')
		for _, m := range v {
			if below, ok := keep.field(m.name); ok {
				b = append(appendString(b, m.name), ':')
				b = append(appendJSON(b, m.value, below), ',')
			}
		}
		return closeWith(b, '}')
	}
	panic(fmt.Sprintf("no JSON form for %T", v))
}

// closeWith ends a list or object whose every item was followed by a comma.
func closeWith(b []byte, bracket byte) []byte {
	if last := len(b) - 1; b[last] == ',' {
		b = b[:last]
	}
	return append(b, bracket)
}

func appendString(b []byte, s string) []byte {
	w := jx.Writer{Buf: b}
	w.Str(s)
	return w.Buf
}

// appendFloat prints as .NET does: whole numbers keep ".0", and non-finite ones
// are strings. With digits -1 it uses as few as identify the number.
func appendFloat(b []byte, f float64, digits, bits int) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(b, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(b, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(b, `"-Infinity"`...)
	}
	format := byte('f')
	if digits > 0 || size >= 1e15 || (size < 1e-4 && size != 0) {
		format = 'G'
	}
	start := len(b)
	b = strconv.AppendFloat(b, f, format, digits, bits)
	if f == math.Trunc(f) && !bytes.ContainsAny(b[start:], ".E") {
		b = append(b, ".0"...)
	}
	return b
}

// selection is a parsed selectedFields, keyed in lower case. Nil keeps everything.
type selection map[string]selection

func parseSelection(text string, keepErrors bool) selection {
	var keep selection
	for path := range strings.SplitSeq(strings.ToLower(text), ";") {
		if path = strings.TrimSpace(path); path != "" {
			keep = keep.with(path, keepErrors)
		}
	}
	return keep
}

func (s selection) with(path string, keepErrors bool) selection {
	if s == nil {
		s = selection{}
		if keepErrors {
			s["errors"], s["exception"], s["webexception"] = nil, nil, nil
		}
	}
	name, rest, nested := strings.Cut(path, ".")
	switch below, listed := s[name]; {
	case !nested:
		s[name] = nil
	case !listed || below != nil:
		s[name] = below.with(rest, keepErrors)
	}
	return s
}

// field reports whether a field is kept, and what is kept inside it.
func (s selection) field(name string) (selection, bool) {
	if s == nil {
		return nil, true
	}
	below, ok := s[strings.ToLower(name)]
	return below, ok
}

func (s selection) has(name string) bool {
	_, ok := s.field(name)
	return ok
}
