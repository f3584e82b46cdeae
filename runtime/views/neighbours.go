package views

import (
	"context"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// neighbourPage leaves room for events that share the neighbour's time.
const neighbourPage = 16

// neighbours reads a few events next to a time for each point, in as few requests as the source allows.
func (v *View) neighbours(ctx context.Context, points []connector.Point, read func(context.Context, []connector.Point, int, *series.Column) ([]connector.Page, error)) ([]connector.Page, error) {
	capacity := v.Source.Capacity()
	pages, err := connector.InChunks(ctx, points, max(1, min(capacity.Points, capacity.Values/neighbourPage)), capacity.Requests,
		func(ctx context.Context, some []connector.Point) ([]connector.Page, error) {
			return read(ctx, some, neighbourPage, new(series.Column))
		})
	if err != nil {
		return nil, fmt.Errorf("read the source: %w", err)
	}
	return pages, nil
}

// plain reports whether each row is one event of a tag, and so needs no neighbour.
func (v *View) plain() bool { return v.Spec.Is(api.RecordedView) && v.Spec.Shape == nil }

// reachBack makes each stream that has yet to join start a few events before its first row, however old those are:
// the last of them may be deleted. The value loop deletes nothing at the very start of a stream, so that lies just before.
func (r *run) reachBack(ctx context.Context, task *values.Task) error {
	var joining []*store.Stream
	var points []connector.Point
	before := r.now()
	for i := range task.Streams {
		if s := &task.Streams[i]; s.HistoryStart != task.Spec.HistoryStart {
			joining, points = append(joining, s), append(points, connector.Point{ID: s.SourceID, Type: s.SourceType})
			for _, m := range r.inputs[s.ID].matches {
				before = min(before, m.From)
			}
		}
	}
	if r.plain() {
		for _, s := range joining {
			s.FormerFloor = max(before-1, 0)
		}
		return nil
	}
	pages, err := r.neighbours(ctx, points, func(ctx context.Context, some []connector.Point, limit int, buffer *series.Column) ([]connector.Page, error) {
		return r.Source.Preceding(ctx, some, before, limit, buffer)
	})
	for i, page := range pages {
		switch {
		case page.Err != nil:
			// Its error shows when the loop reads it. Should that pass, all of its history is slower, and never wrong.
			joining[i].FormerFloor = 0
		case page.Events.Len() > 0:
			joining[i].FormerFloor = max(page.Events.Time(0)-1, 0)
		default:
			joining[i].FormerFloor = min(before, max(page.Through-1, 0))
		}
	}
	return err
}

// reachAhead adds each tag's first event after history_end, which the last rows are interpolated towards.
func (r *run) reachAhead(ctx context.Context) error {
	beyond := series.Range{From: r.Window.To, To: r.now()}
	if beyond.Empty() || r.plain() || !r.Spec.Is(api.RecordedView, api.AssetView, api.EventView) {
		return nil
	}
	points := make([]connector.Point, len(r.streams))
	for i := range r.streams {
		points[i] = connector.Point{ID: r.streams[i].SourceID, Type: r.streams[i].SourceType}
	}
	pages, err := r.neighbours(ctx, points, func(ctx context.Context, some []connector.Point, limit int, buffer *series.Column) ([]connector.Page, error) {
		return r.Source.Read(ctx, some, beyond, limit, buffer)
	})
	var items []connector.Item
	for i, page := range pages {
		if target := (connector.Target{ID: string(points[i].ID), SourceType: points[i].Type}); page.Events.Len() > 0 {
			first := page.Events.Slice(0, instantEnd(&page.Events, 0, page.Events.Time(0)))
			items = append(items, connector.Item{Target: target, Events: r.replica.Fit(target, first, func(connector.Loss) {})})
		}
	}
	if err == nil {
		_, err = r.replica.Write(ctx, items)
	}
	return err
}
