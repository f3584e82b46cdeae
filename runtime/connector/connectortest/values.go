package connectortest

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var start = series.TimeOf(time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC))

func at(second int) series.Time { return start.Add(time.Duration(second) * time.Second) }

func number(second int, n float64) series.Value { return series.Value{Time: at(second), Number: n} }

// history spans all that the suite writes, but not what a destination adds when it creates a tag.
func (s *suite) history() series.Range {
	grid := s.Destination.Grid()
	return series.Range{From: grid.Slot(at(-1)), To: grid.Slot(start.Add(365 * 24 * time.Hour))}
}

// item fits values that every destination must hold.
func (s *suite) item(target connector.Target, values ...series.Value) connector.Item {
	s.Helper()
	fitted := s.Destination.Fit(target, series.ColumnOf(values...), func(l connector.Loss) { s.Fatalf("lost %+v", l) })
	return connector.Item{Target: target, Events: fitted}
}

func (s *suite) write(target connector.Target, values ...series.Value) {
	s.Helper()
	s.Succeed(s.Destination.Write(s.Context(), []connector.Item{s.item(target, values...)}))
}

func (s *suite) judge() judge { return judge{s.Destination.Grid(), s.NoSubstituted, s.TimeError} }

func (s *suite) holds(target connector.Target, want ...series.Value) {
	s.Helper()
	s.Must(s.judge().exact(want, s.read(target, s.history())))
}

// comesToHold allows for a withdrawal that takes a while to act.
func (s *suite) comesToHold(target connector.Target, want ...series.Value) {
	s.Helper()
	for end := time.Now().Add(10 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if len(s.read(target, s.history())) <= len(want) {
			break
		}
	}
	s.holds(target, want...)
}

// spaced puts values a second apart.
func spaced(values ...series.Value) []series.Value {
	for i := range values {
		values[i].Time = at(i)
	}
	return values
}

func numbers(ns ...float64) (values []series.Value) {
	for i, n := range ns {
		values = append(values, number(i, n))
	}
	return values
}

func texts(ts ...string) (values []series.Value) {
	for i, text := range ts {
		values = append(values, series.Value{Time: at(i), Kind: series.Text, Text: text})
	}
	return values
}

func inEveryQuality(v series.Value) (values []series.Value) {
	for v.Quality = range series.Substituted << 1 {
		values = append(values, v)
	}
	return spaced(values...)
}

func after(offsets ...time.Duration) (values []series.Value) {
	for i, offset := range offsets {
		values = append(values, series.Value{Time: start.Add(offset), Number: float64(i + 1)})
	}
	return values
}

// valueCase is events of a source type, tried on each destination type that can hold it.
type valueCase struct {
	name   string
	source series.Type
	events []series.Value
	// mayLose is how many of the events a destination may report as lost.
	mayLose int
}

func valueCases() []valueCase {
	outages := spaced(
		series.Value{Kind: series.SystemState, Number: 254, Text: "Shutdown", Quality: series.Bad},
		series.Value{Kind: series.SystemState, Number: 249, Text: "Calc Failed", Quality: series.Bad},
		series.Value{Kind: series.SystemState, Number: 255, Text: "Bad Input", Quality: series.Bad | series.Questionable},
		series.Value{Kind: series.Empty, Quality: series.Bad},
	)
	return []valueCase{
		{"doubles keep every digit", series.Float64, numbers(0, -1.5, math.Pi, 0.1+0.2, 1<<53-1, 1e-300, 1e99), 0},
		{"singles", series.Float32, numbers(0, 63.375656127929688, math.MaxFloat32), 0},
		{"integers", series.Int32, numbers(0, -2147450880, math.MaxInt32), 0},
		{"numbers beyond the ordinary", series.Float64, numbers(1, math.NaN(), math.Inf(1), math.Inf(-1), 1e100, -1e100, math.MaxFloat64, 2), 6},
		{"qualities of a number", series.Float64, inEveryQuality(series.Value{Number: 7}), 0},
		{"qualities of a text", series.String, inEveryQuality(series.Value{Kind: series.Text, Text: "Batch 7"}), 0},
		{"system states of a number", series.Float32, outages, 0},
		{"system states of a digital", series.Digital, outages, 0},
		{"system states of a text", series.String, outages, 0},
		{"digital states", series.Digital, spaced(
			series.Value{Kind: series.State, Number: 0, Text: "Manual"},
			series.Value{Kind: series.State, Number: 2, Text: "Cascade"},
			series.Value{Kind: series.State, Number: 1, Text: "Auto", Quality: series.Questionable},
		), 0},
		{"texts", series.String, texts("Batch 7", "", " ", "12.50", "NaN", "two\nlines \"quoted\" \\", "Süd 流量 🛢", strings.Repeat("a", 976)), 0},
		{"long texts", series.String, texts("short", strings.Repeat("流", 976), "x"+strings.Repeat("🛢", 5000)), 2},
		{"text left from before a tag became numeric", series.Float64, spaced(number(0, 1), texts("Open")[0], number(0, 2)), 1},
		{"milliseconds stay apart", series.Float64, after(0, time.Millisecond, 2*time.Millisecond, 999*time.Millisecond), 0},
		{"times on the source's grid", series.Float64, after(435_012_800, 1_434_997_600, 2_999_984_700, 4_000_015_300), 0},
		{"events that share an instant", series.Float64, after(0, time.Second, time.Second, time.Second, 2*time.Second), 2},
		{"events that share a millisecond", series.Float64, after(0, 1_000_015_300, 1_000_500_000, 2*time.Second), 1},
	}
}

func (s *suite) mayLose(c valueCase, destinationType string) int {
	n := c.mayLose
	for _, v := range c.events {
		if s.CannotHold != nil && s.CannotHold(destinationType, v) {
			n++
		}
	}
	return n
}

// deliver fits and writes events as the engine does, which tries again after ErrRefit.
func (s *suite) deliver(target connector.Target, events []series.Value) (promised []series.Value, losses []connector.Loss) {
	s.Helper()
	for attempt := 1; ; attempt++ {
		losses = nil
		fitted := s.Destination.Fit(target, series.ColumnOf(events...), func(l connector.Loss) { losses = append(losses, l) })
		promised = fitted.Values()
		outcomes, err := s.Destination.Write(s.Context(), []connector.Item{{Target: target, Events: fitted}})
		if s.Must(err); attempt == 3 || !errors.Is(outcomes[0].Err, connector.ErrRefit) {
			s.Must(outcomes[0].Err)
			return promised, losses
		}
	}
}

func valuesSurvive(s *suite) {
	for _, c := range valueCases() {
		for _, destinationType := range s.Rules.Types[c.source] {
			object := s.newObjects(1, c.source)[0]
			object.Type = destinationType
			s.t.Run(c.name+" as "+destinationType, func(t *testing.T) {
				s := &suite{Checks: Checks{t}, t: t, Target: s.Target}
				target := s.create(object)[0]
				s.deliver(target, c.events)
				promised, losses := s.deliver(target, c.events)
				got := s.read(target, s.history())
				s.Must(s.judge().accounted(c.events, got, losses, s.mayLose(c, destinationType)))
				// Verifying compares the two, and would report a difference for ever.
				if !alike(got, promised) {
					s.Errorf("read back %.80v, but Fit gave %.80v", got, promised)
				}
				if latest := s.latest(s.history().To, len(promised), target)[0]; !alike(latest, promised) {
					s.Errorf("the latest events are %.80v, but Fit gave %.80v", latest, promised)
				}
			})
		}
	}
}

func replayedWrite(s *suite) {
	target, values := s.create(s.newObjects(1, series.Float64)...)[0], numbers(1, 2, 3, 4, 5)
	for _, part := range [][]series.Value{values[:3], values[:3], values[1:], values} {
		s.write(target, part...)
	}
	s.holds(target, values...)
}

func lateValues(s *suite) {
	target := s.create(s.newObjects(1, series.Float64)...)[0]
	s.write(target, number(10, 1), number(20, 2), number(30, 3))
	s.write(target, number(0, 4), number(15, 5))
	s.write(target, number(20, 6))
	s.holds(target, number(0, 4), number(10, 1), number(15, 5), number(20, 6), number(30, 3))
}

// sharedSlot holds for a destination that keeps one event a slot too, since its Fit leaves one.
func sharedSlot(s *suite) {
	target := s.create(s.newObjects(1, series.Float64)...)[0]
	for _, shared := range [][]float64{{1}, {1, 1}, {3, 1, 2, 1, 5, 6}, {2, 4}, {4}} {
		events := []series.Value{number(0, 8)}
		for _, n := range shared {
			events = append(events, number(1, n))
		}
		promised, _ := s.deliver(target, append(events, number(2, 9)))
		if got := s.readAll(s.queries(1, target)...)[0]; !alike(got, promised) {
			s.Fatalf("read back %v, but Fit gave %v", got, promised)
		}
	}
}

func largeWrite(s *suite) {
	targets := s.create(append(s.newObjects(2, series.Float64), s.newObjects(1, series.String)...)...)
	events := [][]series.Value{make([]series.Value, s.ValuesPerRequest+1), numbers(1), make([]series.Value, s.ValuesPerRequest/50+1)}
	for i := range events[0] {
		events[0][i] = number(i, float64(i))
	}
	long := strings.Repeat("a", 900)
	for i := range events[2] {
		events[2][i] = series.Value{Time: at(i), Kind: series.Text, Text: long}
	}
	var items []connector.Item
	for i, target := range targets {
		items = append(items, s.item(target, events[i]...))
	}
	s.Succeed(s.Destination.Write(s.Context(), items))
	for i, target := range targets {
		s.holds(target, events[i]...)
	}
}

func withdrawal(s *suite) {
	targets, grid := s.create(s.newObjects(2, series.Float64)...), s.Destination.Grid()
	step := max(grid.Step, 2*s.TimeError)
	values := after(0, step, 2*step, time.Second)
	s.write(targets[0], values...)
	s.write(targets[1], values...)
	// As from the engine, the events hold only the start of their slot. The last slot is empty.
	var slots series.Column
	for _, t := range []series.Time{values[1].Time, values[3].Time, at(5)} {
		slots.Append(series.Value{Time: grid.Slot(t)})
	}
	for range 2 {
		s.Succeed(s.Destination.Withdraw(s.Context(), []connector.Item{{Target: targets[0], Events: slots}}))
		s.comesToHold(targets[0], values[0], values[2])
	}
	s.holds(targets[1], values...)
}
