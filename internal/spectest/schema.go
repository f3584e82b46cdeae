package spectest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

func checkValue(schema *openapi3.Schema, value any) error {
	if err := schema.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(brief)); err != nil {
		return err
	}
	return checkDeclared([]*openapi3.Schema{schema}, value)
}

// brief leaves out the dumps of schema and value, which can run to megabytes.
func brief(err *openapi3.SchemaError) string {
	reason := err.Reason
	if err.Origin != nil {
		reason = err.Origin.Error()
	}
	return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), reason)
}

// checkDeclared refuses a property that none of the schemas declares. Neither
// specification closes its objects, so validation alone passes a misspelt key,
// and passes a wrong value under any alternative that does not name its key.
func checkDeclared(schemas []*openapi3.Schema, value any) error {
	switch value := value.(type) {
	case map[string]any:
		return checkProperties(withParts(schemas), value)
	case []any:
		var items []*openapi3.Schema
		for _, schema := range withParts(schemas) {
			if schema.Items != nil {
				items = append(items, schema.Items.Value)
			}
		}
		for i, item := range value {
			if err := checkDeclared(items, item); err != nil {
				return fmt.Errorf("[%d]: %w", i, err)
			}
		}
	default:
		fits := func(schema *openapi3.Schema) bool { return schema.VisitJSON(value, openapi3.FailFast()) == nil }
		if len(schemas) > 0 && !slices.ContainsFunc(schemas, fits) {
			return fmt.Errorf("%v fits none of its declarations", value)
		}
	}
	return nil
}

func checkProperties(schemas []*openapi3.Schema, object map[string]any) error {
	for key, value := range object {
		var declared []*openapi3.Schema
		closed := false
		for _, schema := range schemas {
			closed = closed || len(schema.Properties) > 0
			if property := schema.Properties[key]; property != nil {
				declared = append(declared, property.Value)
			} else if other := schema.AdditionalProperties.Schema; other != nil {
				declared = append(declared, other.Value)
			}
		}
		err := checkDeclared(declared, value)
		if closed && declared == nil {
			err = errors.New("unknown property")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// withParts adds the schemas of which the given ones are composed.
func withParts(schemas []*openapi3.Schema) []*openapi3.Schema {
	all := slices.Clip(schemas)
	for i := 0; i < len(all); i++ {
		for _, part := range slices.Concat(all[i].AllOf, all[i].AnyOf, all[i].OneOf) {
			all = append(all, part.Value)
		}
	}
	return all
}
