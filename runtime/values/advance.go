package values

import (
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Settling is how long the newest event is held back. A compressing point may
// discard it when the next arrives, but a setpoint may never get a successor.
const Settling = 5 * time.Second

// recoveryTime is how long a server that gave an incomplete reply gets before it is asked again.
const recoveryTime = time.Minute

func settled(event, now series.Time) bool { return now.Sub(event) >= Settling }

// step is what one live page means for its stream.
type step struct {
	write series.Column
	// withdraw says that the source has discarded the provisional event.
	withdraw            bool
	cursor, provisional store.Slot
	// backlog is what a cut page leaves between itself and the cursor.
	backlog series.Range
	// again asks for another read now, and held for one once the newest event has settled.
	again, held bool
	// postponed says that the step was dropped, since another write to one of its slots is under way.
	postponed bool
	// unanchored is the range of a page that lacks the last confirmed event, and so may lack others.
	unanchored series.Range
	crowned    int64
}

// nextStep decides what to do with a page that starts at the stream's cursor. newest is
// the source's newest event just before the page was read.
func (r *run) nextStep(s *stream, page connector.Page, newest series.Value, now series.Time) step {
	grid, p := r.grid, &s.Progress
	events, cut := page.Events, page.Through < grid.Next(now)
	next := step{cursor: p.Cursor, provisional: p.Provisional, again: cut}
	// A server may leave the newest event out of history until it is archived.
	if n := events.Len(); !cut && newest.Time <= now && newest.Time >= p.Cursor.At && (n == 0 || events.Time(n-1) < newest.Time) {
		events.Append(newest)
	}
	slot := func(at series.Time) store.Slot {
		within := events.Within(series.Range{From: at, To: grid.Next(at)})
		return store.Slot{At: at, Digest: within.Digest()}
	}

	// Everything before edge has a successor, and so is in the archive for good.
	edge := page.Through
	if !cut {
		if events.Len() == 0 {
			return next
		}
		if edge = grid.Slot(events.Time(events.Len() - 1)); s.final() {
			edge = grid.Next(edge)
		}
	}
	// The cursor of a stream that copies snapshots often rests on an event that compression discards.
	if p.Cursor.Digest != 0 && !s.Snapshots && slot(p.Cursor.At).Digest == 0 {
		next.unanchored = series.Range{From: p.Cursor.At, To: edge}
	}
	if p.Provisional != store.NoSlot && p.Provisional.At < edge {
		// An incomplete reply proves nothing.
		next.withdraw, next.provisional = next.unanchored.Empty() && !s.Snapshots && slot(p.Provisional.At).Digest == 0, store.NoSlot
	}

	end := edge
	if cut {
		next.cursor = store.Slot{At: edge}
		if edge == p.Cursor.At {
			next.cursor = p.Cursor
		} else if latest := frontier(grid, newest.Time, now); latest > edge && next.provisional == store.NoSlot && !r.historyFirst() {
			// Current values go first, and the paying loop fetches the backlog.
			next.backlog, next.cursor.At = series.Range{From: edge, To: latest}, latest
		}
	} else {
		if confirmed := events.Within(series.Range{From: p.Cursor.At, To: edge}); confirmed.Len() > 0 {
			next.cursor = slot(grid.Slot(confirmed.Time(confirmed.Len() - 1)))
		}
		switch tail := slot(edge); {
		case s.final():
		case tail == p.Cursor || tail == p.Provisional || next.provisional.At > edge:
			// It is delivered already, or this server lags behind the one that was read before.
		case settled(events.Time(events.Len()-1), now):
			next.provisional, end = tail, grid.Next(edge)
		default:
			next.held = true
		}
		if last := events.Within(grid.Cover(newest.Time, newest.Time)); last.Len() > 1 && !next.held && slices.Contains(last.Values(), newest) {
			next.crowned = newest.Digest()
		}
	}

	next.write = events.Within(series.Range{From: p.Cursor.At, To: end})
	for _, delivered := range []store.Slot{p.Cursor, p.Provisional} {
		if next.write.Len() > 0 && slot(grid.Slot(next.write.Time(0))) == delivered {
			next.write = next.write.Within(series.Range{From: grid.Next(delivered.At), To: end})
		}
	}
	return next
}

// collides reports whether a step would change a slot that a repair, a copy or the feed is about to write. The caller holds r.mu.
func (r *run) collides(c claim, next step) bool {
	s, changed := c.stream, series.Ranges{}
	if n := next.write.Len(); n > 0 {
		changed = changed.Add(r.grid.Cover(next.write.Time(0), next.write.Time(n-1)))
	}
	if next.withdraw {
		changed = changed.Add(r.grid.Cover(s.Provisional.At, s.Provisional.At))
	}
	own := slices.Index(s.busy, c.span)
	return r.racesFeed(s, next.write) || slices.ContainsFunc(s.busy[:own], changed.Overlaps) || slices.ContainsFunc(s.busy[own+1:], changed.Overlaps)
}

// advance reads one group from its cursors, delivers what is new, and moves them.
func (r *run) advance(ctx context.Context, g *group, leads map[*stream]lead, now series.Time, buffer *series.Column) ([]step, error) {
	room := r.Route.live
	pages, err := r.read(ctx, room, g, buffer)
	if err != nil {
		return nil, err
	}
	steps, all, parcels := make([]step, len(pages)), make([]parcel, len(pages)), make([]*parcel, len(pages))
	confirmed := make([]confirmation, len(pages))
	r.mu.Lock()
	for i, c := range g.claims {
		s, p := c.stream, &all[i]
		if parcels[i], *p = p, (parcel{stream: s, err: pages[i].Err}); p.err != nil {
			continue
		}
		if steps[i] = r.nextStep(s, pages[i], leads[s].newest, now); r.collides(c, steps[i]) {
			steps[i] = step{cursor: s.Cursor, provisional: s.Provisional, postponed: true}
			continue
		}
		r.overtake(s, steps[i], now)
		if p.events, confirmed[i] = r.confirm(s, steps[i].write, leads[s].hinted); steps[i].withdraw {
			p.discard(s.Provisional.At)
		}
		if r.strays.sink != nil && p.events.Len() > 0 && r.grid.Slot(p.events.Time(0)) <= s.Witness {
			p.voidWitness()
		}
	}
	r.mu.Unlock()

	if err := r.withdraw(ctx, room, parcels); err != nil {
		return nil, err
	}
	if err := r.announce(ctx, parcels, steps); err != nil {
		return nil, err
	}
	r.fit(parcels)
	if err := r.write(ctx, room, parcels); err != nil {
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for i, p := range parcels {
		s, next := p.stream, steps[i]
		if next.postponed {
			continue
		}
		if r.settle(s, &s.live, p.err); p.err != nil {
			steps[i] = step{}
			r.touch(s)
			continue
		}
		if !next.unanchored.Empty() {
			r.distrust(s, next.unanchored)
		}
		s.Cursor, s.Provisional, s.crowned = next.cursor, next.provisional, next.crowned
		s.Copied += int64(p.events.Len() + confirmed[i].delivered)
		s.Witness = max(s.Witness, confirmed[i].witness)
		if !next.backlog.Empty() {
			s.Density = max(s.Density, float32(s.live.density))
			r.owe(s, backlogLane, next.backlog)
		}
		r.retire(s, confirmed[i])
		r.credit(p)
	}
	return steps, nil
}

// distrust has a range compared that was read without its first event: at once, in case that was deleted,
// and again later, in case an archive was offline. The point may also have begun to compress. The caller holds r.mu.
func (r *run) distrust(s *stream, span series.Range) {
	r.owe(s, lateLane, span)
	r.oweLater(r.laneOf(s, doubtedLane), span, recoveryTime)
	s.suspectCompression()
}

// announce records new provisional events before they are written, so that a crash cannot leave one that nobody withdraws.
func (r *run) announce(ctx context.Context, parcels []*parcel, steps []step) error {
	announced := false
	r.mu.Lock()
	for i, p := range parcels {
		if next := steps[i].provisional; p.err == nil && next != store.NoSlot && next.At != p.stream.Provisional.At {
			p.stream.Provisional, announced = store.Slot{At: next.At}, true
			r.touch(p.stream)
		}
	}
	r.mu.Unlock()
	if !announced {
		return nil
	}
	return r.save(ctx)
}
