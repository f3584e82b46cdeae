package cds

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// Smaller bodies fit a packet as they are.
	compressFrom = 1024
	// timesPerDelete keeps a URL within queryBytes.
	timesPerDelete = 40
)

func itemID(item connector.Item) string { return item.Target.ID }

// Write implements connector.Sink. A stream's events go oldest first, as CDS is slow otherwise.
func (d *Destination) Write(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.each(ctx, textsOf(items, itemID), func(ctx context.Context, i int) error {
		l, err := knownLayout(items[i].Target.Type)
		if err != nil {
			return err
		}
		return d.put(ctx, items[i].Target.ID, l, items[i].Events)
	})
}

// put cuts by encoded size, and smaller still if the server refuses that or runs out of time.
func (d *Destination) put(ctx context.Context, id string, l layout, events series.Column) error {
	w := jx.GetWriter()
	defer jx.PutWriter(w)
	var v series.Value
	for sent, limit := 0, d.bytesPerWrite; sent < events.Len(); {
		w.Reset()
		next := sent
		for separator := byte('['); next < events.Len() && len(w.Buf) < limit; next, separator = next+1, ',' {
			w.Buf = append(w.Buf, separator)
			events.Load(next, &v)
			l.encode(w, &v)
		}
		w.ArrEnd()
		// Either way the body is a copy, as net/http can go on reading it after an early reply.
		r := d.request(http.MethodPut, streamPath(id)+"/Data")
		if r.Body = w.Buf; len(r.Body) >= compressFrom {
			r = r.Gzipped()
		} else {
			r.Body = bytes.Clone(r.Body)
		}
		switch err := d.command(ctx, r); {
		case err == nil:
			sent = next
		case next-sent > 1 && hasStatus(err, http.StatusRequestEntityTooLarge, http.StatusRequestTimeout):
			limit = min(limit, len(w.Buf)) / 2
		default:
			return err
		}
	}
	return nil
}

// Withdraw implements connector.Sink.
func (d *Destination) Withdraw(ctx context.Context, items []connector.Item) ([]connector.Outcome, error) {
	return d.each(ctx, textsOf(items, itemID), func(ctx context.Context, i int) error {
		times := textsOf(items[i].Events.Values(), func(v series.Value) string { return grid.Snap(v.Time).String() })
		for some := range slices.Chunk(slices.Compact(times), timesPerDelete) {
			if err := d.delete(ctx, items[i].Target.ID, some); err != nil {
				return err
			}
		}
		return nil
	})
}

// delete tries all the times at once, which fails whole if one has no event. A window of one instant never does.
func (d *Destination) delete(ctx context.Context, id string, times []string) error {
	send := func(query url.Values) error {
		return d.command(ctx, d.request(http.MethodDelete, streamPath(id)+"/Data?"+query.Encode()))
	}
	if len(times) > 1 {
		if err := send(url.Values{"index": times}); !hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict) {
			return err
		}
	}
	for _, t := range times {
		if err := send(url.Values{"startIndex": {t}, "endIndex": {t}}); err != nil {
			return err
		}
	}
	return nil
}
