package stage

import (
	"math"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestWriteMakesEachSlotEqualToItsEvents(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		// The third event starts a slot that runs past a transaction's size.
		s.sizes.events = 3
		s.write(target, at(1, 2, 3, 3, 3, 4)...)
		s.sizes = usualSizes
		s.holds(target, at(1, 2, 3, 3, 3, 4)...)
		s.write(target, at(1, 1, 3)...)
		s.holds(target, []series.Value{{Time: 1, Number: 1}, {Time: 1, Number: 2}, {Time: 2, Number: 2}, {Time: 3, Number: 3}, {Time: 4, Number: 6}}...)
	})
}

func TestWritesToOneSlotSideBySideBothSucceed(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		var want []series.Value
		for slot := range series.Time(20) {
			var writes errgroup.Group
			for range 2 {
				writes.Go(func() error {
					_, err := s.Write(s.Context(), one(target, at(slot, slot)...))
					return err
				})
			}
			s.Must(writes.Wait())
			want = append(want, at(slot, slot)...)
		}
		s.holds(target, want...)
	})
}

func TestPageHoldsWholeSlots(t *testing.T) {
	onBoth(t, func(s *site) {
		target, values := s.create("a")[0], at(1, 1, 1, 2, 2, 3)
		s.write(target, values...)
		for _, test := range []struct {
			name          string
			limit, events int
			through       series.Time
		}{
			{"a slot beyond the limit comes whole", 1, 3, 2},
			{"a slot that fits exactly is kept", 3, 3, 2},
			{"a slot that does not fit is left out", 4, 3, 2},
			{"a full page may reach the end", 6, 6, always.To},
			{"a limit may be huge", math.MaxInt, 6, always.To},
		} {
			page := s.page(target, test.limit)
			s.Equal([]any{test.name, page.Events.Values(), page.Through}, []any{test.name, values[:test.events], test.through})
		}
	})
}

func TestOddValuesReadBackBitForBit(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		source := []series.Value{
			{Time: -1, Number: math.Float64frombits(0xfff8000000000000)},
			{Time: 0, Number: math.Inf(1)},
			{Time: 1, Number: math.Inf(-1)},
			{Time: 2, Number: math.Copysign(0, -1)},
			{Time: 3, Kind: series.Text, Text: "007"},
			{Time: 4, Kind: series.Text, Text: "a\x00b\xff"},
			{Time: series.MaxTime - 1, Number: math.SmallestNonzeroFloat64},
		}
		var lost []series.Value
		fitted := s.Fit(target, series.ColumnOf(source...), func(l connector.Loss) { lost = append(lost, l.Event) })
		s.Equal(lost, source[5:6])
		s.write(target, fitted.Values()...)
		page := s.page(target, 100)
		s.Equal(page.Events.Digest(), fitted.Digest())
	})
}

// BenchmarkWrite appends to each tag, as a backfill and as a poll do, and writes the same events again, as a repair does.
func BenchmarkWrite(b *testing.B) {
	for kind, newSite := range kinds {
		for _, shape := range []struct {
			name               string
			tags, events, step int
		}{{"backfill", 100, 1000, 1000}, {"live", 5000, 1, 1}, {"rewrite", 100, 1000, 0}} {
			b.Run(kind+"/"+shape.name, func(b *testing.B) {
				s, names := newSite(b), make([]string, shape.tags)
				for i := range names {
					names[i] = uniqueName()
				}
				targets, next := s.create(names...), series.Now()
				for b.Loop() {
					var events series.Column
					for i := range shape.events {
						events.Append(series.Value{Time: next + series.Time(i), Number: math.Sqrt(float64(i))})
					}
					items := make([]connector.Item, len(targets))
					for i, target := range targets {
						items[i] = connector.Item{Target: target, Events: events}
					}
					s.Succeed(s.Write(b.Context(), items))
					next += series.Time(shape.step)
				}
				b.ReportMetric(float64(b.N*shape.tags*shape.events)/b.Elapsed().Seconds(), "values/s")
			})
		}
	}
}
