package control

import (
	"cmp"
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Overview is Glance with the endpoints' last requests and the overdue polls. It reads only the store.
func (c *Control) Overview(ctx context.Context) (o api.Overview, err error) {
	if o.Status, err = c.Glance(ctx); err != nil {
		return o, err
	}
	loops, err := c.loops(ctx)
	if err != nil {
		return o, err
	}
	o.Silences = map[string]time.Duration{}
	for _, state := range o.Inputs() {
		o.Silences[state.Name] = loops[state.Name].silence(state)
	}
	o.Contacts, err = c.Store.Contacts(ctx)
	return o, err
}

// TaskDetail returns how a task or a view stands, at a cost that does not grow with its tags. It has up to so many troubles of each sort.
func (c *Control) TaskDetail(ctx context.Context, name string, troubles int) (d api.TaskDetail, err error) {
	summarize := func(ctx context.Context, f store.Feed) (store.Summary, []api.Trouble, error) {
		summary, err := c.Store.LastSummary(ctx, f)
		stopped, stoppedErr := c.Store.Troubles(ctx, f, store.Summary{Progress: api.Progress{Stopped: summary.Stopped}}, troubles)
		rejected, rejectedErr := c.Store.Troubles(ctx, f, store.Summary{Progress: api.Progress{Rejected: summary.Rejected}}, troubles)
		return summary, append(stopped, rejected...), cmp.Or(err, stoppedErr, rejectedErr)
	}
	task, view, err := c.taskOrView(ctx, name)
	if err != nil {
		return d, err
	}
	var l loop
	if view != nil {
		state, err := c.viewState(ctx, *view, summarize)
		if err == nil {
			state, err = withWaiting(ctx, c, state, func(s *api.Status) *[]api.ViewState { return &s.Views })
		}
		if err != nil {
			return d, err
		}
		l, d = viewLoop(*view), api.TaskDetail{TaskState: state.Inputs, View: &state, Source: view.Spec.Source, Destination: view.Spec.Destination}
		d.Target = api.Or(cmp.Or(view.Spec.Table, view.Spec.Topic), "")
		l.task.Description = view.Spec.Description
	} else {
		if d.TaskState, err = c.singleTaskState(ctx, task, summarize); err != nil {
			return d, err
		}
		pattern, _ := c.patterns.Get(ctx, task.Spec.Pattern) // the task's state tells of one that is gone
		l, d.Source, d.Destination = taskLoop(task), pattern.Spec.Source, pattern.Spec.Destination
	}
	if d.Spec, d.Silence = l.task, l.silence(d.TaskState); d.State == api.TaskBackfilling {
		d.TimeLeft, err = c.timeLeft(ctx, l.id, d.BackfillPercent)
	}
	return d, err
}

// timeLeft goes by the shortest span in which the backfill has visibly moved, since percent has only one decimal.
func (c *Control) timeLeft(ctx context.Context, id int64, percent float64) (time.Duration, error) {
	const visibly = 0.25
	for _, r := range api.Resolutions {
		history, err := c.Store.History(ctx, id, r, series.Now())
		if left := history.TimeLeft(time.Now(), percent, visibly); left > 0 || err != nil {
			return left, err
		}
	}
	return 0, nil
}

// OwnerDetail returns how a pattern or an asset sync stood after its last run.
func (c *Control) OwnerDetail(ctx context.Context, kind api.Kind, name string) (api.OwnerDetail, error) {
	if kind == api.KindAssetSync {
		s, d, err := ownerDetail(ctx, c, c.assetSyncs, name, func(s *api.Status) *[]api.PatternState { return &s.AssetSyncs })
		d.Description, d.Source, d.Destination, d.SourcePath, d.DestinationPath = api.Or(s.Description, ""), s.Source, s.Destination, s.SourcePath, s.DestinationPath
		return d, err
	}
	p, d, err := ownerDetail(ctx, c, c.patterns, name, func(s *api.Status) *[]api.PatternState { return &s.Patterns })
	if err != nil {
		return d, err
	}
	task, _, err := c.taskOf(ctx, name, 0)
	d.Description, d.Source, d.Destination, d.Task = api.Or(p.Description, ""), p.Source, p.Destination, task.Spec.Name
	return d, err
}

func ownerDetail[S governed](ctx context.Context, c *Control, table store.Resources[S, runState], name string, list func(*api.Status) *[]api.PatternState) (S, api.OwnerDetail, error) {
	r, err := get(ctx, table, name)
	if err != nil {
		return r.Spec, api.OwnerDetail{}, err
	}
	state, err := stateOf(ctx, table.Store, r)
	if err == nil {
		state, err = withWaiting(ctx, c, state, list)
	}
	return r.Spec, api.OwnerDetail{PatternState: state, QueryCounts: r.State.QueryCounts, Policies: r.Spec.Terms()}, err
}
