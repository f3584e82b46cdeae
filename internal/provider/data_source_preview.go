package provider

import (
	"context"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type previewDataSource struct{ session *session }

var _ datasource.DataSourceWithValidateConfig = (*previewDataSource)(nil)

type previewArguments struct {
	Stored *string `json:"pattern,omitzero" doc:"The name of an applied pattern to preview, in place of the other arguments."`
	api.Pattern
}

func (a previewArguments) validate() (p api.Problems) {
	if a.Stored == nil {
		if a.Source == "" && a.Destination == "" {
			p.Add(nil, "set pattern, or else source, destination and the tags to select")
			return p
		}
		return api.PreviewRequest{Pattern: a.Pattern}.Validate()
	}
	if a.PreviewLimit = nil; !reflect.ValueOf(a.Pattern).IsZero() {
		p.Add(api.Path{"pattern"}, "pattern takes the place of every other argument but preview_limit; remove either it or them")
	} else if *a.Stored == "" {
		p.Add(api.Path{"pattern"}, "pattern cannot be empty")
	}
	return p
}

func (*previewDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typeName + "_preview"
}

func (*previewDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	fields := fieldsOf(reflect.TypeFor[previewArguments](), false)
	for name, f := range fields {
		f.required, f.optional = false, true
		if name == "name" {
			f.doc = "Previews as the pattern with this name would, so that tags which another pattern feeds are conflicts. By default they are Found."
		}
		fields[name] = f
	}
	maps.Copy(fields, fieldsOf(reflect.TypeFor[api.Counts](), true))
	maps.Copy(fields, fieldsOf(reflect.TypeFor[api.QueryCounts](), true))
	maps.Copy(fields, fieldsOf(reflect.TypeFor[api.Names](), true))
	resp.Schema = schema.Schema{
		MarkdownDescription: "How a selection of source tags stands at a destination now. It writes nothing, and fails if either endpoint cannot be reached.",
		Attributes:          dataSourceAttributes(fields),
	}
}

func (*previewDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	reporter{&resp.Diagnostics, req.Config.Raw.Type()}.failed(decode[previewArguments](req.Config.Raw).check(previewArguments.validate).Err())
}

func (d *previewDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	report := reporter{&resp.Diagnostics, req.Config.Raw.Type()}
	preview, err := d.preview(ctx, decode[previewArguments](req.Config.Raw).value)
	if report.failed(err) {
		return
	}
	report.warn("The preview needs a look", preview.Warnings)
	resp.State.Raw, err = overlay(req.Config.Raw, preview.Counts, preview.QueryCounts, preview.Names)
	report.failed(err)
}

func (d *previewDataSource) preview(ctx context.Context, a previewArguments) (api.Preview, error) {
	runtime, err := d.session.connect(ctx)
	if err != nil {
		return api.Preview{}, err
	}
	pattern := a.Pattern
	if a.Stored != nil {
		record, err := runtime.Patterns().Get(ctx, *a.Stored)
		if api.Is(err, api.NotFound) {
			err = api.Errorf(api.NotFound, api.Path{"pattern"}, "%v. Check the name; if it is made in the same configuration, refer to its resource", err)
		}
		if err != nil {
			return api.Preview{}, err
		}
		if pattern = record.Spec; a.PreviewLimit != nil {
			pattern.PreviewLimit = a.PreviewLimit
		}
	}
	endpoints, _, err := d.session.plannedFor(pattern)
	if err != nil {
		return api.Preview{}, err
	}
	return runtime.Preview(ctx, api.PreviewRequest{Pattern: pattern, Endpoints: endpoints})
}
