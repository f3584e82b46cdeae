package values

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// headroom is how much larger than the expected events a page should be.
	headroom = 1.3
	// textWeight allows for a text being up to ten times the size of a number's JSON.
	textWeight   = 10
	smallestPage = 16
	// A stream may share a window that is wider than its own range while it would
	// re-read at most wasteShare of what it needs, plus wasteEvents.
	wasteShare  = 0.05
	wasteEvents = 4
)

// claim is a range of one stream that is about to be read.
type claim struct {
	stream *stream
	reader *reader
	// lane is nil for a live read.
	lane *lane
	span series.Range
}

// expected estimates the stream's events in r. Without a better guess it assumes one in
// the claim, which groups quiet streams by the age of their cursors.
func (c claim) expected(r series.Range) float64 {
	density := c.reader.density
	if density == 0 {
		density = 1 / float64(max(c.span.Length(), 1))
	}
	return density * float64(r.Length())
}

// wastes reports whether reading window would bring too much from either side of the claim.
func (c claim) wastes(window series.Range) bool {
	return c.expected(window) > (1+wasteShare)*c.expected(c.span)+wasteEvents
}

// weight is how much of a read's capacity each of the stream's events takes. It always leaves room for a page.
func weight(s *stream, capacity connector.Capacity) int {
	if s.SourceType.Textual() {
		return max(1, min(textWeight, capacity.Values/smallestPage))
	}
	return 1
}

// group is the claims that share one request, and so one window and one limit.
type group struct {
	capacity connector.Capacity
	claims   []claim
	window   series.Range
	weight   int
	// need is the page size that the densest claim calls for.
	need float64
}

// admit adds c if it fits. The first always does, and no later one may start before it.
func (g *group) admit(c claim) bool {
	window := c.span
	if len(g.claims) > 0 {
		window = series.Range{From: g.window.From, To: max(g.window.To, c.span.To)}
	}
	need := max(g.need, headroom*c.expected(series.Range{From: window.From, To: c.span.To})+wasteEvents)
	total := g.weight + weight(c.stream, g.capacity)
	if len(g.claims) > 0 {
		if g.full() || c.reader.stalls > 1 || c.span.From >= g.window.To || need*float64(total) > float64(g.capacity.Values) || c.wastes(window) {
			return false
		}
		if window != g.window && slices.ContainsFunc(g.claims, func(member claim) bool { return member.wastes(window) }) {
			return false
		}
	}
	g.claims, g.window, g.weight, g.need = append(g.claims, c), window, total, need
	return true
}

func (g *group) full() bool {
	return len(g.claims) >= g.capacity.Points || g.claims[0].reader.stalls > 1 || g.need*float64(g.weight+1) > float64(g.capacity.Values)
}

// pack divides claims among groups, in the order of their starts.
func pack(claims []claim, capacity connector.Capacity) []*group {
	const openGroups = 4
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.span.From, b.span.From) })
	var groups []*group
	for _, c := range claims {
		if !slices.ContainsFunc(groups[max(0, len(groups)-openGroups):], func(g *group) bool { return g.admit(c) }) {
			g := &group{capacity: capacity}
			g.admit(c)
			groups = append(groups, g)
		}
	}
	return groups
}

// read returns a page for each claim, cut to the claim and to whole slots. A
// page whose Through is still the claim's start gained nothing, and can be read again.
func (r *run) read(ctx context.Context, room share, g *group, buffer *series.Column) ([]connector.Page, error) {
	points := make([]connector.Point, len(g.claims))
	for i, c := range g.claims {
		points[i] = c.stream.point()
	}
	limit := g.capacity.Values / g.weight
	pages, err := holding(ctx, room.reads, func() ([]connector.Page, error) { return r.Source.Read(ctx, points, g.window, limit, buffer) })
	if err != nil {
		return nil, sourceFailed(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range g.claims {
		page := &pages[i]
		if page.Err != nil {
			*page = connector.Page{Through: c.span.From, Err: sourceFailed(page.Err)}
			continue
		}
		c.reader.observe(page, g.window)
		page.Through = max(c.span.From, min(c.span.To, r.grid.Slot(page.Through)))
		page.Events = page.Events.Within(series.Range{From: c.span.From, To: page.Through})
		switch {
		case page.Through > c.span.From:
			c.reader.stalls = 0
		case len(g.claims) > 1:
			c.reader.stalls++
		default:
			page.Err = errCrowded(c.span.From)
		}
	}
	return pages, nil
}

func errCrowded(at series.Time) error {
	return fmt.Errorf("more events share the time %s than one read can return; remove the repeats at the source", at)
}

// observe learns the density from a page. For a cut one it counts from the first
// event, since a window can start years before the data does.
func (d *reader) observe(page *connector.Page, window series.Range) {
	n := page.Events.Len()
	switch {
	case page.Through >= window.To && n <= wasteEvents:
		// A window around a single slot says nothing of its neighbours.
		d.density = float64(max(n, 1)) / float64(max(window.Length(), time.Second))
	case page.Through >= window.To:
		d.density = float64(n) / float64(window.Length())
	case n > 0:
		d.density = float64(n) / float64(page.Through.Sub(page.Events.Time(0)))
	}
}
