package values

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// linger lets the values of many channels share a write.
	linger = 50 * time.Millisecond
	// outboxLimit bounds the values that wait for a slow destination. History has those beyond it.
	outboxLimit   = 200_000
	valuesPerPush = 5000
	// unconfirmedLimit is how many values from the feed make a stream's confirmation due.
	unconfirmedLimit = 4096
	// lateRanges bounds the reads that a flood of late values causes on one stream, as when a tag is recalculated.
	lateRanges = 8
)

// fedValue is a value from the feed on its way to the destination.
type fedValue struct {
	stream *stream
	series.Value
}

// fedValues is what a stream has written straight from the feed, and that no read of history has confirmed yet.
// It never moves the cursor; it only spares that read from writing the same values again.
type fedValues struct {
	values []fedMark
	// underWay covers those that have not reached the destination yet.
	underWay series.Range
	// older is how many there were when the live read under way began.
	older int
	// heardTo is the end of what the feed has told of, and readTo of what live reads have taken on.
	heardTo, readTo series.Time
	// ahead holds the young values that live reads took before the feed told of them.
	ahead []fedMark
}

// fedMark is a value's slot and fingerprint. That is zero for one that must be written again.
type fedMark struct {
	at          series.Time
	fingerprint int64
}

func (f *fedValues) find(at series.Time) (int, bool) {
	return slices.BinarySearchFunc(f.values, at, func(m fedMark, at series.Time) int { return cmp.Compare(m.at, at) })
}

// meet returns the fingerprint that a live read found in a slot that the feed now tells of, or zero.
func (f *fedValues) meet(slot series.Range) (fingerprint int64) {
	for ; len(f.ahead) > 0 && f.ahead[0].at < slot.To; f.ahead = f.ahead[1:] {
		if f.ahead[0].at == slot.From {
			fingerprint = f.ahead[0].fingerprint
		}
	}
	return fingerprint
}

// fingerprint is the same for a value whether PI prints it short or widened.
func fingerprint(v series.Value, t series.Type) int64 {
	v.Number = precise(v.Number, t)
	return v.Digest()
}

// fills reports whether event i has its slot to itself.
func fills(events *series.Column, i int, slot series.Range) bool {
	return (i == 0 || !slot.Holds(events.Time(i-1))) && (i == events.Len()-1 || !slot.Holds(events.Time(i+1)))
}

// hear takes one stream's part of a message. A feed carries no action, so only a value that
// is newer than all others, of a tag that will keep it, is written as it is. Any other causes a read.
func (r *run) hear(s *stream, events series.Column) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.HistoryStart == "" {
		r.hint(s, series.Range{})
		return
	}
	now := r.clock.now()
	for i := range events.Len() {
		v := events.At(i)
		slot := r.grid.Cover(v.Time, v.Time)
		alone := fills(&events, i, slot)
		read, unheard, young := s.fed.meet(slot), slot.From >= s.fed.heardTo, now.Sub(v.Time) < inTransit/2
		// A read that overtakes the feed misses the snapshots that compression has discarded.
		overtaken := s.Snapshots && read == 0 && young && slot.From >= s.Joined && !s.Owed.Overlaps(slot)
		news := unheard && (overtaken || slot.From >= max(s.copiedTo(r.grid), s.fed.readTo))
		s.fed.heardTo = max(s.fed.heardTo, slot.To)
		switch {
		case slot.From >= r.ceiling:
		case unheard && young && alone && read == fingerprint(v, s.SourceType):
			// A read came first. If the same value is told again, or much later, that may be a delete.
		case news && alone && r.direct(s):
			r.post(s, v, slot)
		case slot.From >= s.Cursor.At:
			r.hint(s, slot)
		default:
			s.noteLateness(now.Sub(v.Time))
			r.suspect(s, slot)
		}
	}
}

func (r *run) direct(s *stream) bool {
	return s.final() && !s.Future && s.enlisted && s.live.err == nil && len(s.fed.values) < 2*unconfirmedLimit && !r.awaitsHistory(s)
}

// suspect has a slot compared soon. The caller holds r.mu.
func (r *run) suspect(s *stream, slot series.Range) {
	parts := s.copied(r.grid, slot)
	r.owe(s, lateLane, parts...)
	if l := s.lanes[lateLane]; l != nil && len(l.unclaimed) > lateRanges {
		for _, gap := range l.unclaimed.Coarsen(lateRanges).Without(l.unclaimed) {
			r.owe(s, lateLane, s.copied(r.grid, gap)...)
		}
	}
}

// post queues a value for writing, or leaves it to a read if the outbox is full. The caller holds r.mu.
func (r *run) post(s *stream, v series.Value, slot series.Range) {
	if len(r.feed.outbox) >= outboxLimit {
		r.overflowed(s, v.Time, "the destination was too slow for the feed")
		r.hint(s, slot)
		return
	}
	if r.feed.outbox = append(r.feed.outbox, fedValue{s, v}); s.fed.underWay.Empty() {
		s.fed.underWay.From = slot.From
	}
	s.fed.underWay.To = slot.To
	r.heard.Raise()
	if s.fed.values = append(s.fed.values, fedMark{slot.From, fingerprint(v, s.SourceType)}); len(s.fed.values) >= unconfirmedLimit {
		r.hint(s, series.Range{})
	}
}

// overflowed reaches back a little, so that the values of one flood make one incident.
func (r *run) overflowed(s *stream, since series.Time, note string) {
	now := r.clock.now()
	r.raise(api.Incident{Type: api.DataLoss, Subtype: api.Overflow, Start: min(since, now.Add(-silence)).Std(), End: now.Std(), Note: note}, []*stream{s})
}

// forward writes the outbox, one round after another, so that each stream's values stay in order.
func (r *run) forward(ctx context.Context) error {
	var batch []fedValue
	for r.heard.Await(ctx, time.Hour) == nil && wait.Sleep(ctx, linger) == nil {
		r.mu.Lock()
		batch, r.feed.outbox = r.feed.outbox, batch[:0]
		r.mu.Unlock()
		if err := r.push(ctx, batch); err != nil {
			return err
		}
		clear(batch)
	}
	return nil
}

func (r *run) push(ctx context.Context, batch []fedValue) error {
	slices.SortFunc(batch, func(a, b fedValue) int {
		return cmp.Or(cmp.Compare(a.stream.ID, b.stream.ID), cmp.Compare(a.Time, b.Time))
	})
	buffer, giveBack := borrow()
	defer giveBack()
	all := make([]parcel, 0, len(batch))
	var parcels []*parcel
	var spans []series.Range
	for first, i := 0, 0; i < len(batch); i++ {
		if buffer.Append(batch[i].Value); i == len(batch)-1 || batch[i+1].stream != batch[i].stream {
			all = append(all, parcel{stream: batch[i].stream, events: buffer.Slice(first, i+1)})
			parcels, spans, first = append(parcels, &all[len(all)-1]), append(spans, r.grid.Cover(batch[first].Time, batch[i].Time)), i+1
		}
	}
	r.fit(parcels)
	if _, err := connector.InChunks(ctx, parcels, valuesPerPush, r.Sink.Writers(), func(ctx context.Context, some []*parcel) ([]struct{}, error) {
		return nil, r.write(ctx, r.Route.live, some)
	}); err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for i, p := range parcels {
		s := p.stream
		// The read that confirms these values writes them again, which counts their losses and shows their error.
		if p.err != nil || len(p.losses) > 0 {
			for j, _ := s.fed.find(spans[i].From); j < len(s.fed.values) && s.fed.values[j].at < spans[i].To; j++ {
				s.fed.values[j].fingerprint = 0
			}
			r.hint(s, series.Range{})
		}
		s.fed.underWay.From = spans[i].To
		r.release(s, series.Range{})
	}
	return nil
}

// confirmation is how a live read agrees with what the feed brought.
type confirmation struct {
	// delivered counts the values that need no second write, and witness is the slot of the last.
	delivered int
	witness   series.Time
	// known is how many the feed had brought when the read was looked at.
	known int
	// matched holds the slots that history has too.
	matched []series.Time
}

// confirm returns the events of a live read that the feed has not delivered already. The caller holds r.mu.
func (r *run) confirm(s *stream, events series.Column, hinted bool) (series.Column, confirmation) {
	var c confirmation
	marks := s.fed.values
	if len(marks) == 0 {
		return events, c
	}
	c.known, c.matched = len(marks), make([]series.Time, 0, len(marks))
	previous := series.MinTime
	return events.Filter(func(i int) bool {
		v := events.At(i)
		slot := r.grid.Cover(v.Time, v.Time)
		alone := !slot.Holds(previous) && (i == events.Len()-1 || !slot.Holds(events.Time(i+1)))
		previous = v.Time
		j, fed := s.fed.find(slot.From)
		switch {
		case !fed:
			// A server drops values from a channel without a word, and may have dropped edits with them.
			if j > 0 && j < len(marks) && !hinted && r.looks[s].changed == nil {
				r.overflowed(s, v.Time, "a channel left values out")
			}
			return true
		case alone && marks[j].fingerprint == fingerprint(v, s.SourceType) && !s.fed.underWay.Holds(v.Time):
			c.matched, c.delivered, c.witness = append(c.matched, slot.From), c.delivered+1, slot.From
			return false
		}
		c.matched = append(c.matched, slot.From)
		return true
	}), c
}

// retire forgets the feed's values that the cursor has passed, and doubts those that history did not bear out. The caller holds r.mu.
func (r *run) retire(s *stream, c confirmation) {
	passed, _ := s.fed.find(s.copiedTo(r.grid))
	for _, m := range s.fed.values[:min(passed, c.known)] {
		if _, matched := slices.BinarySearch(c.matched, m.at); !matched && !s.Snapshots && !s.Owed.Overlaps(r.grid.Cover(m.at, m.at)) {
			// It was deleted, or the point has begun to compress.
			r.suspect(s, r.grid.Cover(m.at, m.at))
			s.suspectCompression()
		}
	}
	s.fed.values = slices.Delete(s.fed.values, 0, passed)
}
