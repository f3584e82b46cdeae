package values

import (
	"context"
	"errors"
	"sort"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const archiveGUID = "plant"

// arrival is an event, with when it reaches the archive.
type arrival struct {
	series.Value
	at series.Time
	// discarded says that compression drops the event once the next arrives.
	discarded bool
}

// tag is all that will ever arrive for a point, in order.
type tag struct {
	typ     series.Type
	count   int
	arrival func(i int) arrival
	// readErr and writeErr make every call fail for this tag alone.
	readErr, writeErr error
}

func listed(arrivals ...arrival) *tag {
	return &tag{typ: series.Float64, count: len(arrivals), arrival: func(i int) arrival { return arrivals[i] }}
}

// periodic returns a tag with an event at each step from the start of the bubble's time plus from, up to plus to.
func periodic(from, to, step time.Duration) *tag {
	return &tag{typ: series.Float64, count: int((to-from-1)/step) + 1, arrival: func(i int) arrival {
		return event(from+time.Duration(i)*step, float64(i))
	}}
}

// epoch is when every synctest bubble starts.
var epoch = series.TimeOf(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))

func event(offset time.Duration, number float64) arrival {
	return arrival{Value: series.Value{Time: epoch.Add(offset), Number: number}, at: epoch.Add(offset)}
}

func (t *tag) arrived(now series.Time) int {
	return sort.Search(t.count, func(i int) bool { return t.arrival(i).at > now })
}

// archived returns the events that remain once all have arrived.
func (t *tag) archived() (events series.Column) {
	for i := range t.count {
		if a := t.arrival(i); !a.discarded || i == t.count-1 {
			events.Append(a.Value)
		}
	}
	return events
}

// plant is the world as a Source.
type plant struct{ *world }

var errEndpoint, errTag = errors.New("the endpoint is down"), errors.New("the tag is locked")

func (p plant) Capacity() connector.Capacity { return p.capacity }

func (p plant) Connect(ctx context.Context) (archive series.Archive, err error) {
	err = p.call(ctx, func() error {
		archive = series.Archive{GUID: archiveGUID, Name: "PISRV01", Now: p.now()}
		if p.wholeSeconds {
			archive.Now -= archive.Now % series.Time(time.Second)
		}
		return nil
	})
	return archive, err
}

func (p plant) Newest(ctx context.Context, points []connector.Point, buffer *series.Column) ([]connector.Page, error) {
	return p.pages(ctx, points, buffer, func() error { p.probes++; return nil }, func(t *tag, arrived int) series.Time {
		if arrived > 0 {
			buffer.Append(t.arrival(arrived - 1).Value)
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
	return p.pages(ctx, points, buffer, accept, func(t *tag, arrived int) series.Time {
		i := sort.Search(arrived, func(i int) bool { return t.arrival(i).Time >= window.From })
		for n := 0; i < arrived && t.arrival(i).Time < window.To; i++ {
			a, snapshot := t.arrival(i), i == arrived-1
			if (snapshot && p.omitsSnapshot) || (!snapshot && a.discarded) {
				continue
			}
			buffer.Append(a.Value)
			p.eventsRead++
			if n++; n == limit {
				return a.Time
			}
		}
		return window.To
	})
}

// pages answers one request. fill appends a tag's events to buffer, and returns the page's Through.
func (p plant) pages(ctx context.Context, points []connector.Point, buffer *series.Column,
	accept func() error, fill func(t *tag, arrived int) series.Time,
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
			_, index, _ := point.ID.Parts()
			t, before := p.tags[index], buffer.Len()
			if pages[i].Err = p.tagFault(t.readErr); pages[i].Err == nil {
				through := fill(t, t.arrived(p.now()))
				events := buffer.Slice(before, buffer.Len())
				pages[i] = connector.Page{Events: events.Within(series.Range{From: series.MinTime, To: through}), Through: through}
			}
		}
		return nil
	})
}
