package values

import (
	"context"
	"errors"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const archiveGUID = "plant"

// plant is the world as a Source.
type plant struct{ *world }

var errEndpoint, errTag = errors.New("the endpoint is down"), errors.New("the tag is locked")

func (p plant) Capacity() connector.Capacity { return p.capacity }

func (p plant) tagOf(id series.TagID) *tag {
	_, index, _ := id.Parts()
	return p.tags[index]
}

func (p plant) Connect(ctx context.Context) (archive series.Archive, err error) {
	err = p.call(ctx, func() error {
		archive = series.Archive{GUID: archiveGUID, Name: "PISRV01", Now: p.now()}
		if p.wholeSeconds {
			archive.Now -= archive.Now % series.Time(time.Second)
		}
		if p.down {
			return errEndpoint
		}
		return nil
	})
	return archive, err
}

func (p plant) Traits(ctx context.Context, _ series.Archive, ids []series.TagID, learn func(map[series.TagID]connector.Traits)) error {
	traits := map[series.TagID]connector.Traits{}
	err := p.call(ctx, func() error {
		for _, id := range ids {
			traits[id] = connector.Traits{Compressing: !p.tagOf(id).uncompressed, Future: p.tagOf(id).future}
		}
		return p.traitsErr
	})
	if err == nil {
		learn(traits)
	}
	return err
}

func (p plant) Created(ctx context.Context, _ series.Archive, ids []series.TagID) (map[series.TagID]series.Time, error) {
	dates := map[series.TagID]series.Time{}
	return dates, p.call(ctx, func() error {
		for _, id := range ids {
			dates[id] = p.tagOf(id).created
		}
		return nil
	})
}

func (p plant) Newest(ctx context.Context, points []connector.Point, buffer *series.Column) ([]connector.Page, error) {
	return p.pages(ctx, points, buffer, func() error { p.probes++; return nil }, func(t *tag) series.Time {
		if newest, exists := t.newest(p.now()); exists {
			buffer.Append(newest)
		}
		return series.MaxTime
	})
}

func (p plant) Read(ctx context.Context, points []connector.Point, window series.Range, limit int, buffer *series.Column) ([]connector.Page, error) {
	if limit < 2 || limit*len(points) > p.capacity.Values || window.Empty() {
		p.t.Errorf("read of %d points, limit %d, window %v is outside %+v", len(points), limit, window, p.capacity)
	}
	p.locked(func() { p.reading++; p.mostReading = max(p.mostReading, p.reading) })
	defer p.locked(func() { p.reading-- })
	accept := func() error {
		if p.reads++; window.From < p.offlineBefore {
			return errEndpoint
		}
		return nil
	}
	pages, err := p.pages(ctx, points, buffer, accept, func(t *tag) series.Time {
		n := 0
		for v := range t.history(window, p.now(), p.omitsSnapshot) {
			buffer.Append(v)
			p.eventsRead++
			if n++; n == limit {
				return v.Time
			}
		}
		return window.To
	})
	var delay time.Duration
	p.locked(func() { delay = p.slowRead(window) })
	if wait.Sleep(ctx, delay) != nil {
		return nil, ctx.Err()
	}
	return pages, err
}

// pages answers one request. fill appends a tag's events to buffer, and returns the page's Through.
func (p plant) pages(ctx context.Context, points []connector.Point, buffer *series.Column,
	accept func() error, fill func(t *tag) series.Time,
) ([]connector.Page, error) {
	if len(points) == 0 || len(points) > p.capacity.Points {
		p.t.Errorf("request for %d points is outside %+v", len(points), p.capacity)
	}
	pages := make([]connector.Page, len(points))
	return pages, p.call(ctx, func() error {
		if err := accept(); err != nil {
			return err
		}
		for i, point := range points {
			t, before := p.tagOf(point.ID), buffer.Len()
			if pages[i].Err = p.tagFault(t.readErr); pages[i].Err == nil {
				through := fill(t)
				events := buffer.Slice(before, buffer.Len())
				pages[i] = connector.Page{Events: events.Within(series.Range{From: series.MinTime, To: through}), Through: through}
			}
		}
		return nil
	})
}
