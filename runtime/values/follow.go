package values

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// tick is how often the store is asked for new incidents.
	tick = time.Second
	// hintPause lets the hints of many channels share their requests.
	hintPause = 200 * time.Millisecond
	// confirmEvery bounds how long values from the feed go unconfirmed under a long poll_interval.
	confirmEvery = time.Minute
	relinkEvery  = 15 * time.Second
)

// look is a stream's turn for a live read between polls.
type look struct {
	at time.Time
	// changed, for a hint from the feed, is read even if the newest event is known. Without it, this is a held value's second look.
	changed *series.Range
}

// hint asks for a live read of a stream, where changed may have changed. The caller holds r.mu.
func (r *run) hint(s *stream, changed series.Range) {
	if earlier := r.looks[s].changed; earlier != nil && !earlier.Empty() {
		if changed.Empty() {
			return
		}
		changed = series.Range{From: min(changed.From, earlier.From), To: max(changed.To, earlier.To)}
	}
	r.looks[s] = look{changed: &changed}
	r.hinted.Raise()
}

// follower is the state of the one loop that moves cursors.
type follower struct {
	*run
	pollAt, confirmAt, relinkAt time.Time
	witnesses                   witnesses
}

// follow polls every stream at the task's interval, and single ones when there is cause, until loop ends.
// Only ctx cuts a poll short, so that history that keeps failing cannot starve live values.
func (r *run) follow(ctx, loop context.Context, start func(func(context.Context) error)) error {
	f := &follower{run: r, confirmAt: time.Now().Add(confirmEvery)}
	r.locked(func() { r.amend(func(state *store.TaskState) { state.Finished = "" }) })
	r.limitCatchUp()
	if err := r.reviewIncidents(ctx); err != nil {
		return err
	}
	f.witnesses.choose(r)
	start(r.learn)
	r.listen(loop, start)
	for first := true; ; first = false {
		if err := f.turn(ctx); err != nil {
			return err
		}
		if first {
			start(r.sweep)
		}
		if r.finish() {
			return errDone
		}
		if err := r.hinted.Await(loop, f.patience()); err != nil {
			return err
		}
		_ = wait.Sleep(loop, min(hintPause, time.Until(f.pollAt)))
	}
}

func (f *follower) patience() time.Duration { return min(tick, time.Until(f.pollAt)) - hintPause }

// turn does all that is due now.
func (f *follower) turn(ctx context.Context) error {
	f.settleStrays()
	if err := f.reviewIncidents(ctx); err != nil {
		return err
	}
	started := time.Now()
	// A repair starts from a fresh poll: after a gap, current values go first.
	waiting := f.awaitingRepair()
	all := !started.Before(f.pollAt) || slices.ContainsFunc(waiting, func(i *incident) bool { return i.streams == nil })
	looks := f.takeLooks(started, waiting)
	streams := f.streams
	if !all {
		streams = make([]*stream, 0, len(looks))
		for s := range looks {
			streams = append(streams, s)
		}
	}
	if len(streams) == 0 && !all {
		return f.repairSome(ctx, waiting)
	}
	now, err := f.poll(ctx, streams, looks, all)
	if err != nil {
		return err
	}
	if !all {
		return f.repairSome(ctx, waiting)
	}
	f.pollAt = started.Add(f.Spec.PollEvery())
	f.mu.Lock()
	if closing := f.clock.when(f.ceiling.Add(Settling)); f.ceiling != series.MaxTime && now < f.ceiling.Add(Settling) && closing.Before(f.pollAt) {
		f.pollAt = closing
	}
	f.raiseFloors()
	f.reviewDeletes()
	f.report.PolledAt, f.report.Error = series.TimeOf(started), ""
	f.amend(func(state *store.TaskState) { state.Covered = now })
	f.mu.Unlock()
	// The witnesses go before any repair, which could put back just enough to hide a restore.
	if err := f.witnesses.check(ctx, f.run); err != nil {
		return err
	}
	f.queueRepairs(waiting)
	// The incidents go first: once Covered is saved, nothing else tells of the gap before it.
	if err := f.reviewIncidents(ctx); err != nil {
		return err
	}
	if err := f.save(ctx); err != nil {
		return err
	}
	return f.relink(ctx)
}

// repairSome queues the repairs that needed no poll of all streams. An operator's can reach back to a witness.
func (f *follower) repairSome(ctx context.Context, waiting []*incident) error {
	if slices.ContainsFunc(waiting, func(i *incident) bool { return i.Type == api.Repair }) {
		if err := f.witnesses.check(ctx, f.run); err != nil {
			return err
		}
	}
	f.queueRepairs(waiting)
	return nil
}

// takeLooks returns the streams whose turn has come.
func (f *follower) takeLooks(now time.Time, waiting []*incident) map[*stream]look {
	f.mu.Lock()
	defer f.mu.Unlock()
	looks := map[*stream]look{}
	if now.After(f.confirmAt) && f.Spec.PollEvery() > confirmEvery {
		f.confirmAt = now.Add(confirmEvery)
		for _, s := range f.streams {
			if len(s.fed.values) > 0 {
				f.hint(s, series.Range{})
			}
		}
	}
	for _, i := range waiting {
		for s := range i.streams {
			f.hint(s, series.Range{})
		}
	}
	for s, l := range f.looks {
		if now.Before(l.at) || s.live.waiting() {
			continue
		}
		// A read that was under way may have carried the cursor past the change without seeing it,
		// and no live read notices a delete between the cursor and the provisional event.
		if looks[s] = l; l.changed != nil {
			f.owe(s, lateLane, s.copied(f.grid, *l.changed)...)
		}
		delete(f.looks, s)
	}
	return looks
}

func (f *follower) relink(ctx context.Context) error {
	if f.Relink == nil || time.Now().Before(f.relinkAt) {
		return nil
	}
	var gone []series.TagID
	f.mu.Lock()
	for _, s := range f.streams {
		if s.Error != "" && errors.Is(s.failure(), connector.ErrGone) {
			gone = append(gone, s.SourceID)
		}
	}
	f.mu.Unlock()
	if gone == nil {
		return nil
	}
	f.relinkAt = time.Now().Add(relinkEvery)
	return f.Relink(ctx, gone)
}

// finish reports whether all is copied up to history_end, and records that.
func (r *run) finish() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.report.State.Covered < r.ceiling.Add(Settling) || !r.strays.settled || r.docket.repairing() || slices.ContainsFunc(r.streams, func(s *stream) bool {
		return !r.joined(s) || s.Cursor.At < r.ceiling || len(s.Owed)+len(s.Doubted) > 0
	}) {
		return false
	}
	r.amend(func(state *store.TaskState) { state.Finished, state.Feed = r.Version, "" })
	return true
}

func (r *run) historyFirst() bool { return api.Or(r.Spec.HistoryFirst, false) }

// awaitsHistory reports whether history_first holds back a stream's new values.
func (r *run) awaitsHistory(s *stream) bool { return r.historyFirst() && len(s.Owed) > 0 }
