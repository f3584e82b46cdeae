package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newTagsDataSource(s *session) datasource.DataSource {
	return &lookup[api.PointSearch, api.Points]{
		session: s, name: "tags", validate: api.PointSearch.Validate,
		description: "Searches a source for tags, as a pattern would select them. It needs no destination, and fails if the source cannot be reached.",
		read: func(ctx context.Context, r reading[api.PointSearch]) (api.Points, error) {
			endpoints, _, err := s.plannedEndpoints([2]string{"source", r.arguments.Source})
			if err != nil {
				return api.Points{}, err
			}
			return r.runtime.Points(ctx, api.PointRequest{Search: r.arguments, Endpoints: endpoints})
		},
	}
}
