package control

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// version changes with anything that could give a finished task more to do.
func version(t storedTask, p storedPattern) string { return api.Hash(t.Revision, p.ID, p.Revision) }

// duty is what a task's unit has to do.
type duty struct {
	report store.Report
	// A resting task is paused or has finished. It is needed only for an operator's repair.
	resting, needed bool
}

// taskDuty takes the shard's report, and the incidents that it has yet to repair.
func taskDuty(t storedTask, p storedPattern, report store.Report, open []store.Incident) duty {
	// An incident can come from another shard after this one has finished.
	finished := report.State.Finished == version(t, p) && !slices.ContainsFunc(open, func(i store.Incident) bool {
		return i.Type != api.Repair && !i.Skipped && i.Queued < series.TimeOf(i.End)
	})
	resting := api.Or(t.Spec.Paused, false) || finished
	return duty{report, resting, !resting || slices.ContainsFunc(open, isRepair)}
}

func isRepair(i store.Incident) bool { return i.Type == api.Repair }

// duty is for a unit whose task is split as the unit says. For another, pass the report of the whole task, and no shards.
func (c *Control) duty(ctx context.Context, t storedTask, p storedPattern, unit work.Unit, report store.Report) (duty, error) {
	if d := taskDuty(t, p, report, nil); !d.resting {
		return d, nil
	}
	open, err := c.Store.ShardIncidents(ctx, unit)
	return taskDuty(t, p, report, open), err
}

func (c *Control) needed(ctx context.Context, id int64, resting bool) (bool, error) {
	if !resting {
		return true, nil
	}
	open, err := c.Store.OpenIncidents(ctx, id)
	return slices.ContainsFunc(open, isRepair), err
}

// shardSpec gives a shard its part of the budgets that hold for the task as a whole.
func shardSpec(spec api.Task, unit work.Unit) api.Task {
	if n := unit.Shards; n > 1 {
		spec.VerifyValuesPerSecond = new((spec.VerifyBudget() + n - 1) / n)
		spec.MaxDeletes = new((spec.DeleteBudget() + n - 1 - unit.Shard) / n)
	}
	return spec
}

// runTask runs one shift of a task, with its journal beside it.
func (c *Control) runTask(ctx context.Context, lease store.Lease) error {
	r, err := c.tasks.ByID(ctx, lease.ID)
	if err != nil {
		return err
	}
	report, err := c.Store.Report(ctx, lease.Unit)
	if err != nil {
		return err
	}
	var d duty
	f, err := c.feed(ctx, r.Spec)
	if err == nil {
		err = f.pattern.Spec.TakesTask()
	}
	if err == nil {
		d, err = c.duty(ctx, r, f.pattern, lease.Unit, report)
	}
	if err == nil && !d.needed {
		c.Runner.Nudge()
		return wait.Sleep(ctx, time.Second)
	}
	trigger := byTask
	if d.resting {
		trigger = byRepair
	}
	return c.logShardRun(ctx, lease.Unit, r.Spec, trigger, func(entry *store.Run) error {
		if err != nil {
			return err
		}
		return c.runShift(ctx, lease, r, f, d, entry)
	})
}

func (c *Control) runShift(ctx context.Context, lease store.Lease, r storedTask, f feed, d duty, entry *store.Run) error {
	if err := c.evictLost(ctx, f.destination); err != nil {
		return err
	}
	f.Shards, r.Spec = lease.Shards, shardSpec(r.Spec, lease.Unit)
	streams, err := c.Store.ShardStreams(ctx, f.Feed, lease.Shard)
	if err != nil {
		return err
	}
	task, err := c.taskEngine(ctx, r, f, streams)
	if err != nil {
		return err
	}
	ledger, err := c.Store.OpenLedger(ctx, lease, f.Feed, task.Streams, entry, func(moved api.Moved) { c.moved.add(r.Spec.Name, moved) })
	if err != nil {
		return err
	}
	d.report.State = d.report.State.For(f.Feed)

	j := c.journal(r, f, lease, d.report.Remarks)
	journalCtx, stopJournal := context.WithCancel(ctx)
	var journaling sync.WaitGroup
	if !d.resting {
		journaling.Go(func() { j.keep(journalCtx) })
	}
	shift := values.Shift{
		Ledger: ledger, Lease: lease, Last: d.report, Version: version(r, f.pattern), RepairOnly: d.resting,
		Wake:   c.wakes.of(lease.Unit),
		Relink: func(ctx context.Context, gone []series.TagID) error { return c.relink(ctx, f, gone) },
	}
	if c.Cluster != nil {
		late := &lateWrites{Ledger: ledger}
		shift.Ledger, shift.Wrote = late, late.note
		defer c.ownUp(ctx, lease, late.incidents)
	}
	err = task.Run(ctx, shift)
	stopJournal()
	journaling.Wait()
	if ctx.Err() == nil {
		j.conclude(ctx, err)
	}
	return err
}

// relink pairs tags with destination tags that were made again, and restarts the task if it did.
func (c *Control) relink(ctx context.Context, f feed, gone []series.TagID) error {
	// Values must not wait for a long apply. The task asks again.
	lock, err := c.Store.LockWithin(ctx, definitionsLock(f.Scope), 100*time.Millisecond)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	defer c.Runner.Nudge()
	run, err := c.tagRun(ctx, f.link, f.pattern.Spec, f.OwnerID, byTask)
	if err != nil {
		return err
	}
	return run.Relink(lock.Context, gone)
}
