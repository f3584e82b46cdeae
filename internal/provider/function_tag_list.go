package provider

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tagsync/terraform-provider-tagsync/internal/taglist"
)

func newTagListFunction() function.Function {
	return pure{name: "tag_list", call: tagList, definition: function.Definition{
		Summary: "Returns the tag names in a text file, a CSV file or an xlsx workbook.",
		MarkdownDescription: "Returns the names in a tag list, in the file's order and each once, for a pattern's `tags`. " +
			"The file has one name to a line, a column headed `Name` or `Tag`, or a PI Builder sheet, of which the marked rows count. " +
			"A file that can be read in two ways is an error that names the row. See [tag lists](../guides/tag-lists.md).",
		Parameters: []function.Parameter{function.StringParameter{Name: "content", MarkdownDescription: "The file, from `filebase64(\"FILE\")`. At most 64 MB."}},
		Return:     function.ListReturn{ElementType: types.StringType},
	}}
}

func tagList(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
	var content string
	if err := arguments.Get(ctx, &content); err != nil {
		return nil, err
	}
	file, err := base64.StdEncoding.DecodeString(content)
	if err != nil {
		return nil, badArgument(0, errors.New(`it is not base64; pass filebase64("FILE"), and neither the file's name nor file("FILE")`))
	}
	names, err := taglist.Read(file)
	return names, badArgument(0, err)
}
