package control

import (
	"context"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

type taskState struct {
	// AppliedAt is when the spec was last written. Only a later poll vouches for it.
	AppliedAt series.Time `json:"applied_at,omitzero"`
	// HeldFrom, unless it is zero, switches off the tags that were paired from then on.
	HeldFrom        series.Time `json:"held_from,omitzero"`
	HistorySetAt    series.Time `json:"history_set_at"`
	HistoryEndSetAt series.Time `json:"history_end_set_at,omitzero"`
	// Unpaused is the spec's Paused before an operator paused it, so that resuming leaves no drift.
	Unpaused *bool `json:"unpaused,omitzero"`
}

type storedTask = store.Resource[api.Task, taskState]

// TaskRecord is a stored task.
type TaskRecord = api.Record[api.Task, api.TaskStatus]

// GetTask returns a task.
func (c *Control) GetTask(ctx context.Context, name string) (TaskRecord, error) {
	r, err := get(ctx, c.tasks, name)
	return TaskRecord{Spec: r.Spec, Status: api.TaskStatus{AwaitsApply: r.State.HeldFrom != 0}}, err
}

// taskOf returns the task that feeds a pattern, unless it is the one with the id.
func (c *Control) taskOf(ctx context.Context, pattern string, except int64) (r storedTask, found bool, err error) {
	all, err := c.tasks.List(ctx)
	i := slices.IndexFunc(all, func(t storedTask) bool { return t.ID != except && strings.EqualFold(t.Spec.Pattern, pattern) })
	if i < 0 {
		return r, false, err
	}
	return all[i], true, err
}

// PutTask stores a task and starts it. It needs no endpoint to be reachable.
func (c *Control) PutTask(ctx context.Context, stored string, w api.Write[api.Task]) (TaskRecord, error) {
	record := TaskRecord{Spec: w.Spec}
	if err := w.Spec.Validate().Err(); err != nil {
		return record, err
	}
	defer c.Runner.Sync(ctx)
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return TaskRecord{}, err
	}
	defer unlock()
	pattern, err := get(ctx, c.patterns, w.Spec.Pattern)
	if err != nil {
		return record, api.ReferredTo(api.Invalid, api.Path{"pattern"}, err)
	}
	if err := pattern.Spec.TakesTask(); err != nil {
		return record, err
	}
	if err := refuseNamesake(ctx, c.views, w.Spec.Name); err != nil {
		return record, err
	}
	r, err := claim(ctx, c.tasks, stored, w.Spec)
	if err != nil {
		return record, err
	}
	other, fed, err := c.taskOf(ctx, w.Spec.Pattern, r.ID)
	if err != nil {
		return record, err
	}
	if fed {
		return record, api.SecondTask(other.Spec.Name, w.Spec.Pattern)
	}
	r.State.AppliedAt, r.State.HeldFrom = series.Now(), 0
	if r.Spec.HistoryStart != w.Spec.HistoryStart {
		r.State.HistorySetAt = series.Now()
	}
	if api.Or(r.Spec.HistoryEnd, "") != api.Or(w.Spec.HistoryEnd, "") {
		r.State.HistoryEndSetAt = series.Now()
	}
	if r.Spec = w.Spec; stored == "" && c.Runtime.Embedded {
		record.Warnings.Add(nil, "%s", embeddedWarning(api.KindTask, c.Runtime.Home))
	}
	return record, save(ctx, c, c.tasks, r)
}

// DeleteTask stops a task. What it has copied stays on record with the pairs.
func (c *Control) DeleteTask(ctx context.Context, name string) error {
	return remove(ctx, c, c.tasks, name)
}

// Pause pauses a task or lets it go on, by changing its spec. Terraform shows that as drift.
func (c *Control) Pause(ctx context.Context, request api.PauseRequest) (TaskRecord, error) {
	defer c.Runner.Sync(ctx)
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return TaskRecord{}, err
	}
	defer unlock()
	r, view, err := c.taskOrView(ctx, request.Task)
	if err == nil && view != nil {
		return c.pauseView(ctx, *view, request.Paused)
	}
	if err != nil || api.Or(r.Spec.Paused, false) == request.Paused {
		return TaskRecord{Spec: r.Spec}, err
	}
	if request.Paused {
		r.Spec.Paused, r.State.Unpaused = new(true), r.Spec.Paused
	} else {
		r.Spec.Paused, r.State.AppliedAt = r.State.Unpaused, series.Now()
	}
	return TaskRecord{Spec: r.Spec}, save(ctx, c, c.tasks, r)
}

// Tags returns a page of how a task's tags stand.
func (c *Control) Tags(ctx context.Context, filter api.TagFilter) (api.List[api.TagState], error) {
	if err := filter.Validate().Err(); err != nil {
		return api.List[api.TagState]{}, err
	}
	r, view, err := c.taskOrView(ctx, filter.Task)
	if err != nil {
		return api.List[api.TagState]{}, err
	}
	if view != nil {
		return c.Store.Tags(ctx, viewFeed(*view), filter)
	}
	f, err := c.feed(ctx, r.Spec)
	if err != nil {
		return api.List[api.TagState]{}, err
	}
	reports, err := c.Store.Reports(ctx, api.KindTask, r.ID)
	if f.Shards = len(reports); err != nil {
		return api.List[api.TagState]{}, err
	}
	return c.Store.Tags(ctx, f.Feed, filter)
}
