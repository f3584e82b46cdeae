package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// CheckTagName says why a text cannot name one source tag, if it cannot.
func CheckTagName(name string) error {
	switch name = strings.TrimSpace(name); {
	case name == "":
		return errors.New("a tag name cannot be empty")
	case strings.ContainsAny(name, "*?"):
		return fmt.Errorf("%q holds a wildcard; put masks in queries, as name_mask", name)
	case strings.ContainsAny(name, `\|`) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q is not a tag name; give the name alone, without the server's path or control characters", name)
	}
	return nil
}

// IsPointType reports whether text names a PI point type, in any case.
func IsPointType(text string) bool {
	return slices.ContainsFunc(pointTypes, func(name string) bool { return strings.EqualFold(name, text) })
}
