package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func newPatternResource(s *session) resource.Resource {
	return &managed[api.Pattern, api.PatternStatus]{
		session: s,
		description: "Selects source tags and maps each to a destination tag. A plan shows what would be written, " +
			"and the apply writes exactly that. It moves definitions, never values. Destroying it deletes no tag.",
		plan:    s.planPattern,
		applied: func(p api.Pattern) { s.rememberPattern(p.Name, plannedPattern{grows: s.plannedPattern(p.Name).grows}) },
		digest:  func(status api.PatternStatus) string { return status.Changes.Digest },
	}
}

func (s *session) planPattern(ctx context.Context, p planning[api.Pattern]) (tftypes.Value, error) {
	pattern := p.config.value
	r, err := review(s, p, "Pattern", pattern.Source, pattern.Destination, func(endpoints []api.EndpointCheck, pin *api.Pin) (api.Preview, error) {
		return p.runtime.Preview(ctx, api.PreviewRequest{Pattern: pattern, Stored: p.stored, Endpoints: endpoints, Pin: pin, Round: p.runtime.round})
	})
	switch {
	case err != nil:
		return p.proposed, err
	case r.excused:
		return p.prior, nil
	case r.idle:
		s.rememberPattern(pattern.Name, plannedPattern{planned: true, refusal: pattern.TakesTask()})
		return p.prior, nil
	}
	s.rememberPattern(pattern.Name, plannedPattern{
		planned: true, stored: p.stored, nonce: r.nonce, digest: r.Changes.Digest, refusal: pattern.TakesTask(),
		grows: r.Changes.CreateCount+r.Changes.AdoptCount > 0, source: pattern.Source, destination: pattern.Destination,
	})
	planned, err := overlay(p.proposed, api.PatternStatus{Counts: r.Counts, QueryCounts: r.QueryCounts, Changes: r.Changes})
	return withUnknown(planned, "last_run_at"), err
}

// reviewed is a resource's preview in a plan.
type reviewed struct {
	api.Preview
	nonce string
	// idle says that there is nothing to apply, and excused that this is because it could not be previewed.
	idle, excused bool
}

// review previews a resource, whose digest must then stay known in the plan. If the apply's own
// planning pass came to another set, Terraform would stop before anything is written.
func review[S api.Spec](s *session, p planning[S], noun, source, destination string, preview func([]api.EndpointCheck, *api.Pin) (api.Preview, error)) (r reviewed, err error) {
	if len(p.config.unknown) > 0 {
		at := p.config.unknown[0]
		return r, api.Errorf(api.Invalid, at, "%s is not known until apply, %s", at, unknownAdvice)
	}
	endpoints, endpointsChange, err := s.plannedEndpoints([2]string{"source", source}, [2]string{"destination", destination})
	if err != nil {
		return r, err
	}
	edited := p.prior.IsNull() || api.Hash(p.config.value) != api.Hash(decode[S](p.prior).value) ||
		slices.ContainsFunc(append(literals(p.object), timeoutsBlock), func(name string) bool { return !attribute(p.proposed, name).Equal(attribute(p.prior, name)) })
	pin, title := s.pin(p.nonce, len(endpoints) > 0), noun+" "+p.config.value.ResourceName()
	r.Preview, err = preview(endpoints, pin)
	// A destroy plans first, so an error here would let an outage, or a change at the plant, block it.
	if why := excuse(err); why != "" && !edited && !endpointsChange && !s.settings.Strict {
		p.warn(title+" "+why+", and is left as it is", api.AsError(err).Problems)
		return reviewed{idle: true, excused: true}, nil
	}
	p.warn(title+" needs a look", r.Warnings)
	r.nonce, r.idle = pin.Nonce, !edited && !r.Pending()
	return r, err
}

// excuse names a failure that needs no mistake in the configuration, and is empty for any other.
func excuse(err error) string {
	switch {
	case api.Is(err, api.EndpointFailed):
		return "was not checked"
	case api.Guarded(err):
		return "has more to do than it allows"
	case api.LacksPlugIn(err):
		return "has come to need a plug-in"
	default:
		return ""
	}
}

// pin says which kept preview the plan and its apply will share. An endpoint that
// is planned but not applied is the only sure sign of the plan phase, where a fresh one is due.
func (s *session) pin(nonce string, endpointPlanned bool) *api.Pin {
	pin := &api.Pin{Nonce: nonce + s.settings.PlanID, Renew: endpointPlanned && s.settings.PlanID == ""}
	if applying := s.settings.Applying; applying != nil {
		pin.Renew, pin.Require = !*applying, *applying
	}
	return pin
}
