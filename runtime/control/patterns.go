package control

import (
	"cmp"
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

type patternState struct {
	Counts api.Counts `json:"counts"`
	api.QueryCounts
	LastRunAt time.Time `json:"last_run_at"`
	// Error is why the last scheduled run failed or left tags out.
	Error string `json:"error,omitzero"`
}

type storedPattern = store.Resource[api.Pattern, patternState]

// PatternRecord has the counts after the last run, and no changes.
type PatternRecord = api.Record[api.Pattern, api.PatternStatus]

func patternRecord(r storedPattern) PatternRecord {
	return PatternRecord{Spec: r.Spec, Status: api.PatternStatus{
		Counts: r.State.Counts, QueryCounts: r.State.QueryCounts, Changes: api.NewPreview().Changes, LastRunAt: r.State.LastRunAt.Format(time.RFC3339),
	}}
}

// GetPattern returns a pattern.
func (c *Control) GetPattern(ctx context.Context, name string) (PatternRecord, error) {
	r, err := get(ctx, c.patterns, name)
	return patternRecord(r), err
}

// PutPattern makes exactly the changes behind the write's digest, and then stores the pattern.
// If that fails part-way, the pairs made so far wait under the pattern's name for the next apply.
func (c *Control) PutPattern(ctx context.Context, stored string, w api.Write[api.Pattern]) (PatternRecord, error) {
	return c.applyPattern(ctx, stored, w, byApply)
}

// Sync makes exactly the changes behind a digest of a stored pattern's preview.
func (c *Control) Sync(ctx context.Context, request api.SyncRequest) (PatternRecord, error) {
	r, err := get(ctx, c.patterns, request.Pattern)
	if err != nil {
		return PatternRecord{}, err
	}
	return c.applyPattern(ctx, request.Pattern, api.Write[api.Pattern]{Spec: r.Spec, Digest: request.Digest}, bySync)
}

func (c *Control) applyPattern(ctx context.Context, stored string, w api.Write[api.Pattern], trigger string) (PatternRecord, error) {
	if err := w.Spec.Validate().Err(); err != nil {
		return PatternRecord{}, err
	}
	l, err := c.link(ctx, w.Spec, nil)
	if err != nil {
		return PatternRecord{}, err
	}
	defer c.Runner.Sync(ctx)
	unlock, err := c.pool.lockDefinitions(ctx, l.destination.Scope())
	if err != nil {
		return PatternRecord{}, err
	}
	defer unlock()

	name := series.Fold(w.Spec.Name)
	if _, taken := c.applying.LoadOrStore(name, nil); taken {
		return PatternRecord{}, api.Errorf(api.Conflict, api.Path{"name"}, "another pattern named %q is being applied; give each its own name", w.Spec.Name)
	}
	defer c.applying.Delete(name)
	c.naming.Lock()
	r, err := claim(ctx, c.patterns, stored, w.Spec)
	c.naming.Unlock()
	if err != nil {
		return PatternRecord{}, err
	}
	set, err := c.reviewed(ctx, w.Digest, l.subject(w.Spec))
	if err != nil {
		return PatternRecord{}, err
	}
	// A sync must not undo an apply that it waited for.
	if trigger == bySync && api.Hash(r.Spec) != api.Hash(w.Spec) {
		return PatternRecord{}, errPlanAgain
	}
	run, err := c.tagRun(ctx, l, w.Spec, r.ID, trigger)
	if err == nil && trigger == byApply {
		err = c.holdTask(ctx, cmp.Or(stored, w.Spec.Name), w)
	}
	if err != nil {
		return PatternRecord{}, err
	}
	run.Progress = func(done float64) { c.applying.Store(name, done) }
	var state patternState
	var warnings api.Problems
	err = c.logRun(ctx, r.ID, w.Spec, trigger, func(entry *store.Run) (err error) {
		if state, warnings, err = c.carryOut(ctx, run, set); err == nil {
			entry.Counts, entry.Notes = &state.Counts, messages(warnings)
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
		return PatternRecord{}, err
	}
	r.Spec, r.State = w.Spec, state
	record := patternRecord(r)
	record.Warnings = warnings
	return record, save(ctx, c, c.patterns, r)
}

// carryOut makes a set of changes, and returns the pattern's state after them.
func (c *Control) carryOut(ctx context.Context, run *tags.Run, set store.ChangeSet) (patternState, api.Problems, error) {
	c.running.Store(run.OwnerID, ctx)
	defer c.running.Delete(run.OwnerID)
	counts, warnings, err := run.Apply(ctx, set.Batches, set.Counts)
	if err == nil {
		err = c.Store.RecordRun(ctx, run.OwnerID, run.Pattern.Retention(), run.Pattern.TestTagCount == nil)
	}
	return patternState{Counts: counts, QueryCounts: set.QueryCounts, LastRunAt: time.Now().UTC()}, warnings, err
}

// DeletePattern stops the pattern's work. Its destination tags stay.
func (c *Control) DeletePattern(ctx context.Context, name string) error {
	return remove(ctx, c, c.patterns, name)
}
