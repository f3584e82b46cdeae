package stage

import (
	"context"
	"math"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// span is a tag's id, the start and end of a window, and the most events to read in it.
type span [4]int64

func newSpan(target connector.Target, window series.Range, limit int) span {
	return span{parseID(target.ID), int64(window.From), int64(window.To), int64(limit)}
}

// order is an ORDER BY list.
type order string

const (
	oldestFirst order = "time_ns, seq"
	newestFirst order = "time_ns DESC, seq DESC"
)

// Read implements connector.Reader.
func (d *Destination) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	// One more event than the limit shows whether the last slot is whole.
	limit := func(q connector.Query) int { return max(1, min(q.Limit, d.sizes.events)) }
	spans := make([]span, len(queries))
	for i, q := range queries {
		spans[i] = newSpan(q.Target, q.Window, limit(q)+1)
	}
	pages, err := d.read(ctx, spans, oldestFirst, buffer)
	if err != nil {
		return nil, err
	}
	for i, q := range queries {
		page := &pages[i]
		if page.Through = q.Window.To; page.Events.Len() > limit(q) {
			if err := d.cut(ctx, q.Target, page, buffer); err != nil {
				return nil, err
			}
		}
		if page.Err != nil {
			page.Through = q.Window.From
		}
	}
	return pages, nil
}

// cut ends a page before its last slot. If that is its only one, it reads all of that slot instead.
func (d *Destination) cut(ctx context.Context, target connector.Target, page *connector.Page, buffer *series.Column) error {
	first, last := page.Events.Time(0), page.Events.Time(page.Events.Len()-1)
	if first < last {
		page.Events, page.Through = page.Events.Within(series.Range{From: first, To: last}), last
		return nil
	}
	slot, err := d.read(ctx, []span{newSpan(target, series.Range{From: first, To: first + 1}, math.MaxInt32)}, oldestFirst, buffer)
	if err == nil {
		*page = connector.Page{Events: slot[0].Events, Through: first + 1, Err: slot[0].Err}
	}
	return err
}

// Latest implements connector.Reader.
func (d *Destination) Latest(ctx context.Context, targets []connector.Target, before series.Time, count int, buffer *series.Column) ([]connector.Page, error) {
	spans := make([]span, len(targets))
	for i, target := range targets {
		spans[i] = newSpan(target, series.Range{From: series.MinTime, To: before}, max(count, 0))
	}
	pages, err := d.read(ctx, spans, newestFirst, buffer)
	for i := range pages {
		pages[i].Events.Reverse()
	}
	return pages, err
}

// read returns a page for each span, with its events or else ErrGone.
func (d *Destination) read(ctx context.Context, spans []span, by order, buffer *series.Column) ([]connector.Page, error) {
	pages := make([]connector.Page, 0, len(spans))
	for chunk := range slices.Chunk(spans, d.sizes.tags) {
		start, counts, exists := buffer.Len(), make([]int, len(chunk)), make(map[int64]bool, len(chunk))
		err := d.request(ctx, "read values", func(ctx context.Context, p *pools) error {
			var row eventRow
			if err := d.db.scan(ctx, p.reader, chunk, by, &row, func(i int) { buffer.Append(row.value()); counts[i]++ }); err != nil {
				return err
			}
			// The tags come last, so that one deleted meanwhile does not pass for an empty one.
			var id int64
			return sqldb.Each(ctx, p.reader, []any{&id}, func() { exists[id] = true },
				d.db.sql(`SELECT t.id FROM {{rows}} AS r CROSS JOIN {{schema}}tags AS t WHERE `+withID), asRows(chunk))
		})
		if err != nil {
			return nil, err
		}
		for i, s := range chunk {
			page := connector.Page{Err: connector.ErrGone}
			if exists[s[0]] {
				page = connector.Page{Events: buffer.Slice(start, start+counts[i])}
			}
			pages, start = append(pages, page), start+counts[i]
		}
	}
	return pages, nil
}
