package values

import (
	"context"
	"math"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// finding is how the two sides of a range differ.
type finding struct {
	equal int
	// missing and different hold times at which the source has the truth, and extra those that only the destination has.
	missing, different, extra []series.Time
	// lacksFirst says that the destination is not known to have the range's first value.
	lacksFirst bool
}

func (f *finding) counts() api.Comparison {
	return api.Comparison{Equal: int64(f.equal), Missing: int64(len(f.missing)), Different: int64(len(f.different)), Extra: int64(len(f.extra))}
}

// ignore drops the differences in span.
func (f *finding) ignore(span series.Range) {
	f.missing, f.different, f.extra = slices.DeleteFunc(f.missing, span.Holds), slices.DeleteFunc(f.different, span.Holds), slices.DeleteFunc(f.extra, span.Holds)
}

// compare applies the destination's limits to the source's events, in place, and matches them with have by time.
func compare(sink connector.Sink, target connector.Target, source, have series.Column, lose func(connector.Loss)) (want series.Column, f finding) {
	// PI promises no order for events that share a timestamp, so any of them may have been kept.
	var twins map[series.Time][]series.Value
	for i := 1; i < source.Len(); i++ {
		if t := source.Time(i); t == source.Time(i-1) {
			if twins == nil {
				twins = map[series.Time][]series.Value{}
			}
			at := sink.Grid().Snap(t)
			twins[at] = append(twins[at], source.At(i-1))
		} else if twins != nil {
			delete(twins, sink.Grid().Snap(t)) // a later event of the same slot supersedes them all
		}
	}
	keptTwin := func(got series.Value) bool {
		return slices.ContainsFunc(twins[got.Time], func(twin series.Value) bool {
			fitted := sink.Fit(target, series.ColumnOf(twin), func(connector.Loss) {})
			return fitted.Len() == 1 && same(fitted.At(0), got, target.SourceType)
		})
	}
	want = sink.Fit(target, source, lose)
	for i, j := 0, 0; i < want.Len() || j < have.Len(); {
		switch {
		case j == have.Len() || (i < want.Len() && want.Time(i) < have.Time(j)):
			f.missing = append(f.missing, want.Time(i))
			i++
		case i == want.Len() || have.Time(j) < want.Time(i):
			if !native(have.At(j)) {
				f.extra = append(f.extra, have.Time(j))
			}
			j++
		case shared(&want, i) || shared(&have, j):
			instant := series.Range{From: want.Time(i), To: want.Time(i) + 1}
			wanted, held := want.Within(instant), have.Within(instant)
			f.matchInstant(wanted.Values(), held.Values(), target.SourceType)
			i, j = i+wanted.Len(), j+held.Len()
		default:
			if got := have.At(j); same(want.At(i), got, target.SourceType) || keptTwin(got) {
				f.equal++
			} else if native(got) {
				f.missing = append(f.missing, got.Time)
			} else {
				f.different = append(f.different, got.Time)
			}
			i, j = i+1, j+1
		}
	}
	f.lacksFirst = want.Len() == 0 || (len(f.missing) > 0 && f.missing[0] == want.Time(0))
	return want, f
}

// native reports whether the destination added an event by itself, which makes it no difference.
func native(v series.Value) bool { return v.Quality&series.Native != 0 }

// shared reports whether the event after i has its time.
func shared(events *series.Column, i int) bool {
	return i+1 < events.Len() && events.Time(i+1) == events.Time(i)
}

// matchInstant compares events that share a time, in any order. One too many counts as different
// and not as extra, since an instant is only ever written whole.
func (f *finding) matchInstant(want, have []series.Value, t series.Type) {
	at, unmatched := want[0].Time, 0
	for _, v := range want {
		if i := slices.IndexFunc(have, func(got series.Value) bool { return same(v, got, t) }); i >= 0 {
			have = slices.Delete(have, i, i+1)
			f.equal++
		} else {
			unmatched++
		}
	}
	surplus := len(slices.DeleteFunc(have, native))
	f.different = append(f.different, slices.Repeat([]series.Time{at}, surplus)...)
	f.missing = append(f.missing, slices.Repeat([]series.Time{at}, max(0, unmatched-surplus))...)
}

// same compares single-precision tags as such, since PI prints them both short and widened.
func same(a, b series.Value, t series.Type) bool {
	x, y := precise(a.Number, t), precise(b.Number, t)
	return (x == y || (math.IsNaN(x) && math.IsNaN(y))) && a.Kind == b.Kind && a.Text == b.Text && a.Quality|series.Native == b.Quality|series.Native
}

func precise(n float64, t series.Type) float64 {
	if t == series.Float32 || t == series.Float16 {
		return float64(float32(n))
	}
	return n
}

// readBack returns the destination's side of each payment's range. Where that has far
// more values than the source, it shortens the payment to what fits in memory.
func (r *run) readBack(ctx context.Context, room share, g *group, payments []payment, buffer *series.Column) ([]series.Column, error) {
	have, reached := make([]series.Column, len(payments)), make([]series.Time, len(payments))
	var pending []int
	for i, c := range g.claims {
		if reached[i] = c.span.From; payments[i].err == nil && payments[i].through > c.span.From {
			pending = append(pending, i)
		}
	}
	for first := true; len(pending) > 0 && (first || buffer.Len() < 2*g.capacity.Values); first = false {
		queries := make([]connector.Query, len(pending))
		for q, i := range pending {
			n := payments[i].events.Len()
			if !first {
				n = max(n, g.capacity.Values/len(pending))
			}
			queries[q] = connector.Query{Target: payments[i].stream.target(), Window: series.Range{From: reached[i], To: payments[i].through}, Limit: n + n/16 + 4}
		}
		pages, err := holding(ctx, room.writes, func() ([]connector.Page, error) { return r.Sink.Read(ctx, queries, buffer) })
		if err != nil {
			return nil, readBackFailed(err)
		}
		var cut []int
		for q, i := range pending {
			page := &pages[q]
			if page.Err != nil {
				payments[i].err = readBackFailed(page.Err)
				continue
			}
			if reached[i] = min(r.grid.Slot(page.Through), payments[i].through); reached[i] < payments[i].through {
				cut = append(cut, i)
			}
			if events := page.Events.Within(series.Range{From: series.MinTime, To: reached[i]}); first {
				have[i] = events
			} else {
				for j := range events.Len() {
					have[i].Append(events.At(j))
				}
			}
		}
		pending = cut
	}
	for _, i := range pending {
		p := &payments[i]
		p.through, p.events = reached[i], p.events.Within(series.Range{From: series.MinTime, To: reached[i]})
	}
	return have, nil
}
