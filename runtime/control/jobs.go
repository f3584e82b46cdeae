package control

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// governed is a resource whose changes are previewed, reviewed and scheduled: a pattern or an asset sync.
type governed interface {
	api.Spec
	Terms() api.Policies
}

// engine plans and makes the changes of one.
type engine interface {
	Preview(context.Context, api.Trigger) (api.Preview, []plan.Batch, error)
	Apply(ctx context.Context, batches []plan.Batch, before api.Counts) (api.Counts, api.Problems, error)
}

// job is a governed resource with its stored endpoints.
type job struct {
	// subject is a hash of all the settings that its changes depend on, and lock names the destination.
	subject, lock string
	// partial says that a run does not see all its pairs.
	partial bool
	start   func(ctx context.Context, ownerID int64, trigger string, progress func(done float64)) (engine, error)
	// before, if set, runs just ahead of reviewed changes.
	before func() error
}

// runState is how a governed resource stands after its last run.
type runState struct {
	Counts api.Counts `json:"counts"`
	api.QueryCounts
	PlugIns   []string  `json:"plug_ins,omitzero"`
	LastRunAt time.Time `json:"last_run_at"`
	// Error is why the last scheduled run failed or left something out.
	Error string `json:"error,omitzero"`
}

func stateAfter(set store.ChangeSet, counts api.Counts) runState {
	return runState{Counts: counts, QueryCounts: set.QueryCounts, PlugIns: set.PlugIns, LastRunAt: time.Now().UTC()}
}

func changeSet(preview api.Preview, batches []plan.Batch) store.ChangeSet {
	return store.ChangeSet{
		Summary: preview.Changes.Summary, Counts: preview.Counts, QueryCounts: preview.QueryCounts,
		PlugIns: api.Or(preview.Assets, api.AssetFacts{}).PlugIns, Batches: batches, Untouched: preview.Untouched,
	}
}

// apply makes exactly the changes behind the write's digest, and then stores the resource.
// If that fails part-way, the pairs made so far wait under its name for the next apply.
func apply[S governed](ctx context.Context, c *Control, table store.Resources[S, runState], open func(context.Context, S) (job, error),
	stored string, w api.Write[S], trigger string,
) (r store.Resource[S, runState], warnings api.Problems, err error) {
	if err := w.Spec.Validate().Err(); err != nil {
		return r, nil, err
	}
	j, err := open(ctx, w.Spec)
	if err != nil {
		return r, nil, err
	}
	defer c.Runner.Sync(ctx)
	definitions, err := c.Store.Lock(ctx, definitionsLock(j.lock))
	if err != nil {
		return r, nil, err
	}
	defer definitions.Unlock()
	applying, err := c.Store.LockWithin(definitions.Context, applyLock(w.Spec), 0)
	if errors.Is(err, store.ErrLocked) {
		return r, nil, api.Errorf(api.Conflict, api.Path{"name"}, "another %s named %q is being applied; give each its own name", w.Spec.Kind().InWords(), w.Spec.ResourceName())
	} else if err != nil {
		return r, nil, err
	}
	defer applying.Unlock()
	ctx = applying.Context
	naming, unlock, err := c.lockNames(ctx)
	if err != nil {
		return r, nil, err
	}
	r, err = claim(naming, table, stored, w.Spec)
	if unlock(); err != nil {
		return r, nil, err
	}
	set, err := c.reviewed(ctx, w.Digest, j.subject)
	if err != nil {
		return r, nil, err
	}
	// A sync must not undo an apply that it waited for.
	if trigger == bySync && api.Hash(r.Spec) != api.Hash(w.Spec) {
		return r, nil, errPlanAgain
	}
	run, err := j.start(ctx, r.ID, trigger, applying.Note)
	if err == nil && j.before != nil {
		err = j.before()
	}
	if err != nil {
		return r, nil, err
	}
	err = c.logRun(ctx, r.ID, w.Spec, trigger, func(entry *store.Run) (err error) {
		if r.State, warnings, err = c.carryOut(ctx, j, run, r.ID, w.Spec.Terms(), set); err == nil {
			entry.Counts, entry.Notes = &r.State.Counts, messages(warnings)
		}
		return err
	})
	// Whatever came of it, the set no longer describes what is left to do.
	if dropErr := c.Store.DropChangeSet(context.WithoutCancel(ctx), w.Digest); err == nil {
		err = dropErr
	}
	if api.Is(err, api.EndpointFailed) {
		failure := api.AsError(err).Problems[0]
		err = api.Errorf(api.EndpointFailed, failure.Path, "%s. Some of the changes may have been made; plan again to see the rest", failure.Message)
	}
	if err != nil {
		return r, nil, err
	}
	// Saving the spec would restart the task, and so open an incident, though no pair may have changed.
	if trigger == bySync {
		return r, warnings, table.SaveState(ctx, r)
	}
	r.Spec = w.Spec
	return r, warnings, save(ctx, c, table, r)
}

// carryOut makes a set of changes, and returns their owner's state after them.
func (c *Control) carryOut(ctx context.Context, j job, run engine, ownerID int64, policies api.Policies, set store.ChangeSet) (runState, api.Problems, error) {
	running, err := c.Store.Lock(ctx, runLock(ownerID))
	if err != nil {
		return runState{}, nil, err
	}
	defer running.Unlock()
	counts, warnings, err := run.Apply(ctx, set.Batches, set.Counts)
	if err == nil {
		err = c.Store.RecordRun(ctx, ownerID, policies.Retention(), !j.partial)
	}
	if err == nil {
		err = c.Store.SaveLeftovers(ctx, ownerID, set.Untouched)
	}
	return stateAfter(set, counts), warnings, err
}
