package values

import (
	"container/heap"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// misfitsPerGroup bounds the search for streams that can share a request.
const misfitsPerGroup = 256

// payOwed reads and delivers owed ranges, oldest first, several at a time.
func (r *run) payOwed(ctx context.Context) error {
	reads, ctx := errgroup.WithContext(ctx)
	for ctx.Err() == nil && time.Now().Before(r.End) {
		if g := r.claimOwed(); g != nil {
			// An error here only repeats the one that ended ctx.
			_ = spawn(ctx, reads, r.Route.owed, func(buffer *series.Column) error { return r.pay(ctx, g, buffer) })
		} else {
			r.await(ctx, r.queued)
		}
	}
	return reads.Wait()
}

// claimOwed returns the next request's worth of owed ranges, or nil.
func (r *run) claimOwed() *group {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.owed) == 0 {
		return nil
	}
	g := &group{capacity: r.Source.Capacity()}
	var seen []*stream
	for len(r.owed) > 0 && len(seen)-len(g.claims) < misfitsPerGroup && (len(seen) == 0 || !g.full()) {
		s := heap.Pop(&r.owed).(*stream)
		c := claim{s, &s.history, s.unclaimed[0]}
		if len(seen) == 0 {
			c.span = r.onePage(c, g.capacity)
		}
		if seen = append(seen, s); g.admit(c) {
			s.unclaimed = s.unclaimed.Remove(c.span)
		}
	}
	for _, s := range seen {
		r.enqueue(s)
	}
	return g
}

// onePage shortens a claim to what one read should hold, which leaves the rest for reads in parallel.
func (r *run) onePage(c claim, capacity connector.Capacity) series.Range {
	share := float64(capacity.Values/weight(c.stream.Stream, capacity)) / headroom / c.expected(c.span)
	if share >= 1 {
		return c.span
	}
	to := r.grid.Next(c.span.From.Add(time.Duration(share * float64(c.span.Length()))))
	return series.Range{From: c.span.From, To: min(to, c.span.To)}
}

func (r *run) pay(ctx context.Context, g *group, buffer *series.Column) error {
	pages, err := r.read(ctx, g, buffer)
	if err != nil {
		return err
	}
	parcels := make([]parcel, len(pages))
	for i, page := range pages {
		parcels[i] = parcel{stream: g.claims[i].stream, events: page.Events, err: page.Err}
	}
	// Progress moves last: a crash in between repeats the write, whereas the opposite order would lose it.
	if err := r.deliver(ctx, parcels); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range g.claims {
		s, p := c.stream, &parcels[i]
		if p.err != nil {
			r.settle(s, c.lane, p.err)
			r.enqueue(s)
			time.AfterFunc(time.Until(c.lane.retryAt), func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.requeue(s, c.span)
			})
			continue
		}
		s.Owed, s.Density = s.Owed.Remove(series.Range{From: c.span.From, To: pages[i].Through}), c.lane.density
		// An empty page does not show that a tag can be written again.
		if p.events.Len() > 0 || len(s.Owed) == 0 {
			r.settle(s, c.lane, nil)
		}
		r.credit(p)
		r.requeue(s, series.Range{From: pages[i].Through, To: c.span.To})
	}
	return nil
}

// requeue offers owed ranges to the paying loop. The caller holds r.mu.
func (r *run) requeue(s *stream, spans ...series.Range) {
	for _, span := range spans {
		s.unclaimed = s.unclaimed.Add(span)
	}
	r.enqueue(s)
	r.queued.raise()
}

// enqueue puts a stream in its place. One that waits after a failure has none,
// or its whole history would be read again for each attempt to write it.
func (r *run) enqueue(s *stream) {
	if s.place >= 0 {
		heap.Remove(&r.owed, s.place)
	}
	if len(s.unclaimed) > 0 && !s.history.waiting() {
		heap.Push(&r.owed, s)
	}
}

// queue is a heap of the streams with unclaimed ranges, oldest first.
type queue []*stream

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].unclaimed[0].From < q[j].unclaimed[0].From }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(x any) {
	s := x.(*stream)
	s.place = len(*q)
	*q = append(*q, s)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	s := (*q)[last]
	*q, s.place = (*q)[:last], -1
	return s
}
