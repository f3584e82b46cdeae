package pi

import (
	"context"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// spareEvents is room in a page for the archive's own events, and for the instant at which it is cut.
const spareEvents = 4

// Read implements connector.Reader. Events that share a timestamp come in any order, and all together even if they exceed the limit.
func (d *Destination) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	pages, scans := make([]connector.Page, len(queries)), make([]*scan, len(queries))
	for i, q := range queries {
		pages[i].Through = q.Window.To
		limit := max(q.Limit, 1)
		scans[i] = &scan{target: q.Target, window: q.Window, limit: limit, named: q.Named, take: func(events series.Column, through series.Time) series.Time {
			if events.Len() == 0 {
				return through
			}
			if events.Len() > limit {
				through = max(events.Time(limit), d.Grid().Next(events.Time(0)))
			}
			pages[i] = connector.Page{Events: copyTo(buffer, events.Within(series.Range{From: series.MinTime, To: through})), Through: min(through, q.Window.To)}
			return q.Window.To
		}}
	}
	if err := d.scanAll(ctx, scans); err != nil {
		return nil, err
	}
	var read candidates
	for i, s := range scans {
		if s.err != nil {
			pages[i] = connector.Page{Through: queries[i].Window.From, Err: s.err}
		}
		read.addColumn(s.target, pages[i].Events)
	}
	return pages, d.markNative(ctx, read)
}

func copyTo(buffer *series.Column, events series.Column) series.Column {
	start := buffer.Len()
	for i := range events.Len() {
		buffer.Append(events.At(i))
	}
	return buffer.Slice(start, buffer.Len())
}

// Latest implements connector.Reader.
func (d *Destination) Latest(ctx context.Context, targets []connector.Target, before series.Time, count int, buffer *series.Column) ([]connector.Page, error) {
	if _, err := d.connected(ctx); err != nil {
		return nil, err
	}
	if count <= 0 || before <= 0 {
		return make([]connector.Page, len(targets)), nil
	}
	var pages []connector.Page
	capacity, limit := d.source.Capacity(), count+spareEvents
	for group := range slices.Chunk(targets, max(1, min(capacity.Points, capacity.Values/limit))) {
		some, err := d.latest(ctx, group, before, count, limit, buffer)
		if err != nil {
			return nil, err
		}
		pages = append(pages, some...)
	}
	failed := map[string]*error{}
	for i := range pages {
		if pages[i].Err != nil {
			failed[targets[i].ID] = &pages[i].Err
		}
	}
	return pages, d.explain(ctx, failed)
}

func (d *Destination) latest(ctx context.Context, targets []connector.Target, before series.Time, count, limit int, buffer *series.Column) ([]connector.Page, error) {
	points := make([]connector.Point, len(targets))
	for i, target := range targets {
		points[i] = pointOf(target)
	}
	pages, err := d.source.readEnd(ctx, newestEnd, points, series.Range{To: before.Add(margin)}, limit, new(series.Column))
	if err != nil {
		return nil, err
	}
	var read candidates
	for i, page := range pages {
		pages[i].Events = d.asHeld(page.Events, targets[i], series.Range{To: before}, false)
		read.addColumn(targets[i], pages[i].Events)
	}
	if err := d.markNative(ctx, read); err != nil {
		return nil, err
	}
	for i, page := range pages {
		events := page.Events.Filter(func(i int) bool { return !isNative(page.Events.At(i)) })
		switch n := events.Len(); {
		case page.Err != nil:
			pages[i] = connector.Page{Err: page.Err}
		case n >= count || page.Through == 0:
			pages[i] = connector.Page{Events: copyTo(buffer, events.Slice(max(0, n-count), n))}
		case len(targets) == 1 && limit >= d.source.allowance.values():
			pages[i] = connector.Page{Err: errCrowded}
		default:
			further, err := d.latest(ctx, targets[i:i+1], before, count, 4*limit, buffer)
			if err != nil {
				return nil, err
			}
			pages[i] = further[0]
		}
	}
	return pages, nil
}
