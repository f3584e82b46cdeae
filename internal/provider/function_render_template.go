package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func newRenderFunction() function.Function {
	return pure{name: "render_template", call: renderTemplate, definition: function.Definition{
		Summary: "Renders a mapping template against a sample tag.",
		MarkdownDescription: "Returns what a template gives for a made-up tag, with no server, to try it in `terraform console` or to hold it in `terraform test`. " +
			"A destination's own limits, such as the longest key, are not applied. See [patterns](../guides/patterns.md#mapping) for tokens and filters.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "template", MarkdownDescription: "A template, such as `pi:[tag.name]`."},
			function.MapParameter{Name: "tag", ElementType: types.StringType, MarkdownDescription: "The value of each token that the template uses, " +
				"by its name without `tag.`, such as `{ name = \"SINUSOID\", id = 7 }`. `path` follows from `servername` and `name`."},
		},
		Return: function.StringReturn{},
	}}
}

func renderTemplate(ctx context.Context, arguments function.ArgumentsData) (any, *function.FuncError) {
	var (
		text string
		tag  map[string]*string
	)
	if err := arguments.Get(ctx, &text, &tag); err != nil {
		return nil, err
	}
	template, err := mapping.Parse(text)
	if err != nil {
		return nil, badArgument(0, err)
	}
	sample := make(map[string]string, len(tag))
	for name, value := range tag {
		if value == nil {
			return nil, badArgument(1, fmt.Errorf(`the field %q is null; write "" for an empty one`, name))
		}
		sample[name] = *value
	}
	rendered, err := template.RenderSample(sample)
	return rendered, badArgument(1, err)
}
