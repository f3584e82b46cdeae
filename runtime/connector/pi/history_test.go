package pi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// spaced returns events a second apart.
func spaced(values ...any) []sim.Event {
	events := make([]sim.Event, len(values))
	for i, value := range values {
		if events[i], _ = value.(sim.Event); events[i].Value == nil {
			events[i].Value = value
		}
		events[i].Time = second(i)
	}
	return events
}

func TestValueShapes(t *testing.T) {
	t.Parallel()
	type values = []series.Value
	shutdown := series.Value{Kind: series.SystemState, Text: "Shutdown", Number: 254, Quality: series.Bad}
	text := func(s string) series.Value { return series.Value{Kind: series.Text, Text: s} }
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		nonFinite := values{{Number: math.NaN()}, {Number: math.Inf(1)}, {Number: math.Inf(-1)}}
		if p.has("nonfinite-as-state") {
			nonFinite = slices.Repeat(values{{Kind: series.SystemState, Text: "Bad", Number: 307, Quality: series.Bad}}, 3)
		}
		var points []connector.Point
		var want []values
		for i, shape := range []struct {
			pointType string
			stored    []any
			want      values
		}{
			{"Float64", []any{0.1, -1e300, 5e-324, sim.SystemState("Shutdown")}, values{{Number: 0.1}, {Number: -1e300}, {Number: 5e-324}, shutdown}},
			{"String", []any{"NaN", "", "a\n\"流\" 🛢", sim.SystemState("Shutdown")}, values{text("NaN"), text(""), text("a\n\"流\" 🛢"), shutdown}},
			{"Float32", []any{63.375}, values{{Number: 63.375}}},
			{"Float64", []any{math.NaN(), math.Inf(1), math.Inf(-1)}, nonFinite},
			{"Int32", []any{math.MaxInt32, -7}, values{{Number: math.MaxInt32}, {Number: -7}}},
			{"Digital", []any{"Off", "On", sim.SystemState("Shutdown")}, values{{Kind: series.State, Text: "Off"}, {Kind: series.State, Text: "On", Number: 1}, shutdown}},
			{"Timestamp", []any{"2024-01-02T03:04:05Z"}, values{text("2024-01-02T03:04:05Z")}},
			{"Blob", []any{"AAEC"}, values{text("AAEC")}},
			{"Float64", nil, nil},
			{
				"Float64",
				[]any{sim.Event{Value: 1, Bad: true}, sim.Event{Value: 2, Questionable: true}, sim.Event{Value: 3, Substituted: true}},
				values{{Number: 1, Quality: series.Bad}, {Number: 2, Quality: series.Questionable}, {Number: 3, Quality: series.Substituted}},
			},
		} {
			spec := sim.Point{Name: fmt.Sprint("P", i), PointType: shape.pointType}
			if shape.pointType == "Digital" {
				spec.DigitalSetName = "Modes"
			}
			for j := range shape.want {
				shape.want[j].Time = at(j)
			}
			points, want = append(points, p.add(t, spec, spaced(shape.stored...)...)), append(want, shape.want)
		}
		// One buffer serves both reads, as the first's pages must outlive the second.
		var buffer series.Column
		pages, err := p.Read(t.Context(), points, history, 100, &buffer)
		must(t, err)
		newest, err := p.Newest(t.Context(), points, &buffer)
		must(t, err)
		for i := range points {
			must(t, cmp.Or(pages[i].Err, newest[i].Err))
			equal(t, pages[i].Events.Values(), want[i])
			equal(t, pages[i].Through, history.To)
			equal(t, newest[i].Events.Values(), want[i][max(0, len(want[i])-1):])
		}
	})
}

// gridStep is the archive's resolution, rounded up.
const gridStep = time.Second/65536 + 1

// addSteps makes a point with an event after each number of grid steps, and returns its name.
func (p *plant) addSteps(t tester, steps []int) (connector.Point, string) {
	t.Helper()
	name, events := fmt.Sprint("P", p.points), make([]sim.Event, len(steps))
	for i, step := range steps {
		events[i] = sim.Event{Time: start.Add(time.Duration(step) * gridStep), Value: float64(i)}
	}
	return p.add(t, sim.Point{Name: name}, events...), name
}

// readsLosslessly reads the points together, then pages through each, and compares with what is stored.
func (p *plant) readsLosslessly(ctx context.Context, t tester, steps [][]int, window series.Range, limit int) {
	t.Helper()
	points, names := make([]connector.Point, len(steps)), make([]string, len(steps))
	for i := range steps {
		points[i], names[i] = p.addSteps(t, steps[i])
	}
	// This source has yet to learn how the server cuts.
	s := open(t, p.settings)
	s.http = p.http
	var buffer series.Column
	pages, err := s.Read(ctx, points, window, limit, &buffer)
	must(t, err)
	for i, page := range pages {
		var got, want []series.Value
		crowd, twins := 0, map[series.Time]int{}
		for _, e := range p.sim.Events(names[i]) {
			v := series.Value{Time: series.TimeOf(e.Time), Number: e.Value.(float64)}
			twins[v.Time]++
			if crowd = max(crowd, twins[v.Time]); v.Time >= window.From && v.Time < window.To {
				want = append(want, v)
			}
		}
		for rest, limit := window, limit; ; {
			must(t, page.Err)
			if page.Events.Len() > limit || page.Through < rest.From || page.Through > rest.To {
				t.Fatalf("a page of %v with the limit %d holds %d events through %v", rest, limit, page.Events.Len(), page.Through)
			}
			if got = append(got, page.Events.Values()...); page.Through == rest.To {
				break
			}
			if page.Through == rest.From {
				// The padding of a window can bring in one more crowded instant.
				if limit > 2*crowd {
					t.Fatalf("no progress at %v with the limit %d, though at most %d events share an instant", rest.From, limit, crowd)
				}
				limit++
			}
			rest.From = page.Through
			next, err := s.Read(ctx, points[i:i+1], rest, limit, &buffer)
			must(t, err)
			page = next[0]
		}
		// Twins come in any order.
		slices.SortFunc(got, func(a, b series.Value) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Number, b.Number))
		})
		if !slices.Equal(got, want) {
			equal(t, got, want)
		}
	}
}

func TestPagingIsLossless(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		p.readsLosslessly(t.Context(), t, [][]int{
			{0, 1, 2, 2, 2, 3},    // twins at a page's edge
			{5, 5, 5, 5, 5},       // a page of one instant
			{1, 2, 3},             // exactly one page
			{},                    // nothing
			{-1, 0, 65535, 65536}, // both edges of the window
		}, series.Range{From: at(0), To: at(1)}, 3)
		p.readsLosslessly(t.Context(), t, [][]int{{1, 9, 9, 9, 9}}, history, 3)

		ctx := t.Context()
		rapid.Check(t, func(t *rapid.T) {
			steps := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 12), 0, 12), 1, 3).Draw(t, "steps")
			// Edges fall on a stored time, a tick beside one, or between two.
			edge := func(label string, lowest, highest int) series.Time {
				onGrid := (time.Duration(rapid.IntRange(lowest, highest).Draw(t, label)) * time.Second / 65536).Round(tick)
				return at(0).Add(onGrid + rapid.SampledFrom([]time.Duration{0, tick, -tick, gridStep / 2}).Draw(t, label+" offset"))
			}
			window := series.Range{From: edge("from", -1, 5), To: edge("to", 6, 14)}
			p.readsLosslessly(ctx, t, steps, window, rapid.IntRange(1, 6).Draw(t, "limit"))
		})
	})
}

func TestReadsShrinkToTheServersCap(t *testing.T) {
	t.Parallel()
	steps := make([]int, 60)
	for i := range steps {
		steps[i] = i
	}
	for name, config := range map[string]sim.Config{"items": {MaxItems: 40}, "archive": {ArcMaxCollect: 40}} {
		t.Run(name, func(t *testing.T) {
			eachServer(t, config, func(t *testing.T, p *plant) {
				p.readsLosslessly(t.Context(), t, [][]int{steps, steps[:1], steps}, history, 100)
			})
		})
	}
}

func TestALoweredCapIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a allowance
		a.lower(500)
		a.lower(900)
		equal(t, a.values(), 500)
		time.Sleep(loweredFor)
		equal(t, a.values(), valuesPerRead)
	})
}

func TestAFullReadFitsTheDefaultLimits(t *testing.T) {
	t.Parallel()
	p := newPlant(t, sim.Config{Generate: 200, Quirks: []string{"cap-on-product"}}, direct)
	capacity := p.Capacity()
	points := make([]connector.Point, capacity.Points)
	for i, tag := range p.find(t, "*")[:len(points)] {
		points[i].ID = tag.ID
	}
	before := p.sim.Stats().Requests
	var buffer series.Column
	pages, err := p.Read(t.Context(), points, series.Range{From: at(0), To: at(9)}, capacity.Values/capacity.Points, &buffer)
	must(t, err)
	equal(t, p.sim.Stats().Requests-before, 1)
	equal(t, pages[len(pages)-1].Events.Len(), 9)
}

func TestOneDeletedPointFailsAlone(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		var points []connector.Point
		for _, name := range strings.Fields("A B C") {
			points = append(points, p.add(t, sim.Point{Name: name}, spaced(7)...))
		}
		must(t, p.sim.DeletePoint("B"))
		p.add(t, sim.Point{Name: "B"}, spaced(8)...)
		pages, err := p.Read(t.Context(), points, history, 10, new(series.Column))
		must(t, err)
		newest, err := p.Newest(t.Context(), points, new(series.Column))
		must(t, err)
		for i, page := range slices.Concat(pages, newest) {
			if i%3 != 1 {
				must(t, page.Err)
				equal(t, page.Events.Values(), []series.Value{{Time: at(0), Number: 7}})
			} else if page.Err == nil || page.Events.Len() > 0 || page.Through > history.From {
				t.Errorf("the deleted point's page is %+v", page)
			}
		}
	})
}

func TestNewestIncludesTheSnapshot(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		point := p.add(t, sim.Point{Name: "A", Compressing: true}, spaced(1)...)
		must(t, p.sim.Snapshot("A", sim.Event{Time: second(5), Value: 2}))
		pages, err := p.Newest(t.Context(), []connector.Point{point}, new(series.Column))
		must(t, err)
		equal(t, pages[0].Events.Values(), []series.Value{{Time: at(5), Number: 2}})
	})
}

func TestNoPointsNeedNoRequest(t *testing.T) {
	p := newPlant(t, sim.Config{}, direct)
	ctx, before := t.Context(), p.sim.Stats().Requests
	var errs [5]error
	_, errs[0] = p.Read(ctx, nil, history, 10, new(series.Column))
	_, errs[1] = p.Newest(ctx, nil, new(series.Column))
	_, errs[2] = p.ByID(ctx, p.archive, nil)
	_, errs[3] = p.ByName(ctx, p.archive, nil)
	_, errs[4] = p.Attributes(ctx, nil, []string{"step"})
	must(t, cmp.Or(errs[:]...))
	equal(t, p.sim.Stats().Requests, before)
}

func TestReadsShrinkByRoundSizes(t *testing.T) {
	for refused, want := range map[int]int{50_000: 20_000, 49_941: 20_000, 20_000: 10_000, 10_000: 5000, 5001: 5000, 3: 2} {
		equal(t, roundBelow(refused), want)
	}
}
