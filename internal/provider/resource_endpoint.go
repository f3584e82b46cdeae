package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newEndpointResource(s *session) resource.Resource {
	return &managed[api.Endpoint, api.EndpointStatus]{
		session: s,
		description: "A named connection to a source or a destination. Set exactly one of " + api.EndpointKinds() + ". " +
			"A plan tries new or changed settings. The runtime stores the secret encrypted, and it never enters Terraform's state.",
		plan:    s.planEndpoint,
		applied: func(e api.Endpoint) { s.forget(e.Name) },
	}
}

func (s *session) planEndpoint(ctx context.Context, p planning[api.Endpoint]) (tftypes.Value, error) {
	e := plannedEndpoint{EndpointCheck: api.EndpointCheck{Endpoint: p.config.value, Stored: p.stored}}
	var secretUnknown bool
	for _, at := range p.config.unknown {
		if strings.HasSuffix(at.String(), "_wo") {
			secretUnknown = true
		} else if !slices.Contains([]string{"description", "limits"}, at[0]) {
			e.unknown = true
		}
	}
	if !e.unknown {
		verdict, err := p.runtime.CheckEndpoint(ctx, e.EndpointCheck)
		// A secret that comes only at apply can be stood in for by a stored one, or else by nothing.
		if e.unknown = secretUnknown && api.Is(err, api.Invalid); err != nil && !e.unknown {
			return p.proposed, err
		}
		e.changed = verdict.Changed
		p.warn("The secret of endpoint "+e.Endpoint.Name+" was not checked", verdict.Warnings)
	}
	s.remember(e)
	// Terraform sees no change in a write-only value, so this attribute is what shows a rotation.
	if e.unknown || e.changed || secretUnknown {
		return withUnknown(p.proposed, "secret_updated_at"), nil
	}
	return p.proposed, nil
}
