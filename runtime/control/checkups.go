package control

import (
	"context"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/doctor"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/views"
)

// checkup checks an endpoint without a write. A check that fails is a result, not an error.
func (c *Control) checkup(ctx context.Context, request api.CheckupRequest) (api.Checkup, error) {
	exam, err := c.exam(ctx, request)
	if err != nil {
		return api.Checkup{}, err
	}
	return exam.Run(ctx)
}

// scratchCheckup also writes to a tag that nothing uses.
func (c *Control) scratchCheckup(ctx context.Context, request api.ScratchCheckupRequest) (api.Checkup, error) {
	exam, err := c.exam(ctx, request.CheckupRequest)
	if err != nil {
		return api.Checkup{}, err
	}
	if exam.Destination == nil {
		return api.Checkup{}, api.Errorf(api.Invalid, nil, "%q is a %s endpoint, which holds no tags; check it without a scratch tag", exam.Endpoint.Name, exam.Endpoint.Type())
	}
	// Meanwhile no pattern can adopt the tag, and no other checkup can write to it.
	lock, err := c.Store.Lock(ctx, definitionsLock(exam.Destination.Scope()))
	if err != nil {
		return api.Checkup{}, err
	}
	defer lock.Unlock()
	exam.Scratch = &doctor.Scratch{
		Key: request.Tag,
		Allow: func(ctx context.Context) error {
			return c.refuseSource(ctx, exam.Endpoint.Name, exam.Source, "check it without a scratch tag")
		},
		Claim: func(ctx context.Context, tag plan.Existing) error { return c.claimScratch(ctx, exam, tag) },
	}
	return exam.Run(lock.Context)
}

func (c *Control) exam(ctx context.Context, request api.CheckupRequest) (*doctor.Exam, error) {
	e, connection, err := c.namedEndpoint(ctx, request.Endpoint)
	if err != nil {
		return nil, err
	}
	exam := &doctor.Exam{Endpoint: e.WithSecrets(nil), Source: connection.Source, Destination: connection.Destination, Outlet: connection.Outlet, Private: request.Private}
	all, err := c.views.List(ctx)
	for _, r := range all {
		if strings.EqualFold(r.Spec.Destination, e.Name) {
			layout, err := views.NewLayout(r.Spec, r.State.Natures)
			if err != nil {
				return nil, err
			}
			if views.CheckOutlet(r.Spec, e, connection.Outlet) == nil {
				exam.Views = append(exam.Views, (&views.View{Spec: r.Spec, Layout: layout, Outlet: connection.Outlet}).CheckTarget)
			}
		}
	}
	return exam, err
}

// claimScratch refuses a tag that is paired, and puts the writes to another in the audit trail.
func (c *Control) claimScratch(ctx context.Context, exam *doctor.Exam, tag plan.Existing) error {
	name := exam.Endpoint.Name
	pairs, err := c.Store.PairsTo(ctx, plan.Tag, exam.Destination.Scope(), []string{tag.ID})
	if err != nil {
		return err
	}
	if len(pairs) > 0 {
		return api.Errorf(api.Conflict, nil, "%q is paired with the source tag %q; name a tag that no pattern uses or has used", tag.Key, pairs[0].SourceName)
	}
	endpoint, err := get(ctx, c.endpoints, name)
	if err != nil {
		return err
	}
	return c.Store.NoteAudit(ctx, endpoint.ID, auditEntry(callerOf(ctx).Name, api.KindEndpoint, name, api.AuditDoctor, map[string]api.Edit{"tag": {New: tag.Key}}))
}
