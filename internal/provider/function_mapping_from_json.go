package provider

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/internal/mappingfile"
)

var mappingFileType = typeOf(reflect.TypeFor[mappingfile.Arguments]()).(types.ObjectType)

func newMappingFunction() function.Function {
	return pure{name: "mapping_from_json", call: mappingFromJSON, definition: function.Definition{
		Summary: "Reads a mapping that is kept as JSON into the arguments of a pattern.",
		MarkdownDescription: "Returns an object with `mapping`, `create_missing`, `update_on_drift` and `orphan_retention_days`, each ready for the " +
			"`tagsync_pattern` argument of that name. What the JSON leaves out is null, and so takes the pattern's default.",
		Parameters: []function.Parameter{function.StringParameter{Name: "json", MarkdownDescription: "The mapping, from `file(\"FILE\")`. At most 1 MB."}},
		Return:     function.ObjectReturn{AttributeTypes: mappingFileType.AttrTypes},
	}}
}

func mappingFromJSON(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
	var text string
	if err := arguments.Get(ctx, &text); err != nil {
		return nil, err
	}
	read, err := mappingfile.Read(text)
	if err != nil {
		return nil, badArgument(0, err)
	}
	object := mappingFileType.TerraformType(ctx)
	attributes, err := attributesOf(object, read)
	if err != nil {
		return nil, badArgument(0, err)
	}
	result, err := mappingFileType.ValueFromTerraform(ctx, tftypes.NewValue(object, attributes))
	return result, badArgument(0, err)
}
