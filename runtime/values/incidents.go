package values

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// leastExpand is how far before an incident its repair starts on a tag that has never been seen to be late.
const leastExpand = 5 * time.Minute

// docket is a task's open incidents.
type docket []*incident

// incident is a stored incident with what only this run knows of it.
type incident struct {
	store.Incident
	// streams are those that the part still to be queued concerns. Nil means all that fit its Tags.
	streams map[*stream]bool
	fits    func(name string) bool
	// changed says that it must be stored, and raised that it has been widened since a poll began.
	changed, raised bool
	// parked says that it waits only for streams that are switched off, which nothing in this run can change.
	parked bool
	// A copy that waits for that poll has its original, and lasts if its cause has not ended.
	original *incident
	lasts    bool
}

func newIncident(stored store.Incident) *incident {
	i := &incident{Incident: stored, fits: func(string) bool { return true }}
	if len(i.Tags) > 0 {
		i.fits = api.Masks(i.Tags)
	}
	return i
}

func (i *incident) ongoing() bool { return i.End.IsZero() }

// unqueued reports whether some of its range has yet to be added to the streams' doubts.
func (i *incident) unqueued() bool { return i.ongoing() || i.Queued < series.TimeOf(i.End) }

func (i *incident) span() series.Range {
	if i.ongoing() {
		return series.Range{From: series.TimeOf(i.Start), To: series.MaxTime}
	}
	return series.Range{From: series.TimeOf(i.Start), To: series.TimeOf(i.End) + 1}
}

// openDocket loads the open incidents, and records the gap since the last run.
// It needs no endpoint, so that an outage is on record while it lasts.
func openDocket(ctx context.Context, spec api.Task, shift Shift) (d docket, err error) {
	if err := d.refresh(ctx, shift, func(add func()) { add() }); err != nil {
		return nil, err
	}
	if last := shift.Last; last.State.Covered != 0 && !shift.RepairOnly && (last.State.Finished == "" || spec.HistoryEnd == nil) {
		gap := api.Incident{Type: api.Reconnection, Subtype: api.Restart, Start: last.State.Covered.Std()}
		if last.Error != "" {
			gap.Subtype, gap.Note = api.Failure, last.Error
		}
		if i := d.add(gap, nil); i.changed {
			i.changed = false
			if err := shift.Ledger.SaveIncident(ctx, shift.Lease, &i.Incident); err != nil {
				return nil, fmt.Errorf("record the incident: %w", err)
			}
		}
	}
	return d, nil
}

// refresh adds the incidents that others have stored.
func (d *docket) refresh(ctx context.Context, shift Shift, locked func(func())) error {
	stored, err := shift.Ledger.OpenIncidents(ctx, shift.Lease.ID)
	if err != nil {
		return fmt.Errorf("load the incidents: %w", err)
	}
	locked(func() {
		known := make(map[int64]bool, len(*d))
		for _, i := range *d {
			known[i.ID] = true
		}
		for _, i := range stored {
			if !known[i.ID] {
				*d = append(*d, newIncident(i))
			}
		}
	})
	return nil
}

// add opens an incident, or widens an open one of its type that it overlaps. Nil streams means all.
func (d *docket) add(next api.Incident, streams []*stream) *incident {
	fresh := newIncident(store.Incident{Incident: next})
	at := slices.IndexFunc(*d, func(i *incident) bool {
		return i.Type == next.Type && i.Skipped == next.Skipped && i.Unbounded == next.Unbounded && !i.Foreign &&
			i.RepairCompletedAt.IsZero() && slices.Equal(i.Tags, next.Tags) && i.span().Overlaps(fresh.span())
	})
	i, allPending := fresh, false
	if at < 0 {
		*d, i.changed = append(*d, i), true
	} else {
		i = (*d)[at]
		allPending = i.unqueued() && i.streams == nil
		before := i.Incident.Incident
		i.raised = true
		if i.Queued = min(i.Queued, fresh.span().From-1); next.Start.Before(i.Start) {
			i.Start = next.Start
		}
		if fresh.ongoing() || (!i.ongoing() && next.End.After(i.End)) {
			i.End = next.End
		}
		if next.Subtype == api.Failure && i.Subtype == api.Restart {
			i.Subtype, i.Note = next.Subtype, next.Note
		}
		i.changed = i.changed || !before.Start.Equal(i.Start) || !before.End.Equal(i.End) || before.Subtype != i.Subtype
	}
	if streams == nil || allPending {
		i.streams = nil
		return i
	}
	if i.streams == nil {
		i.streams = map[*stream]bool{}
	}
	for _, s := range streams {
		i.streams[s] = true
	}
	return i
}

// raise opens or widens an incident. The caller holds r.mu.
func (r *run) raise(next api.Incident, streams []*stream) {
	r.docket.add(next, streams)
	r.hinted.Raise()
}

// repairing reports whether any incident waits for the task, and not for an operator.
func (d docket) repairing() bool {
	return slices.ContainsFunc(d, func(i *incident) bool { return !i.Skipped && !i.parked })
}

// credit counts what a comparison of span did towards each incident that it serves.
func (d docket) credit(r *run, s *stream, span series.Range, written, deleted, kept int) {
	if written+deleted+kept == 0 {
		return
	}
	for _, i := range d {
		if !i.RepairStartedAt.IsZero() && i.fits(s.SourceName) && r.reach(i, s).Overlaps(span) {
			i.Written, i.Deleted, i.Kept, i.changed = i.Written+int64(written), i.Deleted+int64(deleted), i.Kept+int64(kept), true
		}
	}
}

func (r *run) expandBefore(s *stream) time.Duration {
	return api.Span(r.Spec.ExpandBefore, min(max(leastExpand, s.Lateness+s.Lateness/4), greatestExpand))
}

// widen returns the range that an incident's span calls for on one stream. An operator's is taken as it is.
func (r *run) widen(i *incident, s *stream, span series.Range) series.Range {
	if i.Type == api.Repair {
		if i.Ahead && s.Future {
			span.To = max(span.To, r.forecastEnd(span.To))
		}
		return r.grid.Cover(span.From, span.To-1)
	}
	return r.grid.Cover(span.From.Add(-r.expandBefore(s)), min(span.To, series.MaxTime/2).Add(api.Span(r.Spec.ExpandAfter, time.Minute)))
}

// reach is all that an incident's repair may have to do with on one stream.
func (r *run) reach(i *incident, s *stream) series.Range {
	reach := r.widen(i, s, i.span())
	if i.Unbounded {
		reach.From = series.MinTime
	}
	return reach
}
