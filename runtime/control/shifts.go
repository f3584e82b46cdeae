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
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

func taskUnit(t storedTask) work.Unit { return work.Unit{Kind: api.KindTask, ID: t.ID} }

// version changes with anything that could give a finished task more to do.
func version(t storedTask, p storedPattern) string { return api.Hash(t.Revision, p.ID, p.Revision) }

// duty is what a task's unit has to do.
type duty struct {
	report store.Report
	// A resting task is paused or has finished. It is needed only for an operator's repair.
	resting, needed bool
}

func (c *Control) duty(ctx context.Context, t storedTask, p storedPattern) (d duty, err error) {
	if d.report, err = c.Store.Report(ctx, taskUnit(t)); err != nil {
		return d, err
	}
	d.resting = api.Or(t.Spec.Paused, false) || d.report.State.Finished == version(t, p)
	d.needed, err = c.needed(ctx, t.ID, d.resting)
	return d, err
}

func (c *Control) needed(ctx context.Context, id int64, resting bool) (bool, error) {
	if !resting {
		return true, nil
	}
	open, err := c.Store.OpenIncidents(ctx, id)
	return slices.ContainsFunc(open, func(i store.Incident) bool { return i.Type == api.Repair }), err
}

// runTask runs one shift of a task, with its journal beside it.
func (c *Control) runTask(ctx context.Context, lease store.Lease) error {
	r, err := c.tasks.ByID(ctx, lease.ID)
	if err != nil {
		return err
	}
	var d duty
	f, err := c.feed(ctx, r.Spec)
	if err == nil {
		err = f.pattern.Spec.TakesTask()
	}
	if err == nil {
		d, err = c.duty(ctx, r, f.pattern)
	}
	if err == nil && !d.needed {
		c.Runner.Nudge()
		return transport.Sleep(ctx, time.Second)
	}
	trigger := byTask
	if d.resting {
		trigger = byRepair
	}
	return c.logRun(ctx, r.ID, r.Spec, trigger, func(entry *store.Run) error {
		if err != nil {
			return err
		}
		return c.runShift(ctx, lease, r, f, d, entry)
	})
}

func (c *Control) runShift(ctx context.Context, lease store.Lease, r storedTask, f feed, d duty, entry *store.Run) error {
	task, err := c.engine(ctx, r, f)
	if err != nil {
		return err
	}
	ledger, err := c.Store.OpenLedger(ctx, lease, f.Feed, task.Streams, entry, func(moved api.Moved) { c.moved.add(r.Spec.Name, moved) })
	if err != nil {
		return err
	}
	d.report.State = d.report.State.For(f.Feed)

	j := c.journal(r, f)
	journalCtx, stopJournal := context.WithCancel(ctx)
	var journaling sync.WaitGroup
	if !d.resting {
		journaling.Go(func() { j.keep(journalCtx) })
	}
	err = task.Run(ctx, values.Shift{
		Ledger: ledger, Lease: lease, Last: d.report, Version: version(r, f.pattern), RepairOnly: d.resting,
		Relink: func(ctx context.Context, gone []series.TagID) error { return c.relink(ctx, f, gone) },
	})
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
	lockCtx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	unlock, err := c.pool.lockDefinitions(lockCtx, f.Scope)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	defer c.Runner.Nudge()
	run, err := c.tagRun(ctx, f.link, f.pattern.Spec, f.OwnerID, byTask)
	if err != nil {
		return err
	}
	return run.Relink(ctx, gone)
}
