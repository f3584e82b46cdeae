package control

import (
	"context"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// runSchedule waits for a resource's next run, and makes it. The wait counts
// from the last run, so one that fell due while the runtime was down is made once.
func runSchedule[S governed](ctx context.Context, c *Control, table store.Resources[S, runState], open func(context.Context, S) (job, error), id int64) error {
	r, err := table.ByID(ctx, id)
	if err != nil {
		return err
	}
	if r.Spec.Terms().Schedule == nil {
		return wait.Sleep(ctx, work.Slice) // the runner is about to stop this unit
	}
	due, err := r.Spec.Terms().NextRun(r.State.LastRunAt)
	if err != nil {
		return err
	}
	if left := time.Until(due); left > 0 {
		return wait.Sleep(ctx, min(left, work.Slice))
	}
	defer c.Runner.Nudge()
	j, err := open(ctx, r.Spec)
	if err != nil {
		return c.logRun(ctx, id, r.Spec, bySchedule, func(*store.Run) error { return err })
	}
	lock, err := c.Store.Lock(ctx, definitionsLock(j.lock))
	if err != nil {
		return err
	}
	defer lock.Unlock()
	ctx = lock.Context
	// While this waited, an apply may have edited it, or the node that had this unit may have made the run.
	if now, err := table.ByID(ctx, id); err != nil || now.Revision != r.Revision || !now.State.LastRunAt.Equal(r.State.LastRunAt) {
		return err
	}
	return c.logRun(ctx, id, r.Spec, bySchedule, func(entry *store.Run) (err error) {
		if r.State, err = c.runScheduled(ctx, j, id, r.Spec.Terms(), entry); err != nil {
			return err
		}
		return table.SaveState(ctx, r)
	})
}

func (c *Control) runScheduled(ctx context.Context, j job, id int64, policies api.Policies, entry *store.Run) (state runState, err error) {
	run, err := j.start(ctx, id, bySchedule, nil)
	if err != nil {
		return state, err
	}
	preview, batches, err := run.Preview(ctx, api.Scheduled)
	if err != nil {
		return state, err
	}
	var notes api.Problems
	if set, stop := changeSet(preview, batches), policies.Guard(&preview, api.Scheduled); stop != nil {
		state, notes = stateAfter(set, set.Counts), api.AsError(stop).Problems
		if err := c.Store.SaveLeftovers(ctx, id, set.Untouched); err != nil {
			return state, err
		}
	} else if state, notes, err = c.carryOut(ctx, j, run, id, policies, set); err != nil {
		return state, err
	}
	entry.Counts, entry.Notes = &state.Counts, messages(append(notes, preview.Warnings...))
	state.Error = strings.Join(entry.Notes, "\n")
	return state, nil
}
