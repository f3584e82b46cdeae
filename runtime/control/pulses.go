package control

import (
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// KeepHistory records throughput, lag and each endpoint's requests at the end of every step, until ctx ends.
func (c *Control) KeepHistory(ctx context.Context) {
	steps := series.Grid{Step: api.Resolutions[0].Step}
	noted := map[string]transport.Traffic{}
	for wait.Sleep(ctx, time.Until(steps.Next(series.Now()).Std())) == nil {
		if err := c.recordPulse(ctx, steps.Snap(series.Now()), noted); err != nil && ctx.Err() == nil {
			c.Log.Warn("cannot record throughput and lag", "error", err)
		}
	}
}

// recordPulse takes and updates the traffic that is on record, by endpoint.
func (c *Control) recordPulse(ctx context.Context, end series.Time, noted map[string]transport.Traffic) error {
	endpoints, err := c.endpoints.List(ctx)
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		name := series.Fold(e.Spec.Name)
		was, now := noted[name], c.Traffic(name)
		contact := api.Contact{Answered: now.Answered - was.Answered, Throttled: now.Throttled - was.Throttled, Failed: now.Failed - was.Failed}
		if contact == (api.Contact{}) {
			continue
		}
		contact.At = end.Std()
		if err := c.Store.NoteContact(ctx, e.ID, contact); err != nil {
			return err
		}
		noted[name] = now
	}
	loops, err := c.loops(ctx)
	if err != nil || len(loops) == 0 {
		return err
	}
	status, err := c.Glance(ctx)
	if err != nil {
		return err
	}
	gauges := map[int64]store.Gauge{}
	for _, state := range status.Inputs() {
		if l, ok := loops[state.Name]; ok && state.Working() {
			gauges[l.id] = store.Gauge{Lag: state.Lag() + l.silence(state), BackfillPercent: state.BackfillPercent}
		}
	}
	return c.Store.RecordPulse(ctx, end, gauges)
}

// History returns the throughput and lag of a task or a view, or of all.
func (c *Control) History(ctx context.Context, filter api.HistoryFilter) (history api.History, err error) {
	if err := filter.Validate().Err(); err != nil {
		return history, err
	}
	var id int64
	if filter.Task != "" {
		task, view, err := c.taskOrView(ctx, filter.Task)
		if err != nil {
			return history, err
		}
		if id = task.ID; view != nil {
			id = view.ID
		}
	}
	now := series.Now()
	if i := slices.IndexFunc(api.Resolutions, func(r api.Resolution) bool { return r.Name == filter.Span }); i >= 0 {
		return c.Store.History(ctx, id, api.Resolutions[i], now)
	}
	// A runtime that has just started would show a sliver in a day's plot.
	for _, r := range slices.Backward(api.Resolutions[:len(api.Resolutions)-1]) {
		if len(history.Pulses) > 0 && history.End.Sub(history.Pulses[0].At) > r.Span {
			break
		}
		if history, err = c.Store.History(ctx, id, r, now); err != nil {
			break
		}
	}
	return history, err
}
