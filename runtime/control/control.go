// Package control holds every operation of the runtime, one file for each noun.
package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// Runner keeps the background work in step with the store.
type Runner interface {
	// Sync returns once work that is no longer wanted has stopped.
	Sync(ctx context.Context)
	// Nudge is Sync without the wait, for use by the work itself.
	Nudge()
}

// Cluster is the runner of a node, beyond what every Runner does.
type Cluster interface {
	// Call has another node run Answer. abandon is for a call that it may never come to.
	Call(ctx context.Context, nodeID, callID string) (abandon func(), err error)
	// Trouble is why work cannot start or move, or nil.
	Trouble() error
}

// Config is what a Control is made from.
type Config struct {
	Store *store.Store
	Vault *Vault
	// Rotate replaces the key that the vault seals with.
	Rotate func(context.Context) (api.KeyRotation, error)
	Open   Opener
	Hosts  transport.Hosts
	Runner Runner
	// Cluster is nil for a runtime that works alone, which serves every zone.
	Cluster Cluster
	Zones   []string
	Runtime api.Runtime
	// PublicURL is where browsers reach the runtime, if the operator has said so.
	PublicURL string
	// User is the one account that can reach the socket, and so the name of its callers.
	User string
	Log  *slog.Logger
}

// Control is safe for concurrent use.
type Control struct {
	Config
	endpoints  store.Resources[api.Endpoint, endpointState]
	patterns   store.Resources[api.Pattern, runState]
	assetSyncs store.Resources[api.AssetSync, runState]
	tasks      store.Resources[api.Task, taskState]
	views      store.Resources[api.View, viewState]
	pool       *pool
	contacts   tags.Contacts

	// journals holds a *journalState for each task's unit.
	journals sync.Map
	moved    movedCounts
	// tracing has a place for each plot that is being read, which bounds their memory.
	tracing chan struct{}
}

// New returns a Control.
func New(config Config) *Control {
	c := &Control{Config: config, pool: newPool(config.Open, config.Hosts)}
	c.endpoints.Store, c.patterns.Store, c.tasks.Store = config.Store, config.Store, config.Store
	c.assetSyncs.Store = config.Store
	c.views.Store = config.Store
	c.tracing = make(chan struct{}, 4)
	if config.Cluster != nil {
		c.pool.wake, c.pool.confine = wait.NewSignal(), c.confine
	}
	return c
}

// get returns a resource, or a NotFound error.
func get[S api.Spec, State any](ctx context.Context, table store.Resources[S, State], name string) (store.Resource[S, State], error) {
	r, err := table.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.NotFound, nil, "the runtime has no %s named %q", r.Spec.Kind(), name)
	}
	return r, err
}

// referredTo turns the absence of a resource into an error on the attribute that names it.
func referredTo(code api.Code, at api.Path, err error) error {
	if api.Is(err, api.NotFound) {
		return api.Errorf(code, at, "%v. Check the name; if it is made in the same configuration, refer to its resource instead of writing the name out", err)
	}
	return err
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
		return api.Errorf(api.Conflict, api.Path{"name"}, "another %s has just taken the name %q; give each its own", r.Spec.Kind(), r.Spec.ResourceName())
	} else if err != nil {
		return fmt.Errorf("save %q: %w", r.Spec.ResourceName(), err)
	}
	c.Log.Info("saved", "kind", r.Spec.Kind(), "name", r.Spec.ResourceName(), "caller", callerOf(ctx).Name)
	return nil
}
