package values

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Verify reads both sides of all that the streams record as copied, and compares them.
func Verify(ctx context.Context, source connector.History, destination connector.Destination, streams []store.Stream) (api.Verification, error) {
	v := verifier{source, destination, destination.Grid()}
	tags, err := connector.InChunks(ctx, streams, 1, source.Capacity().Requests,
		func(ctx context.Context, one []store.Stream) ([]api.TagComparison, error) {
			result, err := v.stream(ctx, &one[0])
			return []api.TagComparison{result}, err
		})
	total := api.Verification{Tags: len(streams), Differences: []api.TagComparison{}}
	for i, tag := range tags {
		if total.Add(tag.Comparison); !tag.Same() || tag.Error != "" {
			total.Differences = append(total.Differences, tag)
		}
		if streams[i].HistoryStart == "" || len(streams[i].Owed) > 0 {
			total.Owing++
		}
	}
	return total, err
}

type verifier struct {
	source      connector.History
	destination connector.Destination
	grid        series.Grid
}

// copied returns the ranges that a stream has delivered.
func (v verifier) copied(p *store.Progress) series.Ranges {
	end := p.Cursor.At
	for _, slot := range []store.Slot{p.Cursor, p.Provisional} {
		if slot.Digest != 0 {
			end = v.grid.Next(slot.At)
		}
	}
	ranges := series.Ranges{}.Add(series.Range{From: p.Floor, To: end})
	for _, owed := range p.Owed {
		ranges = ranges.Remove(owed)
	}
	return ranges
}

func (v verifier) stream(ctx context.Context, s *store.Stream) (api.TagComparison, error) {
	result := api.TagComparison{Tag: s.SourceName}
	buffer := buffers.Get().(*series.Column)
	defer buffers.Put(buffer)
	defer buffer.Reset()
	capacity := v.source.Capacity()
	limit := capacity.Values / weight(s, capacity)
	for _, rest := range v.copied(&s.Progress) {
		for !rest.Empty() {
			buffer.Reset()
			pages, err := v.source.Read(ctx, []connector.Point{point(s)}, rest, limit, buffer)
			if err != nil {
				return result, sourceFailed(err)
			}
			want, have := pages[0], pages[0]
			window := series.Range{From: rest.From, To: v.grid.Slot(want.Through)}
			if want.Err == nil && !window.Empty() {
				if have, err = v.destination.Read(ctx, target(s), window); err != nil {
					return result, fmt.Errorf("read the destination: %w", err)
				}
			}
			if window.To = v.grid.Slot(have.Through); have.Err == nil && window.Empty() {
				have.Err = errCrowded(rest.From)
			}
			if have.Err != nil {
				result.Error = have.Err.Error()
				return result, nil
			}
			for _, part := range v.steady(s, window, &want.Events) {
				result.Add(v.compare(s, want.Events.Within(part), have.Events.Within(part)))
			}
			rest.From = window.To
		}
	}
	return result, nil
}

// steady leaves the provisional slot out of window if the source shows something else there
// than was delivered: its event may not be in history yet, or be about to be replaced or withdrawn.
func (v verifier) steady(s *store.Stream, window series.Range, source *series.Column) series.Ranges {
	slot := series.Range{From: s.Provisional.At, To: v.grid.Next(s.Provisional.At)}
	if events := source.Within(slot); events.Digest() == s.Provisional.Digest {
		return series.Ranges{window}
	}
	return series.Ranges{window}.Remove(slot)
}

// compare applies the destination's limits to the source's events, and matches the two by time.
func (v verifier) compare(s *store.Stream, source, have series.Column) (c api.Comparison) {
	// PI promises no order for events that share a timestamp, so any of them may have been kept.
	twins := map[series.Time][]series.Value{}
	for i := 1; i < source.Len(); i++ {
		if t := source.Time(i); t == source.Time(i-1) {
			twins[v.grid.Snap(t)] = append(twins[v.grid.Snap(t)], source.At(i-1))
		}
	}
	fit := func(events series.Column) series.Column {
		return v.destination.Fit(target(s), events, func(connector.Loss) {})
	}
	want := fit(source)
	for i, j := 0, 0; i < want.Len() || j < have.Len(); {
		switch {
		case j == have.Len() || (i < want.Len() && want.Time(i) < have.Time(j)):
			c.Missing++
			i++
		case i == want.Len() || have.Time(j) < want.Time(i):
			c.Extra++
			j++
		default:
			got := have.At(j)
			if same(want.At(i), got, s.SourceType) || slices.ContainsFunc(twins[got.Time], func(twin series.Value) bool {
				fitted := fit(series.ColumnOf(twin))
				return fitted.Len() == 1 && same(fitted.At(0), got, s.SourceType)
			}) {
				c.Equal++
			} else {
				c.Different++
			}
			i, j = i+1, j+1
		}
	}
	return c
}

// same compares single-precision tags as such, since PI prints them both short and widened.
func same(a, b series.Value, t series.Type) bool {
	x, y := a.Number, b.Number
	if t == series.Float32 || t == series.Float16 {
		x, y = float64(float32(x)), float64(float32(y))
	}
	return (x == y || (math.IsNaN(x) && math.IsNaN(y))) && a.Kind == b.Kind && a.Text == b.Text && a.Quality == b.Quality
}
