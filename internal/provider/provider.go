// Package provider is the Terraform provider. It decodes, calls the runtime, and stores the reply.
package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

const typeName = "tagsync"

type settings struct {
	Address       string `json:"address"`
	Token         string `json:"token"`
	CACertificate string `json:"ca_certificate"`
	Strict        bool   `json:"strict"`
	PlanID        string `json:"plan_id"`
	Applying      *bool  `json:"applying"`
}

type tagsyncProvider struct{ session *session }

func (*tagsyncProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = typeName, api.Version
}

func (*tagsyncProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Replicates an AVEVA PI System as reviewed code.",
		Attributes: map[string]schema.Attribute{
			"address": schema.StringAttribute{Optional: true, MarkdownDescription: "The runtime to use, such as `https://tagsync.example.com:8443` or `unix:///var/lib/tagsync/runtime.sock`. " +
				"Default: `" + client.AddressVariable + "`, or else the runtime in your home, which is started if need be."},
			"token": schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: "A token from `tagsync token create`, for an address that is not a socket. " +
				"Give it by an ephemeral variable, or it lands in saved plans. Default: `" + client.TokenVariable + "`."},
			"ca_certificate": schema.StringAttribute{Optional: true, MarkdownDescription: "PEM text of the authority that issued the runtime's certificate, usually from `file()`. " +
				"Default: the file that `" + client.CAVariable + "` names, or else the system's authorities."},
			"strict": schema.BoolAttribute{Optional: true, MarkdownDescription: "Fails a plan when an unchanged pattern cannot be previewed, or is past max_creates or max_orphans, instead of warning. " +
				"Use it for drift checks. Default: `false`, so that an outage blocks no pause or destroy."},
			"plan_id": schema.StringAttribute{Optional: true, MarkdownDescription: "Set to `plantimestamp()` to give every plan its own pinned preview, " +
				"where several saved plans wait at once. The `terraform import` command then fails; `import` blocks work. Default: none."},
			"applying": schema.BoolAttribute{Optional: true, MarkdownDescription: "Set to `terraform.applying` to get a plain \"plan again\" message " +
				"when the runtime no longer has a saved plan's preview. Default: none."},
		},
	}
}

func (p *tagsyncProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	config := decode[settings](req.Config.Raw)
	for _, at := range config.unknown {
		config.problems.Add(at, "the provider's %s is not known until apply, but a plan needs it; use a value that is known at plan time", at)
	}
	var remote *client.Client
	if address := cmp.Or(config.value.Address, os.Getenv(client.AddressVariable)); address != "" && config.problems == nil {
		var err error
		if remote, err = (client.Remote{Address: address, Token: config.value.Token, CACertificate: config.value.CACertificate}).Client(); err != nil {
			config.problems.Add(api.Path{"address"}, "%v; check the provider's arguments and %s", err, client.AddressVariable)
		}
	}
	report := reporter{&resp.Diagnostics, req.Config.Raw.Type()}
	if report.failed(config.problems.Err()) {
		return
	}
	// Failing here gives one error, and not one for each resource. The embedded runtime is started only when it is needed.
	if p.session.configure(config.value, remote); remote != nil {
		_, err := p.session.connect(ctx)
		report.failed(err)
	}
}

func (p *tagsyncProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return newEndpointResource(p.session) },
		func() resource.Resource { return newPatternResource(p.session) },
		func() resource.Resource { return newAssetSyncResource(p.session) },
		func() resource.Resource { return newTaskResource(p.session) },
		func() resource.Resource { return newViewResource(p.session) },
	}
}

func (p *tagsyncProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return newPreviewDataSource(p.session) },
		func() datasource.DataSource { return newTagsDataSource(p.session) },
		func() datasource.DataSource { return newAssetsDataSource(p.session) },
		func() datasource.DataSource { return newPairsDataSource(p.session) },
		func() datasource.DataSource { return newEndpointDataSource(p.session) },
		func() datasource.DataSource { return newTaskStatusDataSource(p.session) },
	}
}
