package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/views"
)

// loop is the value loop of a task or a view.
type loop struct {
	id        int64
	task      api.Task
	appliedAt series.Time
}

func taskLoop(t storedTask) loop { return loop{t.ID, t.Spec, t.State.AppliedAt} }

func viewLoop(v storedView) loop {
	return loop{v.ID, views.TaskOf(v.Spec, v.State.Window), v.State.AppliedAt}
}

// loops returns them by name, which no task shares with a view.
func (c *Control) loops(ctx context.Context) (map[string]loop, error) {
	tasks, tasksErr := c.tasks.List(ctx)
	all, viewsErr := c.views.List(ctx)
	loops := map[string]loop{}
	for _, t := range tasks {
		loops[t.Spec.Name] = taskLoop(t)
	}
	for _, v := range all {
		loops[v.Spec.Name] = viewLoop(v)
	}
	return loops, cmp.Or(tasksErr, viewsErr)
}

// silence is how long a poll is overdue. The lag that the last poll saw stands still during an outage, and this goes on rising.
func (l loop) silence(state api.TaskState) time.Duration {
	// One that never gets as far as its first poll is overdue too.
	since := cmp.Or(state.PolledAt, timeOrZero(l.appliedAt))
	if !state.Working() || since.IsZero() {
		return 0
	}
	if state.State == api.TaskFailing {
		return time.Since(since)
	}
	// A poll is recorded once it is over, and a little later.
	return max(0, time.Since(since)-2*l.task.PollEvery()-api.Resolutions[0].Step)
}

// taskOrView returns the one that has a name. view is nil for a task.
func (c *Control) taskOrView(ctx context.Context, name string) (task storedTask, view *storedView, err error) {
	if v, err := c.views.Get(ctx, name); !errors.Is(err, store.ErrNotFound) {
		return task, &v, err
	}
	if task, err = c.tasks.Get(ctx, name); errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.NotFound, nil, "the runtime has no task or view named %q", name)
	}
	return task, nil, err
}

// refuseNamesake keeps the names of tasks and views apart, as the same commands take both.
func refuseNamesake[S api.Spec, State any](ctx context.Context, table store.Resources[S, State], name string) error {
	other, err := table.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return api.Errorf(api.Conflict, api.Path{"name"}, "the runtime has a %s named %q, and tagsync repair could not tell the two apart; choose another name", other.Spec.Kind(), name)
}
