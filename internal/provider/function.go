package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
)

// Functions implements provider.ProviderWithFunctions.
func (*tagsyncProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{newMappingFunction, newRenderFunction, newTagListFunction}
}

// pure is a function of its arguments alone. Terraform calls it again at apply, and it must give the same answer.
type pure struct {
	name       string
	definition function.Definition
	call       func(context.Context, function.ArgumentsData) (any, *function.FuncError)
}

func (f pure) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = f.name
}

func (f pure) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = f.definition
}

func (f pure) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var result any
	if result, resp.Error = f.call(ctx, req.Arguments); resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, result)
	}
}

// badArgument is nil if err is.
func badArgument(position int64, err error) *function.FuncError {
	if err == nil {
		return nil
	}
	return function.NewArgumentFuncError(position, err.Error())
}
