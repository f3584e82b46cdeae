package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

const (
	// A batch has at most batchRows rows and batchCells cells, and gives each match at least leastRoom rows.
	batchRows, batchCells = 100_000, 1_000_000
	leastRoom             = 1000
	// draftTime ends a batch of few rows from many values, which could otherwise outlast every shift and never be written.
	draftTime = 3 * time.Second
	// linger lets the values of many writes share a batch, and tick is how often the clock is looked at.
	linger, tick = 100 * time.Millisecond, time.Second
)

// publishing is the state of the publishing loop.
type publishing struct {
	// covered is zero until the value loop has polled.
	covered   series.Time
	listening bool
	// turn is the match that the next batch starts with.
	turn int
	// draftFor is how long a batch is added to.
	draftFor time.Duration
	repairs  []*repair
	// backlog says that history or a repair has been written and not shown yet.
	backlog bool
	// checkAt is when the witness is next looked for, and newest is the one to follow it.
	checkAt, pruneAt time.Time
	newest           series.Stamp
	// raisedFloor says that blocks may have been given up since they were last dropped.
	raisedFloor bool
	floors      floors
}

// publish writes batches as rows become ready. It returns nil once read is closed and all is published.
func (r *run) publish(ctx context.Context, read <-chan struct{}, surveys <-chan survey) error {
	for ended := false; ; {
		// A delay holds back the last rows too.
		complete := r.horizon().settled >= r.Window.To-1
		busy, err := r.round(ctx, ended)
		if err != nil {
			return err
		}
		if ended && !busy && (r.RepairOnly || complete) {
			return r.finish(ctx)
		}
		pause, wake := tick, r.wake
		if busy {
			pause, wake = 0, nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		case <-wake:
			time.Sleep(linger)
		case <-read:
			ended, read = true, nil
		case s := <-surveys:
			if r.adopt(s); s.err == nil && r.readsOtherTags() {
				if err := r.save(ctx); err != nil {
					return err
				}
				return errRematched
			}
			r.link()
		}
	}
}

// round publishes one batch, and reports whether more may be ready.
func (r *run) round(ctx context.Context, ended bool) (busy bool, err error) {
	// The news goes first: every edit that it vouches for is then on record.
	if err := r.hear(ctx, r.relay.take()); err != nil {
		return false, err
	}
	if err := r.absorbEdits(ctx); err != nil {
		return false, err
	}
	if err := r.checkWitness(ctx); err != nil {
		return false, err
	}
	// A batch that is repeated after a crash must start from the same matches, so that its messages have the same ids.
	if len(r.dirty) > 0 {
		if err := r.save(ctx); err != nil {
			return false, err
		}
	}
	h := r.horizon()
	sheets, err := r.draft(ctx, h)
	if err != nil {
		return false, err
	}
	if len(sheets) > 0 {
		if err := r.announce(ctx, sheets); err != nil {
			return false, err
		}
		if err := r.outlet.write(ctx, sheets); err != nil {
			return false, destinationFailed(err)
		}
		r.book(sheets)
		for _, s := range sheets {
			s.recycle()
		}
	}
	busy, owing := r.count(h)
	repaired := r.takeRepaired(ended && !busy)
	r.backlog = r.backlog || busy || owing
	if _, err := r.outlet.show(ctx, len(repaired) > 0 || (r.backlog && !busy && !owing)); err != nil {
		return false, destinationFailed(err)
	}
	r.backlog = busy || owing
	if err := r.save(ctx); err != nil {
		return false, err
	}
	if err := r.closeRepairs(ctx, repaired); err != nil {
		return false, err
	}
	return busy, r.prune(ctx)
}

func (r *run) hear(ctx context.Context, n news) error {
	for id, s := range n.standings {
		r.raisedFloor, r.inputs[id].standing = r.raisedFloor || s.floor > r.inputs[id].floor, s
	}
	r.covered, r.listening = n.covered, n.listening
	for _, incident := range n.repairs {
		if err := r.openRepair(ctx, incident); err != nil {
			return err
		}
	}
	return nil
}

// horizon lets nothing new out before the first poll, or while the view rests.
func (r *run) horizon() horizon {
	if r.covered == 0 || r.RepairOnly {
		return horizon{}
	}
	covered, delay := r.covered, api.Span(r.Spec.Delay, 0)
	if covered >= r.Window.To.Add(values.Settling) {
		covered = r.now()
	}
	h := horizon{fresh: covered, settled: covered.Add(-values.Settling)}
	if r.listening {
		h.fresh = max(h.fresh, r.now())
	}
	return horizon{min(h.fresh.Add(-delay), r.Window.To), min(h.settled.Add(-delay), r.Window.To-1)}
}

func (r *run) ready(m *match, h horizon) bool { return h != horizon{} && r.kind.ready(m, h) }

// draft works out the next batch, corrections first. It moves the matches past it.
func (r *run) draft(ctx context.Context, h horizon) (sheets []*sheet, err error) {
	room := min(batchRows, batchCells/len(r.Layout.Fields))
	var due, ready []*match
	for i := range r.active {
		if m := r.active[(r.turn+i)%len(r.active)]; r.correctable(m) {
			due = append(due, m)
		} else if r.ready(m, h) {
			ready = append(ready, m)
		}
	}
	// Equal shares keep the matches in step, so that a batch touches few partitions.
	share := max(leastRoom, room/max(1, len(due)+len(ready)))
	if r.Spec.Is(api.RecordedView) {
		// Each turn reads some blocks more than it uses, which a small share would multiply.
		share = max(share, (2*blocksPerRead-2)*blockEvents)
	}
	started, trail := time.Now(), new(trail)
	for i, m := range slices.Concat(due, ready) {
		if room <= 0 || (i > 0 && time.Since(started) >= r.draftFor) {
			r.turn = slices.Index(r.active, m)
			break
		}
		from := m.Through
		if i < len(due) {
			from = m.Due[0].From
		}
		s, err := r.sheetFor(ctx, m, from, min(room, share), r.outlet.reader())
		if err != nil {
			return nil, err
		}
		if room, s.trail = room-s.room, trail; i < len(due) {
			err = r.correct(ctx, s)
		} else {
			err = r.kind.advance(s, h)
		}
		if m.Frame != nil {
			s.gone = append(s.gone, m.takeGone(always)...)
		}
		if err = cmp.Or(err, s.kept.err); err != nil {
			return nil, err
		}
		if room, r.dirty[m] = room+s.room, true; s.rows.Len()+len(s.gone) > 0 || !s.replaces.Empty() {
			sheets = append(sheets, s)
		}
	}
	return sheets, nil
}

// announce records how far a batch reaches before it is written. Otherwise a row that landed
// just before a crash would count as never published, and stay if its value were then deleted.
func (r *run) announce(ctx context.Context, sheets []*sheet) error {
	report := r.report
	report.Sending = map[string]series.Time{}
	for _, s := range sheets {
		if !s.correction || s.match.Frame != nil {
			report.Sending[s.match.ID] = s.match.Through
		}
	}
	if len(report.Sending) == 0 {
		return nil
	}
	if err := store.SaveView[*storedMatch](ctx, r.Store, r.Lease, nil, report, 0); err != nil {
		return fmt.Errorf("record progress: %w", err)
	}
	return nil
}

// book counts a batch that is written.
func (r *run) book(sheets []*sheet) {
	for _, s := range sheets {
		n := int64(s.rows.Len())
		if s.correction {
			r.report.Corrections += n
			for _, repair := range r.repairs {
				if repair.matches[s.match] {
					repair.Written += n
				}
			}
		} else {
			r.report.Rows += n
		}
		r.noteWitness(s)
	}
	r.report.PublishedAt, r.unsaved = time.Now().UTC(), true
}

// count updates the report. It says whether any rows are ready, and whether any wait for history.
func (r *run) count(h horizon) (busy, owing bool) {
	matches, behind := 0, 0
	for _, m := range r.active {
		if m.Frame == nil {
			matches++
		}
		ready, waits := r.correctable(m) || r.ready(m, h), !m.complete() || h == horizon{}
		if busy, owing = busy || ready, owing || (waits && m.stoppedAt() == series.MaxTime); ready || waits || len(m.Due) > 0 {
			behind++
		}
	}
	if matches != r.report.Matches || behind != r.report.Behind {
		r.report.Matches, r.report.Behind, r.unsaved = matches, behind, true
	}
	return busy, owing
}

func (r *run) finish(ctx context.Context) error {
	if _, err := r.outlet.show(ctx, true); err != nil {
		return destinationFailed(err)
	}
	if !r.RepairOnly {
		r.report.Finished, r.unsaved = r.Applied, true
	}
	return r.save(ctx)
}
