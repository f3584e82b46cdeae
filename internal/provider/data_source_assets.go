package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newAssetsDataSource(s *session) datasource.DataSource {
	return &lookup[api.AssetSearch, api.Assets]{
		session: s, name: "assets", validate: api.AssetSearch.Validate,
		description: "Explores a source's Asset Framework: its databases, elements and attributes, and the tags that those resolve to. " +
			"It needs no destination, and fails if the source cannot be reached.",
		read: func(ctx context.Context, r reading[api.AssetSearch]) (api.Assets, error) {
			endpoints, _, err := s.plannedEndpoints([2]string{"source", r.arguments.Source})
			if err != nil {
				return api.Assets{}, err
			}
			return r.runtime.Assets(ctx, api.AssetRequest{Search: r.arguments, Endpoints: endpoints})
		},
	}
}
