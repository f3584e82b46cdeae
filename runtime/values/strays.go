package values

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// exposedRanges bounds what a stream remembers of the writes that a stray may have doubled.
const exposedRanges = 8

// strays is what a run knows of writes whose outcome was never heard. A Stepwise sink may carry
// one out after its repeat has looked, and then holds the values twice.
type strays struct {
	// sink is nil where repeating a write is harmless whenever it lands.
	sink connector.Stepwise
	// left says that this run has given a write up, and settled that those of earlier runs are dealt with.
	left, settled bool
}

// expectStrays notes when the last run's writes must have landed, and that this one's may be cut short too.
func (r *run) expectStrays(ctx context.Context) error {
	if r.strays.sink, _ = r.Sink.(connector.Stepwise); r.strays.sink == nil {
		return nil
	}
	r.locked(func() {
		cutShort := r.report.State.Writing
		r.amend(func(state *store.TaskState) {
			if state.Writing = true; cutShort {
				state.StraysUntil = series.Now().Add(r.strays.sink.Overdue())
			}
		})
		// A stray could put back a provisional event after this run has withdrawn it.
		for _, s := range r.streamsAndOff(true) {
			if cutShort && s.Provisional != store.NoSlot && s.Provisional.Digest == 0 {
				s.abandon(r.grid)
				r.touch(s)
			}
		}
	})
	return r.save(ctx)
}

// endWrites spares the next run its watch for strays, if every write was answered.
func (r *run) endWrites() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.strays.sink != nil && !r.strays.left {
		r.amend(func(state *store.TaskState) { state.Writing = false })
	}
}

// straysAbout reports whether an earlier run's write may yet land. The caller holds r.mu.
func (r *run) straysAbout() bool { return series.Now() < r.report.State.StraysUntil }

// expose remembers what is written while strays are about.
func (r *run) expose(parcels []*parcel) {
	if r.strays.sink == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.straysAbout() {
		return
	}
	for _, p := range parcels {
		if s, n := p.stream, p.events.Len(); n > 0 {
			// Nobody has asked for what lies between an operator's repair and the task's own copy.
			all := s.Exposed.Add(r.grid.Cover(p.events.Time(0), p.events.Time(n-1)))
			s.Exposed = all.Within(s.beforeCopy()).Coarsen(exposedRanges).Union(all.Remove(s.beforeCopy()).Coarsen(exposedRanges))
			r.touch(s)
		}
	}
}

// beforeCopy is where only the repair of an operator's range or of somebody else's event writes.
func (s *stream) beforeCopy() series.Range {
	return series.Range{From: series.MinTime, To: s.copiedFrom()}
}

// settleStrays has the exposed ranges compared, once no stray can land any more.
func (r *run) settleStrays() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.strays.settled || r.straysAbout() {
		return
	}
	r.strays.settled = true
	for _, s := range r.streamsAndOff(true) {
		for _, span := range s.Exposed {
			parts := s.copied(r.grid, span).Add(span.Clip(s.beforeCopy()))
			if s.Future {
				parts = parts.Add(span.Clip(series.Range{From: s.copiedTo(r.grid), To: series.MaxTime}))
			}
			r.owe(s, doubtedLane, parts...)
			s.Exposed = nil
			r.touch(s)
		}
	}
	for _, s := range r.streams {
		if len(s.Abandoned) > 0 {
			r.hint(s, series.Range{})
		}
	}
}
