package values

import (
	"context"
	"errors"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

var errCrashed = errors.New("the process is gone")

// ledger is the world as a store.
type ledger struct{ *world }

// transact takes no time, since a goroutine that waits for the engine's mutex would stop the bubble's clock.
func (l ledger) transact(do func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.crashed {
		return errCrashed
	}
	if l.chance(l.faults / 8) {
		return errEndpoint
	}
	do()
	return nil
}

func (l ledger) SaveProgress(ctx context.Context, _ store.Lease, checkpoints []store.Checkpoint) error {
	for _, c := range checkpoints {
		if err := l.transact(func() {
			l.saves++
			l.saved[c.StreamID].Progress = c.Progress
			for _, loss := range c.Losses {
				loss.Events += l.losses[c.StreamID][loss.Reason].Events
				l.losses[c.StreamID][loss.Reason] = loss
			}
			if !l.countOnly {
				l.checkProgress(int(c.StreamID))
			}
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l ledger) SaveReport(_ context.Context, _ store.Lease, report store.Report) error {
	return l.transact(func() {
		if report.PolledAt != l.report.PolledAt {
			l.polls++
		}
		l.report = report
	})
}

func (l ledger) OpenIncidents(context.Context, int64) (open []store.Incident, _ error) {
	l.locked(func() { open = l.openIncidents() })
	return open, nil
}

func (l ledger) SaveIncident(_ context.Context, _ store.Lease, i *store.Incident) error {
	return l.transact(func() {
		if i.ID == 0 {
			i.ID = l.addIncident(*i)
		}
		if !l.incidents[i.ID-1].RepairCompletedAt.IsZero() && i.RepairCompletedAt.IsZero() {
			l.t.Errorf("incident %d was opened again", i.ID)
		}
		l.incidents[i.ID-1] = *i
	})
}

func (w *world) openIncidents() []store.Incident {
	return slices.DeleteFunc(slices.Clone(w.incidents), func(i store.Incident) bool { return !i.RepairCompletedAt.IsZero() })
}

func (w *world) addIncident(i store.Incident) int64 {
	i.ID = int64(len(w.incidents) + 1)
	w.incidents = append(w.incidents, i)
	return i.ID
}

// ask is an operator's repair of a selection.
func (w *world) ask(selection api.Selection) {
	w.t.Helper()
	repair, err := w.task().RepairOf(selection, w.skew)
	if err != nil {
		w.t.Fatal(err)
	}
	w.addIncident(repair)
}

// askRepair is an operator's repair of all that has been copied.
func (w *world) askRepair(tags ...string) {
	w.locked(func() {
		w.addIncident(store.Incident{Copied: true, Incident: api.Incident{Type: api.Repair, Start: series.Time(0).Std(), End: w.now().Std(), Tags: tags}})
	})
}

// checkProgress compares with events that have yet to arrive too, which shows a cursor that has run ahead.
// It excuses only what has changed on either side behind the task's back.
func (w *world) checkProgress(index int) {
	s := &w.saved[index]
	for _, v := range w.truth(index).values {
		if v.Time >= s.Cursor.At && (s.Cursor.Digest == 0 || v.Time >= grid.Next(s.Cursor.At)) {
			break
		}
		// A slot may hold a snapshot that came after its archived event.
		if got, held := w.held[index][v.Time]; v.Time < max(s.Floor, s.Takeover) || got == v || (held && s.Snapshots) {
			continue
		}
		slot := grid.Cover(v.Time, v.Time)
		if !s.Owed.Overlaps(slot) && !s.Skipped.Overlaps(slot) && !w.tags[index].isRevised(v.Time) && !w.excused[index].Overlaps(slot) {
			w.t.Errorf("tag %d: progress %+v is recorded, but the destination lacks %+v", index, s.Progress, v)
			return
		}
	}
}
