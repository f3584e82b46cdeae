package control

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Audit returns a page of the audit trail.
func (c *Control) Audit(ctx context.Context, filter api.AuditFilter) (list api.List[api.AuditEntry], err error) {
	if err := filter.Validate().Err(); err != nil {
		return list, err
	}
	var owners []int64
	if filter.Name != "" {
		if owners, err = c.Store.AuditOwners(ctx, filter.Name); err != nil {
			return list, err
		}
		if len(owners) == 0 {
			return list, api.Errorf(api.NotFound, nil, "the runtime has no resource named %q, and no record of one; `tagsync status` lists what there is", filter.Name)
		}
	}
	return c.Store.Audit(ctx, owners, filter)
}

func auditEntry(caller string, kind api.Kind, name, action string, changes map[string]api.Edit) api.AuditEntry {
	return api.AuditEntry{At: time.Now().UTC(), Kind: kind, Name: name, Action: action, Changes: changes, Origin: api.Origin{Caller: caller}}
}

// audited returns what the trail shows of a resource: its spec, which is stored with no secret, and when a secret last changed.
func audited[S api.Spec, State any](r store.Resource[S, State]) any {
	if e, ok := any(r).(storedEndpoint); ok && len(e.Spec.Secrets()) > 0 {
		return struct {
			api.Endpoint
			api.EndpointStatus
		}{e.Spec, endpointRecord(e).Status}
	}
	return r.Spec
}

// entriesForSaving returns none for a write that changes no setting. A pause has an entry of its own, however it was asked for.
func entriesForSaving[S api.Spec, State any](ctx context.Context, table store.Resources[S, State], r store.Resource[S, State]) (entries []api.AuditEntry, err error) {
	add := func(action string, changes map[string]api.Edit) {
		entries = append(entries, auditEntry(callerOf(ctx).Name, r.Spec.Kind(), r.Spec.ResourceName(), action, changes))
	}
	before, err := table.ByID(ctx, r.ID)
	if errors.Is(err, store.ErrNotFound) {
		settings := api.Edits(nil, audited(r))
		delete(settings, "name")
		add(api.AuditAdd, settings)
		return entries, nil
	} else if err != nil {
		return nil, err
	}
	edits := api.Edits(audited(before), audited(r))
	paused := edits["paused"]
	if delete(edits, "paused"); len(edits) > 0 {
		add(api.AuditChange, edits)
	}
	if paused.New == "true" {
		add(api.AuditPause, nil)
	} else if paused.Old == "true" {
		add(api.AuditResume, nil)
	}
	return entries, nil
}
