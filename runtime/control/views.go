package control

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/views"
)

type viewState struct {
	// AppliedAt is when the spec was last written, other than by a pause.
	AppliedAt series.Time `json:"applied_at"`
	// Window is history_start and history_end as they were meant when they were applied.
	Window  series.Range  `json:"window"`
	Natures views.Natures `json:"natures,omitempty"`
	// Unpaused is as a task's.
	Unpaused *bool `json:"unpaused,omitzero"`
}

type storedView = store.Resource[api.View, viewState]

// ViewRecord is a stored view.
type ViewRecord = api.Record[api.View, api.ViewStatus]

func viewRecord(r storedView) (ViewRecord, error) {
	layout, err := views.NewLayout(r.Spec, r.State.Natures)
	return ViewRecord{Spec: r.Spec, Status: layout.Status()}, err
}

// GetView returns a view.
func (c *Control) GetView(ctx context.Context, name string) (ViewRecord, error) {
	r, err := get(ctx, c.views, name)
	if err != nil {
		return ViewRecord{}, err
	}
	return viewRecord(r)
}

// DeleteView stops a view, and frees its copy of the values. What it has published stays.
func (c *Control) DeleteView(ctx context.Context, name string) error {
	// A new view of the same name takes the same id, and must not start meanwhile.
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	id, err := c.views.OwnerID(ctx, name)
	if err == nil {
		err = remove(ctx, c, c.views, name)
	}
	if err != nil {
		return err
	}
	return c.Store.ForgetView(context.WithoutCancel(ctx), id)
}

func sameTable(a, b api.View) bool {
	return a.Table != nil && *a.Table == api.Or(b.Table, "") && strings.EqualFold(a.Destination, b.Destination)
}

// edited returns a view with another valid spec, unless its table would then hold rows of two meanings.
func edited(r storedView, spec api.View) (storedView, error) {
	was, window := r.Spec, &r.State.Window
	switch {
	case !sameTable(was, spec):
		r.State.Natures = nil
	case was.Form != spec.Form:
		return r, newTableNeeded("kind", *spec.Table)
	case api.Span(was.Interval, 0) != api.Span(spec.Interval, 0):
		return r, newTableNeeded("interval", *spec.Table)
	case api.Or(was.TimeZone, "UTC") != api.Or(spec.TimeZone, "UTC"):
		return r, newTableNeeded("time_zone", *spec.Table)
	}
	given, err := values.Resolve(api.Selection{Start: api.Or(spec.HistoryStart, "*"), End: spec.End()}, 0)
	if was.Name == "" || api.Or(was.HistoryStart, "*") != api.Or(spec.HistoryStart, "*") || (was.Rolling != nil && spec.Rolling == nil) {
		window.From = given.From
	}
	if spec.End() == "" {
		window.To = series.MaxTime
	} else if was.End() != spec.End() {
		window.To = given.To + 1
	}
	r.Spec, r.State.AppliedAt = spec, series.Now()
	return r, err
}

func newTableNeeded(attribute, table string) error {
	return api.Errorf(api.Invalid, api.Path{attribute}, "another %s would mix rows of two meanings in the table %q; set another table too, which leaves this one as it is", attribute, table)
}

// viewEngine opens a view's endpoints, preferring planned settings to stored ones. It makes no request, and leaves Layout unset.
func (c *Control) viewEngine(ctx context.Context, r storedView, planned []api.EndpointCheck) (*views.View, error) {
	from, source, err := c.source(ctx, r.Spec.Source, planned)
	if err != nil {
		return nil, err
	}
	to, destination, err := c.side(ctx, "destination", r.Spec.Destination, planned)
	if err != nil {
		return nil, err
	}
	return &views.View{
		ID: r.ID, Spec: r.Spec, Window: r.State.Window,
		Source: source, Outlet: destination.Outlet, Store: c.Store,
		Route: func(sink connector.Sink) *values.Route { return c.pool.routeTo(from.Name, "", source, sink) },
	}, views.CheckOutlet(r.Spec, to, destination.Outlet)
}

// previewView returns what a view would publish.
func (c *Control) previewView(ctx context.Context, request api.ViewRequest) (p api.ViewPreview, err error) {
	if err := request.View.Validate().Err(); err != nil {
		return p, err
	}
	r, err := c.views.Get(ctx, request.Stored)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return p, err
	}
	if r, err = edited(r, request.View); err != nil {
		return p, err
	}
	engine, err := c.viewEngine(ctx, r, request.Endpoints)
	if err != nil {
		return p, err
	}
	if p, err = engine.Preview(ctx, r.State.Natures); err != nil {
		return p, err
	}
	// The same apply may destroy the other one.
	if err = c.rivalOf(ctx, engine); api.Is(err, api.Conflict) {
		p.Warnings, err = append(p.Warnings, api.AsError(err).Problems...), nil
	}
	return p, err
}

// rivalOf refuses a view whose name a task has, or whose table another view writes.
func (c *Control) rivalOf(ctx context.Context, v *views.View) error {
	if err := refuseNamesake(ctx, c.tasks, v.Spec.Name); err != nil || v.Spec.Table == nil {
		return err
	}
	all, err := c.views.List(ctx)
	for _, other := range all {
		if other.ID == v.ID || api.Or(other.Spec.Table, "") != *v.Spec.Table {
			continue
		}
		if engine, err := c.viewEngine(ctx, other, nil); err == nil && engine.Outlet.Scope() == v.Outlet.Scope() {
			return api.Errorf(api.Conflict, api.Path{"table"}, "the view %q already publishes to the table %q, and a table has one writer; choose another, or destroy that view first", other.Spec.Name, *v.Spec.Table)
		}
	}
	return err
}

// putView stores a view and starts it. It reads the source only to learn the types of new columns.
func (c *Control) putView(ctx context.Context, stored string, w api.Write[api.View]) (record ViewRecord, err error) {
	if err := w.Spec.Validate().Err(); err != nil {
		return record, err
	}
	natures, err := c.naturesFor(ctx, stored, w.Spec)
	if err != nil {
		return record, err
	}
	defer c.Runner.Sync(ctx)
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return record, err
	}
	defer unlock()
	r, err := claim(ctx, c.views, stored, w.Spec)
	if err != nil {
		return record, err
	}
	if r, err = edited(r, w.Spec); err != nil {
		return record, err
	}
	r.State.Natures = natures
	engine, err := c.viewEngine(ctx, r, nil)
	if err == nil {
		err = c.rivalOf(ctx, engine)
	}
	if err == nil {
		record, err = viewRecord(r)
	}
	if err != nil {
		return record, err
	}
	if stored == "" && c.Runtime.Embedded {
		record.Warnings.Add(nil, "%s", embeddedWarning(api.KindView, c.Runtime.Home))
	}
	return record, save(ctx, c, c.views, r)
}

func (c *Control) naturesFor(ctx context.Context, stored string, spec api.View) (views.Natures, error) {
	r, err := c.views.Get(ctx, stored)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if r, err = edited(r, spec); err != nil || r.State.Natures.Cover(spec) {
		return r.State.Natures, err
	}
	_, source, err := c.source(ctx, spec.Source, nil)
	if err != nil {
		return nil, err
	}
	return (&views.View{Spec: spec, Window: r.State.Window, Source: source}).Discover(ctx, r.State.Natures)
}

// pauseView is Pause for a view. The caller holds the naming lock.
func (c *Control) pauseView(ctx context.Context, r storedView, paused bool) (TaskRecord, error) {
	record := TaskRecord{Spec: api.Task{Name: r.Spec.Name, Paused: &paused}}
	switch {
	case api.Or(r.Spec.Paused, false) == paused:
		return record, nil
	case paused:
		r.Spec.Paused, r.State.Unpaused = new(true), r.Spec.Paused
	default:
		r.Spec.Paused = r.State.Unpaused
	}
	return record, save(ctx, c, c.views, r)
}

// viewState reports on a view from the store alone.
func (c *Control) viewState(ctx context.Context, r storedView, summarize summarizer) (api.ViewState, error) {
	state := api.ViewState{Name: r.Spec.Name, Kind: r.Spec.Form}
	d, err := c.viewDuty(ctx, r)
	if err != nil {
		return state, err
	}
	in := &state.Inputs
	in.Name, in.Error, in.PolledAt = r.Spec.Name, d.report.Error, timeOrZero(d.report.PolledAt)
	if err := c.describeInputs(ctx, in, r.ID, views.TaskOf(r.Spec, r.State.Window), viewFeed(r), d.report, summarize); err != nil {
		return state, err
	}
	state.Published, state.MatchedAt = d.view.Published, timeOrZero(d.view.MatchedAt)
	in.Notices = append(in.Notices, d.view.Warnings...)
	if d.view.Stale != "" {
		in.Notices = append(in.Notices, "The matches of "+state.MatchedAt.Format(time.RFC3339)+" are kept, since they cannot be looked for again: "+d.view.Stale)
	}
	switch {
	case api.Or(r.Spec.Paused, false):
		state.State, in.Error, in.Feed = api.TaskPaused, "", ""
	case d.resting:
		state.State = api.TaskFinished
	case in.Error != "":
		state.State, in.Feed = api.TaskFailing, ""
	case d.view.Applied != d.applied || in.Waiting > 0 || in.PolledAt.Before(r.State.AppliedAt.Std()):
		state.State = api.TaskStarting
	case in.Owing > 0 || state.Behind > 0:
		state.State = api.TaskBackfilling
	default:
		state.State = api.TaskFollowing
	}
	in.State = state.State
	return state, nil
}
