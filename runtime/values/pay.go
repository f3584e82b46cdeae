package values

import (
	"container/heap"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// misfitsPerGroup bounds the search for streams that can share a request.
	misfitsPerGroup = 256
	// hoursCheck is how often an idle loop looks whether backfill_hours have begun.
	hoursCheck = 20 * time.Second
)

// pay reads and delivers the due ranges of some kinds, oldest first and several at a time. The kinds take turns.
func (r *run) pay(ctx context.Context, wake wait.Signal, room share, kinds ...laneKind) error {
	reads, ctx := errgroup.WithContext(ctx)
	for ctx.Err() == nil {
		idle := true
		for _, kind := range kinds {
			if kind == historyLane && !r.Spec.MayBackfill(time.Now()) {
				continue
			}
			if g := r.claim(kind, r.Source.Capacity()); g != nil {
				// An error here only repeats the one that ended ctx.
				_ = room.spawn(ctx, reads, func(buffer *series.Column) error { return r.payGroup(ctx, room, g, buffer) })
				idle = false
			}
		}
		if idle {
			_ = wake.Await(ctx, hoursCheck)
		}
	}
	return reads.Wait()
}

// claim returns the next request's worth of ranges of a kind, or nil.
func (r *run) claim(kind laneKind, capacity connector.Capacity) *group {
	r.mu.Lock()
	defer r.mu.Unlock()
	q, g := &r.queues[kind], &group{capacity: capacity}
	var seen []*lane
	for misfits := 0; len(*q) > 0 && misfits < misfitsPerGroup && (len(g.claims) == 0 || !g.full()); {
		l := heap.Pop(q).(*lane)
		c := claim{l.stream, &l.reader, l, l.unclaimed[0]}
		if len(g.claims) == 0 {
			c.span = r.onePage(c, capacity)
		}
		switch busyTo := l.stream.occupiedTo(c.span); {
		case busyTo > c.span.From:
			// A page can be a tiny part of what is in the way, and the lock is held while we step over that.
			c.span.To = min(max(c.span.To, busyTo), l.unclaimed[0].To)
			l.unclaimed, l.deferred = l.unclaimed.Remove(c.span), l.deferred.Add(c.span)
			if len(g.claims) == 0 {
				r.enqueue(l)
				continue
			}
		case g.admit(c):
			l.unclaimed, l.stream.busy = l.unclaimed.Remove(c.span), append(l.stream.busy, c.span)
		default:
			misfits++
		}
		seen = append(seen, l)
	}
	for _, l := range seen {
		r.enqueue(l)
	}
	if len(g.claims) == 0 {
		return nil
	}
	r.paying[kind]++
	return g
}

// onePage shortens a claim to what one read should hold, which leaves the rest for reads in parallel.
func (r *run) onePage(c claim, capacity connector.Capacity) series.Range {
	share := float64(capacity.Values/weight(c.stream, capacity)) / headroom / c.expected(c.span)
	if share >= 1 {
		return c.span
	}
	to := r.grid.Next(c.span.From.Add(time.Duration(share * float64(c.span.Length()))))
	return series.Range{From: c.span.From, To: min(to, c.span.To)}
}

// payment is what came of one claim.
type payment struct {
	parcel
	// through is the end of the part that is done.
	through series.Time
	finding finding
	// revisit is compared again after absenceGap.
	revisit series.Ranges
	// deleted counts the withdrawals that are mirroring's.
	deleted int
	// dug says that a loss was found to go further back.
	dug bool
	// retracts holds the Abandoned slots that are dealt with.
	retracts series.Ranges
}

// payments starts one for each claim, from the page that was read for it.
func (g *group) payments(pages []connector.Page) []payment {
	payments := make([]payment, len(pages))
	for i, page := range pages {
		payments[i] = payment{parcel: parcel{stream: g.claims[i].stream, events: page.Events, err: page.Err}, through: page.Through}
	}
	return payments
}

// payGroup copies or repairs one group's ranges.
// Progress moves last: a crash in between repeats the write, whereas the opposite order would lose it.
func (r *run) payGroup(ctx context.Context, room share, g *group, buffer *series.Column) error {
	kind := g.claims[0].lane.kind
	pages, err := r.read(ctx, room, g, buffer)
	if err != nil {
		return err
	}
	payments, parcels := g.payments(pages), make([]*parcel, len(pages))
	for i := range payments {
		parcels[i] = &payments[i].parcel
	}
	if kind.copies() {
		r.fit(parcels)
	} else if err := r.examine(ctx, room, g, payments); err != nil {
		return err
	}
	if err := r.write(ctx, room, parcels); err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range g.claims {
		r.conclude(c, &payments[i])
		r.release(c.stream, c.span)
		r.tidy(c.lane)
	}
	// Somebody may be waiting for the incident to close.
	if r.paying[kind]--; kind == doubtedLane && r.idle(kind) {
		r.hinted.Raise()
	}
	r.queued.Raise()
	return nil
}

// conclude books one claim. The caller holds r.mu.
func (r *run) conclude(c claim, p *payment) {
	s, l := c.stream, c.lane
	switch {
	case p.err != nil && r.audit != nil:
		r.audit.fail(s, p.err)
		rest := series.Range{From: c.span.From, To: series.MaxTime}
		l.unclaimed, l.deferred = l.unclaimed.Remove(rest), l.deferred.Remove(rest)
		r.enqueue(l)
		r.paid(l, rest)
		return
	case p.err != nil && l.kind == sweepLane:
		// A sweep cannot wait for one tag, and a doubt shows the tag's error until it is settled.
		r.paid(l, c.span)
		r.owe(s, doubtedLane, c.span)
		return
	case p.err != nil:
		r.settle(s, &l.reader, p.err)
		r.enqueue(l)
		r.oweLater(l, c.span, time.Until(l.retryAt))
		return
	}
	done := series.Range{From: c.span.From, To: p.through}
	// An empty page does not show that a tag can be written again.
	if p.events.Len()+p.finding.equal > 0 {
		r.settle(s, &l.reader, nil)
	}
	r.paid(l, done)
	r.owe(s, l.kind, series.Range{From: p.through, To: c.span.To})
	if l.kind != lateLane && l.kind != doubtedLane {
		s.Density = float32(l.density)
	}
	if l.kind.copies() {
		s.Copied += int64(p.events.Len())
		r.credit(&p.parcel)
	} else {
		r.concludeRepair(l, done, p)
	}
}

// idle reports whether no lane of the kinds has anything to read now. The caller holds r.mu.
func (r *run) idle(kinds ...laneKind) bool {
	for _, kind := range kinds {
		if r.paying[kind] > 0 || (len(r.queues[kind]) > 0 && (kind != historyLane || r.Spec.MayBackfill(time.Now()))) {
			return false
		}
	}
	return true
}
