package provider

import (
	"context"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// lookup is every data source: A holds its arguments, and Result its computed attributes. An argument hides a result of its name.
type lookup[A, Result any] struct {
	session           *session
	name, description string
	validate          func(A) api.Problems
	read              func(context.Context, reading[A]) (Result, error)
	// adjust, if set, edits the arguments' schema.
	adjust func(map[string]field)
}

// reading is what a data source's or an action's hooks work from.
type reading[A any] struct {
	reporter
	runtime   *connection
	arguments A
}

var _ datasource.DataSourceWithValidateConfig = (*lookup[api.Lookup, api.TaskState])(nil)

func (l *lookup[A, Result]) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typeName + "_" + l.name
}

func (l *lookup[A, Result]) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	arguments, fields := fieldsOf(reflect.TypeFor[A](), false), fieldsOf(reflect.TypeFor[Result](), true)
	if l.adjust != nil {
		l.adjust(arguments)
	}
	maps.Copy(fields, arguments)
	resp.Schema = schema.Schema{MarkdownDescription: l.description, Attributes: sharedAttributes[schema.Attribute](fields)}
}

func (l *lookup[A, Result]) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	validateConfig(&resp.Diagnostics, req.Config.Raw, l.validate)
}

func (l *lookup[A, Result]) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	report := reporter{&resp.Diagnostics, req.Config.Raw.Type()}
	runtime, err := l.session.connect(ctx)
	if report.failed(err) {
		return
	}
	result, err := l.read(ctx, reading[A]{report, runtime, decode[A](req.Config.Raw).value})
	if report.failed(err) {
		return
	}
	resp.State.Raw, err = fillNull(req.Config.Raw, result)
	report.failed(err)
}
