package control

import (
	"context"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// runSchedule waits for the pattern's next run, and makes it. The wait counts
// from the last run, so one that fell due while the runtime was down is made once.
func (c *Control) runSchedule(ctx context.Context, id int64) error {
	r, err := c.patterns.ByID(ctx, id)
	if err != nil {
		return err
	}
	if r.Spec.Schedule == nil {
		return transport.Sleep(ctx, work.Slice) // the runner is about to stop this unit
	}
	due, err := r.Spec.NextRun(r.State.LastRunAt)
	if err != nil {
		return err
	}
	if wait := time.Until(due); wait > 0 {
		return transport.Sleep(ctx, min(wait, work.Slice))
	}
	defer c.Runner.Nudge()
	l, err := c.link(ctx, r.Spec, nil)
	if err != nil {
		return c.logRun(ctx, id, r.Spec, bySchedule, func(*store.Run) error { return err })
	}
	unlock, err := c.pool.lockDefinitions(ctx, l.destination.Scope())
	if err != nil {
		return err
	}
	defer unlock()
	// An apply may have edited the pattern while this waited.
	if now, err := c.patterns.ByID(ctx, id); err != nil || now.Revision != r.Revision {
		return err
	}
	return c.logRun(ctx, id, r.Spec, bySchedule, func(entry *store.Run) error { return c.runScheduled(ctx, l, r, entry) })
}

func (c *Control) runScheduled(ctx context.Context, l link, r storedPattern, entry *store.Run) error {
	run, err := c.tagRun(ctx, l, r.Spec, r.ID, bySchedule)
	if err != nil {
		return err
	}
	if err := run.Settle(ctx); err != nil {
		return err
	}
	preview, batches, err := run.Preview(ctx, api.Scheduled)
	if err != nil {
		return err
	}
	var notes api.Problems
	if stop := r.Spec.Guard(preview.Changes, api.Scheduled); stop != nil {
		r.State, notes = patternState{Counts: preview.Counts, QueryCounts: preview.QueryCounts, LastRunAt: time.Now().UTC()}, api.AsError(stop).Problems
	} else if r.State, notes, err = c.carryOut(ctx, run, store.ChangeSet{Counts: preview.Counts, QueryCounts: preview.QueryCounts, Batches: batches}); err != nil {
		return err
	}
	entry.Counts, entry.Notes = &r.State.Counts, messages(append(notes, preview.Warnings...))
	r.State.Error = strings.Join(entry.Notes, "\n")
	return c.patterns.SaveState(ctx, r)
}
