package cds

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type (
	typeCode      int
	interpolation int
	extrapolation int
)

// The type codes. Adding nullable to a scalar's or an enum's gives its nullable form.
const (
	codeObject         typeCode = 1
	codeBoolean        typeCode = 3
	codeInt16          typeCode = 7
	codeInt32          typeCode = 9
	codeUInt32         typeCode = 10
	codeInt64          typeCode = 11
	codeSingle         typeCode = 13
	codeDouble         typeCode = 14
	codeDateTime       typeCode = 16
	codeString         typeCode = 18
	codeGUID           typeCode = 19
	codeDateTimeOffset typeCode = 20
	codeByteArray      typeCode = 206
	codeInt32Enum      typeCode = 609

	nullable typeCode = 100

	discrete interpolation = 3
)

// enum holds the names of an enumeration's values.
type enum map[int]string

var (
	typeCodes = func() enum {
		names := enum{int(codeObject): "Object", int(codeString): "String", int(codeByteArray): "ByteArray"}
		for code, name := range map[typeCode]string{
			codeBoolean: "Boolean", codeInt16: "Int16", codeInt32: "Int32", codeUInt32: "UInt32", codeInt64: "Int64", codeSingle: "Single",
			codeDouble: "Double", codeDateTime: "DateTime", codeGUID: "Guid", codeDateTimeOffset: "DateTimeOffset", codeInt32Enum: "Int32Enum",
		} {
			names[int(code)], names[int(code+nullable)] = name, "Nullable"+name
		}
		return names
	}()
	interpolations = enum{
		0: "Continuous", 1: "StepwiseContinuousLeading", 2: "StepwiseContinuousTrailing",
		3: "Discrete", 4: "ContinuousNullableLeading", 5: "ContinuousNullableTrailing",
	}
	extrapolations = enum{0: "All", 1: "None", 2: "Forward", 3: "Backward"}
)

// parse takes a number or a name, quoted or not.
func (e enum) parse(text string) (int, error) {
	text = strings.Trim(text, `"`)
	if n, err := strconv.Atoi(text); err == nil && e[n] != "" {
		return n, nil
	}
	for n, name := range e {
		if strings.EqualFold(text, name) {
			return n, nil
		}
	}
	return 0, badRequest("%q is not a value of its enumeration", text)
}

func unmarshalEnum[T ~int](into *T, e enum, text []byte) error {
	n, err := e.parse(string(text))
	*into = T(n)
	return err
}

func (c *typeCode) UnmarshalJSON(b []byte) error      { return unmarshalEnum(c, typeCodes, b) }
func (m *interpolation) UnmarshalJSON(b []byte) error { return unmarshalEnum(m, interpolations, b) }
func (m *extrapolation) UnmarshalJSON(b []byte) error { return unmarshalEnum(m, extrapolations, b) }

// plain returns the code that is not nullable.
func (c typeCode) plain() typeCode {
	if c/nullable == 1 || c == codeInt32Enum+nullable {
		return c - nullable
	}
	return c
}

func (c typeCode) numeric() bool { return c.plain() >= codeInt16 && c.plain() <= codeDouble }

var (
	enumFields = map[string]enum{"SdsTypeCode": typeCodes, "InterpolationMode": interpolations, "ExtrapolationMode": extrapolations}
	// enumField cannot match inside a text, whose quotes are escaped.
	enumField = regexp.MustCompile(`"(SdsTypeCode|InterpolationMode|ExtrapolationMode)":\d+`)
)

// nameEnums rewrites a reply to give enumerations by name.
func nameEnums(body []byte) []byte {
	return enumField.ReplaceAllFunc(body, func(match []byte) []byte {
		field, number, _ := strings.Cut(string(match[1:]), `":`)
		n, _ := strconv.Atoi(number) // the pattern matched digits
		return fmt.Appendf(nil, "%q:%q", field, enumFields[field][n])
	})
}
