package views

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// replica is the value loop's sink: the view's own copy of its inputs, in the store. A topic or a
// data lake cannot be compared with the source, and this can. Each write notes exactly what it changed.
type replica struct {
	store *store.Store
	lease store.Lease
	// streams holds the stream ids by tag.
	streams map[series.TagID]int64
	// edited is raised after each write that changed something.
	edited wait.Signal
	// snapshots is set for a view that tells current values.
	snapshots *snapshots
	// writing is held from reading blocks to replacing them, since two ranges can share one.
	writing sync.Mutex
}

func (*replica) Connect(context.Context) error { return nil }

func (*replica) Grid() series.Grid { return series.Grid{Step: time.Nanosecond} }

func (*replica) Writers() int { return 2 }

func (r *replica) streamOf(target connector.Target) int64 { return r.streams[series.TagID(target.ID)] }

// Fit gives each event one form, so that reading it again is no change.
func (*replica) Fit(target connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	single := target.SourceType == series.Float32 || target.SourceType == series.Float16
	var v series.Value
	for i := range events.Len() {
		if events.Load(i, &v); v.Kind == series.Number && v.Text == "" && (!single || float64(float32(v.Number)) != v.Number) {
			continue
		}
		source := v
		switch {
		case v.Kind == series.SystemState || v.Kind == series.Empty:
			v.Number = 0
		case single && float64(float32(v.Number)) == v.Number && v.Number != math.Trunc(v.Number):
			// PI prints such a value both short and widened.
			var digits [32]byte
			v.Number, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], v.Number, 'e', -1, 32)), 64) // it has just been formatted
		}
		if v.Text != "" {
			if v.Text = series.Storable(v.Text); v.Text != source.Text {
				lose(connector.Loss{Event: source, Reason: "changed: a view holds neither NUL nor invalid UTF-8 in a text"})
			}
		}
		if v != source {
			events.Set(i, v)
		}
	}
	return events
}

func (r *replica) Write(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	if r.snapshots == nil {
		return r.apply(ctx, items, false)
	}
	items = slices.Clone(items)
	for i, item := range items {
		items[i].Events = r.snapshots.flag(series.TagID(item.Target.ID), item.Events)
	}
	outcomes, err := r.apply(ctx, items, false)
	if err == nil {
		r.snapshots.wrote(items)
	}
	return outcomes, err
}

func (r *replica) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return r.apply(ctx, items, true)
}

// apply replaces the instants of the items' events with those events, or with none.
func (r *replica) apply(ctx context.Context, items []connector.Item, withdraw bool) ([]connector.Outcome, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	var old, next []store.Block
	var edits []store.Edit
	var held series.Column
	for _, item := range items {
		id, events := r.streamOf(item.Target), item.Events
		span := spanOf(events)
		blocks, err := r.store.Blocks(ctx, store.BlockQuery{StreamID: id, Span: span, Before: smallBlock, Limit: math.MaxInt32})
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 && !withdraw {
			next, edits = pack(next, id, events), append(edits, store.Edit{StreamID: id, Range: span})
			continue
		}
		held.Reset()
		if err := unpack(&held, blocks...); err != nil {
			return nil, err
		}
		if merged, made := merge(id, held, events, withdraw); len(made) > 0 {
			old, next, edits = append(old, blocks...), pack(next, id, merged), append(edits, made...)
		}
	}
	if len(edits) > 0 {
		if err := r.store.ReplaceBlocks(ctx, r.lease, old, next, edits); err != nil {
			return nil, err
		}
		r.edited.Raise()
	}
	return make([]connector.Outcome, len(items)), nil
}

func spanOf(events series.Column) series.Range {
	return series.Range{From: events.Time(0), To: events.Time(events.Len()-1) + 1}
}

// merge returns the events after a write, and its edits, which hold no instant that stays as it was.
func merge(streamID int64, held, events series.Column, withdraw bool) (merged series.Column, edits []store.Edit) {
	take := func(from *series.Column, first, end int) {
		for i := first; i < end; i++ {
			merged.Append(from.At(i))
		}
	}
	h, adjoins := 0, false
	for e := 0; e < events.Len(); {
		at := events.Time(e)
		for ; h < held.Len() && held.Time(h) < at; h++ {
			merged.Append(held.At(h))
			adjoins = false
		}
		heldEnd, eventsEnd := instantEnd(&held, h, at), instantEnd(&events, e, at)
		was, is := held.Slice(h, heldEnd), events.Slice(e, eventsEnd)
		if withdraw {
			is = series.Column{}
		}
		edit := store.Edit{StreamID: streamID, Range: series.Range{From: at, To: at + 1}}
		switch {
		case alike(was, is):
			is, adjoins = was, false
		case is.Len() < was.Len():
			edit.Held = was.Len()
			edits, adjoins = append(edits, edit), false
		case adjoins:
			edits[len(edits)-1].To = edit.To
		default:
			edits, adjoins = append(edits, edit), true
		}
		take(&is, 0, is.Len())
		h, e = heldEnd, eventsEnd
	}
	take(&held, h, held.Len())
	return merged, edits
}

// instantEnd returns the index of the first event from i on that is not at a time.
func instantEnd(events *series.Column, i int, at series.Time) int {
	for i < events.Len() && events.Time(i) == at {
		i++
	}
	return i
}

func (r *replica) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	pages := make([]connector.Page, len(queries))
	for i, q := range queries {
		t := newTrack(ctx, r.store, r.streamOf(q.Target), q.Window, exactly)
		first, through := buffer.Len(), q.Window.To
		for ; t.before(q.Window.To); t.pop() {
			if buffer.Len()-first >= max(q.Limit, 1) && t.next.Time != t.last.Time {
				through = t.next.Time
				break
			}
			buffer.Append(t.next)
		}
		if t.err != nil {
			return nil, t.err
		}
		pages[i] = connector.Page{Events: buffer.Slice(first, buffer.Len()), Through: through}
	}
	return pages, nil
}

// Latest serves takeovers, and a view has none.
func (*replica) Latest(context.Context, []connector.Target, series.Time, int, *series.Column) ([]connector.Page, error) {
	return nil, errors.ErrUnsupported
}
