package values

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var grid = series.Grid{Step: time.Millisecond, Slack: 16 * time.Microsecond}

const lostText, lostTwin = "text in a numeric tag", "shares a millisecond"

// cloud is the world as a Destination. It holds one value a millisecond, and text only in text tags.
type cloud struct {
	*world
	connector.Definitions
}

func (cloud) Connect(context.Context) error { return nil }
func (cloud) Scope() string                 { return "cloud" }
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
		if want, final := c.truth(index).byTime[v.Time]; (!final || want != v) && c.saved[index].Provisional.At != grid.Slot(v.Time) {
			c.t.Errorf("tag %d: wrote %+v, which is neither final nor recorded as provisional", index, v)
		}
		c.held[index][v.Time] = v
	})
}

func (c cloud) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return c.change(ctx, items, func(index int, v series.Value) {
		if kept, final := c.truth(index).byTime[grid.Snap(v.Time)]; final {
			c.t.Errorf("tag %d: withdrew %+v, which the source keeps", index, kept)
		}
		c.withdrawn++
		delete(c.held[index], grid.Snap(v.Time))
	})
}

// change applies one call. Where it fails, any part of it lands.
func (c cloud) change(ctx context.Context, items []connector.Item, apply func(index int, v series.Value)) ([]connector.Outcome, error) {
	if !sleep(ctx, c.stall) {
		return nil, ctx.Err()
	}
	outcomes := make([]connector.Outcome, len(items))
	return outcomes, c.call(ctx, func() error {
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
		if broken {
			return errEndpoint
		}
		return nil
	})
}

func (c cloud) Read(ctx context.Context, target connector.Target, window series.Range) (page connector.Page, err error) {
	const pageSize = 40
	err = c.call(ctx, func() error {
		index := indexOf(target)
		page = connector.Page{Through: window.To, Err: c.tags[index].writeErr}
		for _, at := range slices.Sorted(maps.Keys(c.held[index])) {
			if at < window.From || at >= window.To {
				continue
			}
			if page.Events.Len() == pageSize {
				page.Through = grid.Slot(at)
				break
			}
			page.Events.Append(c.held[index][at])
		}
		return nil
	})
	return page, err
}

func indexOf(target connector.Target) int {
	index, _ := strconv.Atoi(target.ID)
	return index
}
