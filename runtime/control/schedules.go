package control

import (
	"context"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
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
		return err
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

	run := c.tagRun(l, r.Spec, r.ID)
	preview, changes, err := run.Preview(ctx, api.Scheduled)
	if err != nil {
		return err
	}
	counts, notes := preview.Counts, preview.Warnings
	if stop := r.Spec.Guard(preview.Changes, api.Scheduled); stop != nil {
		notes = api.AsError(stop).Problems
	} else {
		var refused api.Problems
		if counts, refused, err = run.Apply(ctx, changes, counts); err != nil {
			return err
		}
		notes = append(refused, notes...)
	}
	lines := make([]string, len(notes))
	for i, note := range notes {
		lines[i] = note.Message
	}
	r.State = patternState{Counts: counts, LastRunAt: time.Now().UTC(), Error: strings.Join(lines, "\n")}
	c.Log.Info("scheduled run", "pattern", r.Spec.Name, "counts", counts, "notes", r.State.Error)
	return c.patterns.SaveState(ctx, r)
}
