package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// get returns a resource, or a NotFound error.
func get[S api.Spec, State any](ctx context.Context, table store.Resources[S, State], name string) (store.Resource[S, State], error) {
	r, err := table.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.NotFound, nil, "the runtime has no %s named %q", r.Spec.Kind().InWords(), name)
	}
	return r, err
}

// claim returns the resource that spec is to be saved as: the one stored under
// the given name, or with no name, a new one. The caller holds the naming lock.
func claim[S api.Spec, State any](ctx context.Context, table store.Resources[S, State], stored string, spec S) (r store.Resource[S, State], err error) {
	if stored != "" {
		if r, err = get(ctx, table, stored); err != nil {
			return r, err
		}
	}
	name := spec.ResourceName()
	switch holder, err := table.Get(ctx, name); {
	case err == nil && holder.ID != r.ID:
		return r, api.NameTaken(spec.Kind(), name)
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return r, err
	}
	if stored == "" {
		r.ID, err = table.Reserve(ctx, name)
	}
	return r, err
}

// remove deletes a resource, if it exists, and waits for its work to stop. It needs no endpoint.
func remove[S api.Spec, State any](ctx context.Context, c *Control, table store.Resources[S, State], name string) error {
	var spec S
	if err := table.Delete(ctx, name, auditEntry(callerOf(ctx).Name, spec.Kind(), name, api.AuditDestroy, nil)); err != nil {
		return fmt.Errorf("delete %q: %w", name, err)
	}
	c.Log.Info("deleted", "kind", spec.Kind(), "name", name, "caller", callerOf(ctx).Name)
	c.Runner.Sync(ctx)
	return nil
}

// save stores a resource, and puts what has changed in the audit trail. The caller then syncs the runner.
func save[S api.Spec, State any](ctx context.Context, c *Control, table store.Resources[S, State], r store.Resource[S, State]) error {
	entries, err := entriesForSaving(ctx, table, r)
	if err == nil {
		err = table.Save(ctx, r, entries...)
	}
	if errors.Is(err, store.ErrTaken) {
		return api.Errorf(api.Conflict, api.Path{"name"}, "another %s has just taken the name %q; give each its own", r.Spec.Kind().InWords(), r.Spec.ResourceName())
	} else if err != nil {
		return fmt.Errorf("save %q: %w", r.Spec.ResourceName(), err)
	}
	c.Log.Info("saved", "kind", r.Spec.Kind(), "name", r.Spec.ResourceName(), "caller", callerOf(ctx).Name)
	return nil
}
