package provider

import (
	"context"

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

// planPattern keeps the digest known in the plan. If the apply's own planning
// pass came to another set, Terraform would stop before any tag is written.
func (s *session) planPattern(ctx context.Context, p planning[api.Pattern]) (tftypes.Value, error) {
	if len(p.config.unknown) > 0 {
		at := p.config.unknown[0]
		return p.proposed, api.Errorf(api.Invalid, at, "%s is not known until apply, %s", at, unknownAdvice)
	}
	pattern := p.config.value
	endpoints, endpointsChange, err := s.plannedFor(pattern)
	if err != nil {
		return p.proposed, err
	}
	edited := p.prior.IsNull() || api.Hash(pattern) != api.Hash(decode[api.Pattern](p.prior).value) ||
		!attribute(p.proposed, timeoutsBlock).Equal(attribute(p.prior, timeoutsBlock))
	pin := s.pin(p.nonce, len(endpoints) > 0)
	preview, err := p.runtime.Preview(ctx, api.PreviewRequest{Pattern: pattern, Stored: p.stored, Endpoints: endpoints, Pin: pin})
	// A destroy plans first, so an error here would let an outage, or a change at the plant, block it.
	if why := excuse(err); why != "" && !edited && !endpointsChange && !s.settings.Strict {
		p.warn("Pattern "+pattern.Name+" "+why+", and is left as it is", api.AsError(err).Problems)
		return p.prior, nil
	}
	if err != nil {
		return p.proposed, err
	}
	p.warn("Pattern "+pattern.Name+" needs a look", preview.Warnings)
	if !edited && !preview.Changes.Pending() {
		s.rememberPattern(pattern.Name, plannedPattern{planned: true, refusal: pattern.TakesTask()})
		return p.prior, nil
	}
	s.rememberPattern(pattern.Name, plannedPattern{
		planned: true, stored: p.stored, nonce: pin.Nonce, digest: preview.Changes.Digest, refusal: pattern.TakesTask(),
		grows: preview.Changes.CreateCount+preview.Changes.AdoptCount > 0,
	})
	planned, err := overlay(p.proposed, api.PatternStatus{Counts: preview.Counts, QueryCounts: preview.QueryCounts, Changes: preview.Changes})
	return withUnknown(planned, "last_run_at"), err
}

// excuse names a failure that needs no mistake in the configuration, and is empty for any other.
func excuse(err error) string {
	switch {
	case api.Is(err, api.EndpointFailed):
		return "was not checked"
	case api.Guarded(err):
		return "has more to do than it allows"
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
