package values

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// awaitingRepair returns copies of the incidents whose cause has ended, and whose repair starts after the next poll.
// The copies hold still while the feed widens the originals.
func (r *run) awaitingRepair() (waiting []*incident) {
	r.mu.Lock()
	defer r.mu.Unlock()
	feedDown := slices.ContainsFunc(r.feed.channels, (*channel).down)
	present := r.clock.now()
	for _, i := range r.docket {
		// Somebody else's event may end in the future, and is repaired piece by piece until then.
		ahead := i.Foreign && present < min(series.TimeOf(i.End), r.ceiling)
		lasts := ahead || (i.ongoing() && feedDown)
		switch {
		case i.Skipped || !i.unqueued() || i.ID == 0 || (r.RepairOnly && i.Type != api.Repair):
		case lasts && !r.clock.when(max(i.Queued, i.span().From)).Before(time.Now().Add(-lastingOutage)):
		default:
			now := *i
			if now.original = i; i.ongoing() || ahead {
				now.End, now.lasts = present.Std(), lasts
			}
			// What the feed adds from here on starts a set of its own.
			if i.streams != nil && !now.lasts {
				i.streams = map[*stream]bool{}
			}
			if i.Type == api.Repair && len(i.Tags) > 0 {
				now.streams = r.fewThatFit(i)
			}
			i.raised = false
			waiting = append(waiting, &now)
		}
	}
	return waiting
}

// fewThatFit returns the streams that fit an incident's tags, so that only they are polled before
// its repair, or nil if they are more than one request's worth. The caller holds r.mu.
func (r *run) fewThatFit(i *incident) map[*stream]bool {
	few, most := map[*stream]bool{}, r.Source.Capacity().Points
	for _, s := range r.streams {
		if i.fits(s.SourceName) {
			if few[s] = true; len(few) > most {
				return nil
			}
		}
	}
	return few
}

// lastingOutage is how often the range of an incident that lasts is repaired meanwhile.
const lastingOutage = 5 * time.Minute

// queueRepairs adds the incidents' ranges to their streams' doubts. All later values are for the live read.
func (r *run) queueRepairs(waiting []*incident) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range waiting {
		span := w.span()
		if w.Queued != 0 {
			span.From = max(span.From, w.Queued)
		}
		earliest := series.TimeOf(w.End)
		// A stream that is switched off keeps the doubt until it is on again. An operator is told that it is left out.
		for _, s := range r.streamsAndOff(w.Type != api.Repair) {
			if (w.streams == nil || w.streams[s]) && w.fits(s.SourceName) {
				if r.doubt(w, s, r.widen(w, s, span)); s.HistoryStart != "" {
					earliest = min(earliest, s.copiedFrom())
				}
			}
		}
		i := w.original
		if i.Copied {
			i.Start = earliest.Std()
		}
		if !i.raised {
			if i.Queued = series.TimeOf(w.End); !w.lasts {
				i.End = w.End
			}
		}
		if i.changed = true; i.RepairStartedAt.IsZero() {
			i.RepairStartedAt = time.Now().UTC()
		}
		if i.Type == api.Repair {
			r.renewDeletes()
		}
	}
}

// streamsAndOff returns the streams, with those that are switched off if off is set.
func (r *run) streamsAndOff(off bool) []*stream {
	if !off || len(r.off) == 0 {
		return r.streams
	}
	return slices.Concat(r.streams, r.off)
}

func (r *run) doubt(i *incident, s *stream, span series.Range) {
	parts := s.copied(r.grid, span)
	if i.Foreign && s.HistoryStart == "" {
		// A takeover would leave the range out, so it is kept until the stream joins.
		parts = parts.Add(span)
	} else if (i.Type == api.Repair || i.Foreign) && s.HistoryStart != "" {
		// An operator's own range may reach before history_start or a takeover, and into what was skipped.
		// So may an event's, which would otherwise be marked as repaired without having been compared.
		end := s.copiedTo(r.grid)
		if s.Future {
			end = max(end, r.forecastEnd(r.clock.now()))
		}
		if span.To = min(span.To, end); i.Copied {
			parts = series.Ranges{}.Add(span.Clip(series.Range{From: s.copiedFrom(), To: end})).Without(s.Skipped).Without(s.Owed)
		} else {
			parts, s.Skipped = series.Ranges{}.Add(span), s.Skipped.Remove(span)
		}
	}
	r.owe(s, doubtedLane, parts...)
	if i.Unbounded && s.HistoryStart != "" && s.Digging == 0 {
		if len(parts) > 0 {
			s.Digging = parts[0].From
		} else {
			r.dig(s, min(span.From, s.copiedTo(r.grid)))
		}
	}
}

// reviewIncidents takes up new incidents, closes those that are repaired, and stores what has changed.
func (r *run) reviewIncidents(ctx context.Context) error {
	if err := r.docket.refresh(ctx, r.Shift, r.locked); err != nil {
		return err
	}
	var originals []*incident
	var changed []incident
	r.locked(func() {
		for _, i := range r.docket {
			if r.review(i); i.changed {
				originals, changed, i.changed = append(originals, i), append(changed, *i), false
			}
		}
	})
	if changed == nil {
		return nil
	}
	// An incident vouches for its streams' ranges, so those are stored first. A new one must
	// be stored before them, though, or a crash could leave a skipped range unreported.
	for n := range changed {
		if i := &changed[n]; i.ID == 0 {
			if err := r.saveIncident(ctx, originals[n], i); err != nil {
				return err
			}
		}
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	for n := range changed {
		if err := r.saveIncident(ctx, originals[n], &changed[n]); err != nil {
			return err
		}
	}
	r.locked(func() {
		r.docket = slices.DeleteFunc(r.docket, func(i *incident) bool { return !i.RepairCompletedAt.IsZero() })
	})
	return nil
}

func (r *run) saveIncident(ctx context.Context, original, snapshot *incident) error {
	if err := r.Ledger.SaveIncident(ctx, r.Lease, &snapshot.Incident); err != nil {
		return fmt.Errorf("record the incident: %w", err)
	}
	r.locked(func() { original.ID = snapshot.ID })
	return nil
}

// review counts the streams that an incident still waits for, and closes it at none. The caller holds r.mu.
func (r *run) review(i *incident) {
	if !i.Skipped && (i.unqueued() || (r.RepairOnly && i.Type != api.Repair)) {
		return
	}
	// Before the run's first poll, nothing shows how far behind a stream is that was just switched on.
	if i.parked || (i.Foreign && r.report.PolledAt == r.Last.PolledAt) {
		return
	}
	remaining, blocked, off := 0, 0, 0
	// Only its incident tells of a skipped range, and switching a stream on does not copy that.
	// Somebody else's event is not repaired by anybody once it is marked.
	for _, s := range r.streamsAndOff(i.Skipped || i.Foreign) {
		if len(s.Doubted)+len(s.Owed)+len(s.Skipped)+len(s.Exposed) == 0 && s.Error == "" && s.OffSince == 0 || !i.fits(s.SourceName) {
			continue
		}
		if r.outstanding(i, s) {
			if remaining++; s.Error != "" {
				blocked++
			}
			if s.OffSince != 0 {
				off++
			}
		}
	}
	i.parked = i.Foreign && off == remaining
	if remaining != i.Remaining || blocked != i.Blocked {
		i.Remaining, i.Blocked, i.changed = remaining, blocked, true
	}
	if remaining == 0 {
		if i.RepairCompletedAt, i.changed = time.Now().UTC(), true; i.RepairStartedAt.IsZero() {
			i.RepairStartedAt = i.RepairCompletedAt
		}
	}
}

func (r *run) outstanding(i *incident, s *stream) bool {
	reach := r.reach(i, s)
	// Late ranges are the feed's own business, and may never stop coming.
	doubted := s.Doubted
	if l := s.lanes[doubtedLane]; l != nil {
		doubted = l.due
	} else if s.enlisted {
		doubted = nil
	}
	switch {
	case i.Skipped:
		return s.Skipped.Overlaps(i.span()) || doubted.Overlaps(i.span())
	case doubted.Overlaps(reach):
		return true
	case r.RepairOnly:
		// No run may follow this one to look for what a stray has doubled.
		return s.Exposed.Overlaps(reach)
	default:
		// A stream that is stopped or held back has not caught up with the range, let alone compared it.
		// An operator's repair is only of what has started.
		halted := s.live.err != nil && s.HistoryStart != ""
		if i.Type != api.Repair {
			halted = s.live.err != nil || r.awaitsHistory(s) || (s.OffSince != 0 && s.OffSince < reach.To)
		}
		return (halted && s.copiedTo(r.grid) < reach.To) || s.Owed.Overlaps(reach.Clip(series.Range{From: s.Joined, To: series.MaxTime}))
	}
}

// repairOnly stands in for follow while a task is paused or has finished. It ends when no operator's repair is open.
func (r *run) repairOnly(ctx context.Context) error {
	for open := true; open; {
		r.settleStrays()
		r.queueRepairs(r.awaitingRepair())
		if err := r.reviewIncidents(ctx); err != nil {
			return err
		}
		r.locked(func() { open = slices.ContainsFunc(r.docket, func(i *incident) bool { return i.Type == api.Repair }) })
		if open && wait.Sleep(ctx, hintPause) != nil {
			return ctx.Err()
		}
	}
	return errDone
}
