package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// Assignments implements work.Worker. A version covers all that its unit loads.
func (c *Control) Assignments(ctx context.Context) ([]work.Assignment, error) {
	endpoints, endpointsErr := c.endpoints.List(ctx)
	patterns, patternsErr := c.patterns.List(ctx)
	tasks, tasksErr := c.tasks.List(ctx)
	syncs, syncsErr := c.assetSyncs.List(ctx)
	if err := errors.Join(endpointsErr, patternsErr, tasksErr, syncsErr); err != nil {
		return nil, err
	}
	revisions := map[string][2]int64{}
	for _, e := range endpoints {
		revisions[series.Fold(e.Spec.Name)] = [2]int64{e.ID, e.Revision}
	}
	assignments, err := c.viewAssignments(ctx, revisions)
	if err != nil {
		return nil, err
	}
	inputs := map[string]string{}
	byName := map[string]storedPattern{}
	for _, p := range patterns {
		sides := api.Hash(revisions[series.Fold(p.Spec.Source)], revisions[series.Fold(p.Spec.Destination)])
		inputs[series.Fold(p.Spec.Name)], byName[series.Fold(p.Spec.Name)] = api.Hash(p.ID, p.Revision, sides), p
		// Not the revision: a scheduled run raises that, and would stop itself.
		if p.Spec.Schedule != nil {
			assignments = append(assignments, work.Assignment{Unit: work.Unit{Kind: api.KindPattern, ID: p.ID}, Version: api.Hash(p.Spec, sides)})
		}
	}
	for _, s := range syncs {
		if s.Spec.Schedule != nil {
			version := api.Hash(s.Spec, revisions[series.Fold(s.Spec.Source)], revisions[series.Fold(s.Spec.Destination)])
			assignments = append(assignments, work.Assignment{Unit: work.Unit{Kind: api.KindAssetSync, ID: s.ID}, Version: version})
		}
	}
	for _, t := range tasks {
		pattern := series.Fold(t.Spec.Pattern)
		d, err := c.duty(ctx, t, byName[pattern])
		if err != nil {
			return nil, err
		}
		if d.needed {
			assignments = append(assignments, work.Assignment{Unit: taskUnit(t), Version: api.Hash(t.Revision, inputs[pattern])})
		}
	}
	return assignments, nil
}

// Run implements work.Worker. It records a failure for status to show.
func (c *Control) Run(ctx context.Context, unit work.Unit) error {
	lease, err := c.Store.StartUnit(ctx, unit)
	if err != nil {
		return fmt.Errorf("start the %s: %w", unit.Kind, err)
	}
	switch unit.Kind {
	case api.KindView:
		if err = c.noteInterruption(ctx, lease, ""); err == nil {
			err = c.runView(ctx, lease)
		}
	case api.KindTask:
		if err = c.noteInterruption(ctx, lease, ""); err == nil {
			err = c.runTask(ctx, lease)
		}
	case api.KindAssetSync:
		err = runSchedule(ctx, c, c.assetSyncs, c.assetJob, unit.ID)
	default:
		err = runSchedule(ctx, c, c.patterns, c.patternJob, unit.ID)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	text := ""
	if err != nil {
		text = err.Error()
		err = errors.Join(err, c.noteInterruption(ctx, lease, text))
	}
	return errors.Join(err, c.Store.ReportError(ctx, lease, text))
}
