package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

type taskState struct {
	HistorySetAt series.Time `json:"history_set_at"`
}

type storedTask = store.Resource[api.Task, taskState]

// TaskRecord is a stored task.
type TaskRecord = api.Record[api.Task, api.TaskStatus]

// GetTask returns a task.
func (c *Control) GetTask(ctx context.Context, name string) (TaskRecord, error) {
	r, err := get(ctx, c.tasks, name)
	return TaskRecord{Spec: r.Spec}, err
}

// PutTask stores a task and starts it. It needs no endpoint to be reachable.
func (c *Control) PutTask(ctx context.Context, stored string, w api.Write[api.Task]) (TaskRecord, error) {
	record := TaskRecord{Spec: w.Spec}
	if err := w.Spec.Validate().Err(); err != nil {
		return record, err
	}
	defer c.Runner.Sync(ctx)
	c.naming.Lock()
	defer c.naming.Unlock()
	if _, err := get(ctx, c.patterns, w.Spec.Pattern); err != nil {
		return record, referredTo(api.Invalid, api.Path{"pattern"}, err)
	}
	r, err := claim(ctx, c.tasks, stored, w.Spec)
	if err != nil {
		return record, err
	}
	all, err := c.tasks.List(ctx)
	if err != nil {
		return record, err
	}
	if i := slices.IndexFunc(all, func(t storedTask) bool { return t.ID != r.ID && strings.EqualFold(t.Spec.Pattern, w.Spec.Pattern) }); i >= 0 {
		return record, api.Errorf(api.Conflict, api.Path{"pattern"},
			"the task %q already feeds the pattern %q, and a tag has one writer; remove that task first, or edit it instead", all[i].Spec.Name, w.Spec.Pattern)
	}
	if r.Spec.HistoryStart != w.Spec.HistoryStart {
		r.State.HistorySetAt = series.Now()
	}
	if r.Spec = w.Spec; stored == "" && c.Runtime.Embedded {
		record.Warnings.Add(nil, "This task runs in the embedded runtime, which lasts until this machine restarts. The next Terraform command then starts it again, "+
			"and it copies what it missed. For production, run `tagsync serve --home %s` under a service manager such as systemd, after `tagsync stop`. `tagsync status` shows progress.", c.Runtime.Home)
	}
	return record, save(ctx, c, c.tasks, r)
}

// DeleteTask stops a task. What it has copied stays on record with the pairs.
func (c *Control) DeleteTask(ctx context.Context, name string) error {
	return remove(ctx, c, c.tasks, name)
}

// feed is what a task works on.
type feed struct {
	link
	patternID int64
}

func (c *Control) feed(ctx context.Context, t api.Task) (feed, error) {
	pattern, err := get(ctx, c.patterns, t.Pattern)
	if err != nil {
		return feed{}, err
	}
	l, err := c.link(ctx, pattern.Spec, nil)
	return feed{l, pattern.ID}, err
}

func (c *Control) runTask(ctx context.Context, lease store.Lease) error {
	r, err := c.tasks.ByID(ctx, lease.ID)
	if err != nil {
		return err
	}
	f, err := c.feed(ctx, r.Spec)
	if err != nil {
		return err
	}
	streams, err := c.Store.Streams(ctx, f.patternID, f.destination.Scope())
	if err != nil {
		return err
	}
	last, err := c.Store.Report(ctx, lease.Unit)
	if err != nil {
		return err
	}
	shift := values.Shift{Recorder: c.Store, Lease: lease, End: time.Now().Add(work.Slice)}
	// One slice carries on the last one's rhythm. Anything else, such as a restart or an edit, polls at once.
	if polled := last.PolledAt.Std(); c.carriesOn(lease.Unit) && polled.Before(time.Now()) {
		shift.FirstPoll = polled.Add(r.Spec.PollEvery())
	}
	task := values.Task{
		Spec: r.Spec, HistorySetAt: r.State.HistorySetAt,
		Source: f.source, Sink: f.destination, Streams: streams, Route: c.pool.route(f.link),
	}
	return task.Run(ctx, shift)
}

// Verify compares all that a task has copied with its source.
func (c *Control) Verify(ctx context.Context, request api.VerifyRequest) (api.Verification, error) {
	r, err := get(ctx, c.tasks, request.Task)
	if err != nil {
		return api.Verification{}, err
	}
	f, err := c.feed(ctx, r.Spec)
	if err != nil {
		return api.Verification{}, err
	}
	streams, err := c.Store.Streams(ctx, f.patternID, f.destination.Scope())
	if err != nil {
		return api.Verification{}, err
	}
	result, err := values.Verify(ctx, f.source, f.destination, streams)
	if err != nil {
		return result, api.Errorf(api.EndpointFailed, nil, "verify %q: %v", request.Task, err)
	}
	return result, nil
}
