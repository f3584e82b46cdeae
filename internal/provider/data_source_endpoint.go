package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type endpointArguments struct {
	Name string `json:"name" doc:"The name of the endpoint to try."`
}

type endpointResult struct {
	api.Endpoint
	api.Reachability
}

func newEndpointDataSource(s *session) datasource.DataSource {
	return &lookup[endpointArguments, endpointResult]{
		session: s, name: "endpoint",
		description: "An endpoint's settings, with no secret, and how it answers the runtime now. It only reads. " +
			"An endpoint that cannot be reached is a result to check, not an error.",
		validate: func(a endpointArguments) api.Problems { return api.CheckName("name", a.Name) },
		read: func(ctx context.Context, r reading[endpointArguments]) (endpointResult, error) {
			endpoints, _, err := s.plannedEndpoints([2]string{"name", r.arguments.Name})
			if err != nil {
				return endpointResult{}, err
			}
			probe, err := r.runtime.Probe(ctx, api.ProbeRequest{Name: r.arguments.Name, Endpoints: endpoints})
			// A probe runs under the stored limits, but the plan's are the ones to show.
			if len(endpoints) > 0 {
				probe.Endpoint = endpoints[0].Endpoint.WithSecrets(nil)
			}
			return endpointResult{probe.Endpoint, probe.Reachability}, err
		},
	}
}
