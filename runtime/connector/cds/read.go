package cds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// textWeight is how many numbers a text counts as in a page.
const textWeight = 10

// reading is one call of Read or Latest. CDS has no usable read of several streams.
type reading struct {
	*Destination
	// mu guards buffer.
	mu     sync.Mutex
	buffer *series.Column
}

// Read implements connector.Reader.
func (d *Destination) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	r, pages := reading{Destination: d, buffer: buffer}, make([]connector.Page, len(queries))
	ids := textsOf(queries, func(q connector.Query) string { return q.Target.ID })
	return r.fill(ctx, ids, pages, func(ctx context.Context, i int) error {
		pages[i].Through = queries[i].Window.From
		return r.window(ctx, queries[i], &pages[i])
	})
}

// Latest implements connector.Reader.
func (d *Destination) Latest(ctx context.Context, targets []connector.Target, before series.Time, count int, buffer *series.Column) ([]connector.Page, error) {
	r, pages := reading{Destination: d, buffer: buffer}, make([]connector.Page, len(targets))
	if count <= 0 {
		return pages, nil
	}
	query := url.Values{"startIndex": {grid.Snap(before - 1).String()}, "count": {strconv.Itoa(count)}, "reversed": {"true"}}
	return r.fill(ctx, textsOf(targets, func(t connector.Target) string { return t.ID }), pages, func(ctx context.Context, i int) error {
		events, err := r.fetch(ctx, targets[i], query, func(d *jx.Decoder, list func(*jx.Decoder) error) error { return list(d) })
		if err != nil {
			return err
		}
		// The buffer is copied when another stream's events make it grow.
		r.mu.Lock()
		events.Reverse()
		r.mu.Unlock()
		pages[i].Events = events
		return within(events, series.Range{From: series.MinTime, To: before}, count)
	})
}

func (r *reading) fill(ctx context.Context, ids []string, pages []connector.Page, read func(context.Context, int) error) ([]connector.Page, error) {
	outcomes, err := r.each(ctx, ids, read)
	if err != nil {
		return nil, fmt.Errorf("read values: %w", err)
	}
	for i := range pages {
		pages[i].Err = outcomes[i].Err
	}
	return pages, nil
}

func (r *reading) window(ctx context.Context, q connector.Query, page *connector.Page) error {
	if q.Window.Empty() {
		page.Through = q.Window.To
		return nil
	}
	count := r.eventsPerRead
	if layoutNamed(q.Target.Type).value == stringCode {
		count /= textWeight
	}
	count = max(1, min(count, q.Limit))
	// Unlike ours, the server's windows include their end.
	query := url.Values{"startIndex": {grid.Snap(q.Window.From).String()}, "endIndex": {grid.Snap(q.Window.To - 1).String()}}
	for token := ""; ; {
		query.Set("count", strconv.Itoa(count))
		query.Set("continuationToken", token)
		var next string
		events, err := r.fetch(ctx, q.Target, query, func(d *jx.Decoder, list func(*jx.Decoder) error) (err error) {
			next, err = decodePage(d, list)
			return err
		})
		if err == nil {
			err = within(events, series.Range{From: grid.Snap(q.Window.From), To: q.Window.To}, count)
		}
		switch n := events.Len(); {
		case hasStatus(err, http.StatusRequestTimeout) && count > 1:
			count = (count + 3) / 4
		case err != nil:
			return err
		case next == "":
			page.Events, page.Through = events, q.Window.To
			return nil
		case n > 0:
			page.Events, page.Through = events, min(grid.Next(events.Time(n-1)), q.Window.To)
			return nil
		case next == token:
			return fmt.Errorf("%w: an empty page leads to itself", errMalformed)
		default:
			token = next
		}
	}
}

func within(events series.Column, window series.Range, count int) error {
	if inside := events.Within(window); !events.Sorted() || inside.Len() != events.Len() || events.Len() > count {
		return fmt.Errorf("%w: its events are not those that were asked for", errMalformed)
	}
	return nil
}

// decodePage returns the continuation token, which is null or absent on the last page.
func decodePage(d *jx.Decoder, list func(*jx.Decoder) error) (token string, err error) {
	listed := false
	err = d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch {
		case string(key) == "Results":
			listed = true
			return list(d)
		case string(key) == "ContinuationToken" && d.Next() != jx.Null:
			token, err = d.Str()
			return err
		default:
			return d.Skip()
		}
	})
	if err == nil && !listed {
		err = errors.New("it has no Results")
	}
	return token, err
}

// fetch appends a reply's events to the buffer. envelope hands their array to list.
func (r *reading) fetch(ctx context.Context, target connector.Target, query url.Values, envelope func(d *jx.Decoder, list func(*jx.Decoder) error) error) (events series.Column, err error) {
	l, err := knownLayout(target.Type)
	if err != nil {
		return events, err
	}
	err = r.do(ctx, r.get(streamPath(target.ID)+"/Data?"+query.Encode()), func(reply transport.Reply) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		start, body := r.buffer.Len(), jx.DecodeBytes(reply.Body)
		err := envelope(body, func(d *jx.Decoder) error {
			return d.Arr(func(d *jx.Decoder) error {
				v, err := l.decode(d)
				r.buffer.Append(v)
				return err
			})
		})
		if err == nil && !errors.Is(body.Skip(), io.EOF) {
			err = errors.New("something follows its end")
		}
		if err != nil {
			return malformed(reply, err)
		}
		events = r.buffer.Slice(start, r.buffer.Len())
		return nil
	}, http.StatusOK)
	return events, err
}
