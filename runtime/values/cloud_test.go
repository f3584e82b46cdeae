package values

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

var grid = series.Grid{Step: time.Millisecond, Slack: 16 * time.Microsecond}

const lostText, lostTwin = "text in a numeric tag", "shares a millisecond"

// cloud is the world as a Sink. It holds one value a millisecond, and text only in text tags.
type cloud struct{ *world }

func (cloud) Connect(context.Context) error { return nil }
func (cloud) Grid() series.Grid             { return grid }
func (cloud) Writers() int                  { return 2 }

func (cloud) Fit(target connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	kept := 0
	for i := range events.Len() {
		v := events.At(i)
		if v.Kind == series.Text && !target.SourceType.Textual() {
			lose(connector.Loss{Event: v, Reason: lostText})
			continue
		}
		if v.Time = grid.Snap(v.Time); kept > 0 && events.Time(kept-1) == v.Time {
			kept--
			lose(connector.Loss{Event: events.At(kept), Reason: lostTwin})
		}
		events.Set(kept, v)
		kept++
	}
	return events.Slice(0, kept)
}

func (c cloud) Write(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return c.change(ctx, items, func(index int, v series.Value) {
		if c.written++; c.countOnly {
			return
		}
		t, held := c.tags[index], c.held[index]
		version := t.version(v)
		switch old, overwrites := held[v.Time]; {
		case version < 0:
			c.t.Errorf("tag %d: wrote %+v, which the source never had", index, v)
		case overwrites && version < t.version(old):
			c.t.Errorf("tag %d: wrote %+v over its correction %+v", index, v, old)
		case t.uncompressed || c.snapshots(index) || t.isRevised(v.Time):
		case c.truth(index).byTime[v.Time] != v && c.saved[index].Provisional.At != grid.Slot(v.Time):
			c.t.Errorf("tag %d: wrote %+v, which is neither final nor recorded as provisional", index, v)
		}
		held[v.Time] = v
	})
}

func (c cloud) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return c.change(ctx, items, func(index int, v series.Value) {
		if kept, final := c.truth(index).byTime[grid.Snap(v.Time)]; final && !c.tags[index].offline.Holds(kept.Time) {
			c.t.Errorf("tag %d: withdrew %+v, which the source keeps", index, kept)
		}
		c.withdrawn++
		delete(c.held[index], grid.Snap(v.Time))
	})
}

// change applies one call. Where it fails, any part of it lands.
func (c cloud) change(ctx context.Context, items []connector.Item, apply func(index int, v series.Value)) ([]connector.Outcome, error) {
	var stall time.Duration
	c.locked(func() { stall = c.stall })
	if wait.Sleep(ctx, stall) != nil {
		return nil, ctx.Err()
	}
	outcomes := make([]connector.Outcome, len(items))
	return outcomes, c.call(ctx, func() error {
		if c.crashed {
			return errCrashed
		}
		broken, seen := c.chance(c.faults), map[int]bool{}
		for i, item := range items {
			index := indexOf(item.Target)
			if seen[index] || item.Events.Len() == 0 || !item.Events.Sorted() {
				c.t.Errorf("tag %d is repeated, empty or out of order in one call", index)
			}
			seen[index] = true
			refusal := c.tags[index].writeErr
			outcomes[i].Err = c.tagFault(refusal)
			for j := range item.Events.Len() {
				if refusal == nil && ((!broken && outcomes[i].Err == nil) || c.chance(0.5)) {
					apply(index, item.Events.At(j))
				}
			}
		}
		if c.afterChange(); broken {
			return errEndpoint
		}
		return nil
	})
}

func (c cloud) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	const pageSize = 40
	pages := make([]connector.Page, len(queries))
	return pages, c.call(ctx, func() error {
		for i, q := range queries {
			if q.Limit < 1 || q.Window.Empty() || q.Window != grid.Cover(q.Window.From, q.Window.To-1) {
				c.t.Errorf("query %+v is not for whole slots", q)
			}
			values, through := c.within(indexOf(q.Target), q.Window), q.Window.To
			if limit := min(q.Limit, pageSize); len(values) > limit {
				values, through = values[:limit], grid.Slot(values[limit].Time)
			}
			pages[i] = c.page(q.Target, values, buffer)
			pages[i].Through = through
		}
		return nil
	})
}

func (c cloud) Latest(ctx context.Context, targets []connector.Target, before series.Time, count int, buffer *series.Column) ([]connector.Page, error) {
	pages := make([]connector.Page, len(targets))
	return pages, c.call(ctx, func() error {
		for i, target := range targets {
			values := c.within(indexOf(target), series.Range{From: series.MinTime, To: before})
			pages[i] = c.page(target, values[max(0, len(values)-count):], buffer)
		}
		return nil
	})
}

func (c cloud) page(target connector.Target, values []series.Value, buffer *series.Column) connector.Page {
	if err := c.tagFault(c.tags[indexOf(target)].writeErr); err != nil {
		return connector.Page{Err: err}
	}
	for _, v := range values {
		buffer.Append(v)
	}
	return connector.Page{Events: buffer.Slice(buffer.Len()-len(values), buffer.Len())}
}

// within returns what the destination holds of a tag in window. One that only counts pretends to hold everything.
func (w *world) within(index int, window series.Range) (values []series.Value) {
	if w.countOnly {
		return w.fitted(index, window, w.now())
	}
	for at, v := range w.held[index] {
		if window.Holds(at) {
			values = append(values, v)
		}
	}
	slices.SortFunc(values, func(a, b series.Value) int { return cmp.Compare(a.Time, b.Time) })
	return values
}

// put stores a value as another tool would.
func (w *world) put(index int, arrivals ...arrival) {
	w.locked(func() {
		for _, a := range arrivals {
			w.held[index][a.Time] = a.Value
			w.excuse(index, a.Time)
		}
	})
}

// lose removes values behind the task's back.
func (w *world) lose(index int, offsets ...time.Duration) {
	w.locked(func() {
		for _, offset := range offsets {
			delete(w.held[index], epoch.Add(offset))
			w.excuse(index, epoch.Add(offset))
		}
	})
}

func (w *world) excuse(index int, at series.Time) {
	w.excused[index] = w.excused[index].Add(grid.Cover(at, at))
}

// backup returns the function that puts the destination back to how it is now.
func (w *world) backup() (restore func()) {
	var kept []map[series.Time]series.Value
	w.locked(func() {
		for _, held := range w.held {
			kept = append(kept, maps.Clone(held))
		}
	})
	return func() {
		w.locked(func() {
			for index := range kept {
				for at, v := range w.held[index] {
					if kept[index][at] != v {
						w.excuse(index, at)
					}
				}
				w.held[index] = maps.Clone(kept[index])
			}
		})
	}
}

func indexOf(target connector.Target) int {
	index, _ := strconv.Atoi(target.ID)
	return index
}
