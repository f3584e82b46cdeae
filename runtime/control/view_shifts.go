package control

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/views"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

func viewUnit(r storedView) work.Unit { return work.Unit{Kind: api.KindView, ID: r.ID} }

func viewFeed(r storedView) store.Feed { return views.FeedOf(r.ID, r.Spec, r.State.Window) }

// viewDuty is what a view's unit has to do.
type viewDuty struct {
	duty
	view store.ViewReport
	// applied changes with each edit of the view, and of the settings of its endpoints.
	applied string
}

func (c *Control) viewDuty(ctx context.Context, r storedView) (d viewDuty, err error) {
	inputs := []any{r.State.AppliedAt}
	for _, name := range []string{r.Spec.Source, r.Spec.Destination} {
		e, err := c.endpoints.Get(ctx, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return d, err
		}
		inputs = append(inputs, e.Spec.Fingerprint())
	}
	d.applied = api.Hash(inputs...)
	if d.view, err = c.Store.ViewReport(ctx, r.ID); err != nil {
		return d, err
	}
	if d.report, err = c.Store.Report(ctx, viewUnit(r)); err != nil {
		return d, err
	}
	d.resting = api.Or(r.Spec.Paused, false) || d.view.Finished == d.applied
	d.needed, err = c.needed(ctx, r.ID, d.resting)
	return d, err
}

// viewAssignments takes each endpoint's id and revision by its folded name. A view's own revision is left out: its run raises that.
func (c *Control) viewAssignments(ctx context.Context, revisions map[string][2]int64, endpoints endpointsByName) (assignments []work.Assignment, err error) {
	all, err := c.views.List(ctx)
	for _, r := range all {
		d, err := c.viewDuty(ctx, r)
		if err != nil {
			return nil, err
		}
		if d.needed {
			version := api.Hash(r.Spec, r.State, revisions[series.Fold(r.Spec.Source)], revisions[series.Fold(r.Spec.Destination)])
			assignments = append(assignments, work.Assignment{Unit: viewUnit(r), Version: version, Need: endpoints.need(r.Spec.Source, r.Spec.Destination), Weight: leastWeight})
		}
	}
	return assignments, err
}

// runView runs one shift of a view.
func (c *Control) runView(ctx context.Context, lease store.Lease) error {
	r, err := c.views.ByID(ctx, lease.ID)
	if err != nil {
		return err
	}
	d, err := c.viewDuty(ctx, r)
	if err != nil {
		return err
	}
	if !d.needed {
		c.Runner.Nudge()
		return wait.Sleep(ctx, time.Second)
	}
	if c.Cluster != nil {
		defer c.ownUp(ctx, lease, c.lateRows(r))
	}
	trigger := byView
	if d.resting {
		trigger = byRepair
	}
	return c.logRun(ctx, r.ID, r.Spec, trigger, func(entry *store.Run) error {
		engine, err := c.viewEngine(ctx, r, nil)
		if err == nil {
			err = c.evictLost(ctx, engine.Outlet)
		}
		if err != nil {
			return err
		}
		if engine.Layout, err = views.NewLayout(r.Spec, r.State.Natures); err != nil {
			return err
		}
		return engine.Run(ctx, views.Shift{Lease: lease, Applied: d.applied, Last: d.report, Entry: entry, RepairOnly: d.resting})
	})
}
