package values

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var seeds = flag.Uint64("model.seeds", 150, "how many random plants the model test tries")

// TestModel lets a random plant be copied through random mishaps. Beside the
// checks here, the world checks every write and every save.
func TestModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := newScenario(w, seed)
				s.suffer()
				s.recover()
				s.restartQuietly()
			})
		})
	}
}

// scenario has events from a span before its start until a span after.
type scenario struct {
	*world
	dice        *rand.Rand
	every, span time.Duration
	start       series.Time
	// floor is what history_start means now, and lowest the earliest that it has meant.
	floor, lowest series.Time
}

func pick[T any](dice *rand.Rand, options ...T) T { return options[dice.IntN(len(options))] }

func (s *scenario) upTo(d time.Duration) time.Duration {
	return 1 + time.Duration(s.dice.Int64N(int64(d)))
}

func newScenario(w *world, seed uint64) *scenario {
	dice := rand.New(rand.NewPCG(seed, 0))
	s := &scenario{world: w, dice: dice, every: pick(dice, 2*time.Second, 30*time.Second, 10*time.Minute), lowest: series.MaxTime}
	w.random = rand.New(rand.NewPCG(seed, 1))
	w.spec.PollInterval = new(s.every.String())
	w.capacity = connector.Capacity{Points: pick(dice, 1, 3, 50), Values: pick(dice, 8, 30, 200, 100_000), Requests: pick(dice, 1, 4)}
	w.skew = pick(dice, 0, 3*time.Second, -7*time.Hour, 5*time.Hour)
	w.latency = pick(dice, time.Millisecond, 300*time.Millisecond)
	w.omitsSnapshot, w.wholeSeconds = dice.IntN(3) == 0, dice.IntN(2) == 0
	s.span, s.start = 30*s.every, w.now()
	for range 1 + dice.IntN(8) {
		w.add(s.randomTag())
	}
	s.moveHistoryStart()
	return s
}

func (s *scenario) randomTag() *tag {
	var (
		typ        = pick(s.dice, series.Float64, series.Float64, series.String)
		count      = pick(s.dice, 0, 1, 5, 40, 200)
		length     = pick(s.dice, s.span/2, 2*s.span, 2*s.span, 2*s.span) // the short ones are dead by the start
		discards   = pick(s.dice, 0, 0.5, 0.95)
		crowding   = pick(s.dice, 0, 0.4)
		delay      = pick(s.dice, 0, 0, s.every/3, -s.every, -s.span/4) // negative for an interface with a fast clock
		offline    = s.start.Add(s.upTo(s.span) - s.span/2)
		reconnects = offline.Add(pick(s.dice, 0, s.span/2, s.span))
	)
	var arrivals []arrival
	for at := s.start.Add(-s.span); len(arrivals) < count; {
		at = grid.Next(at.Add(s.upTo(length / time.Duration(count) * 3 / 2)))
		// A text in a numeric tag has its slot to itself, and so has the last event, which a source may never list.
		alien := typ != series.String && s.dice.IntN(30) == 0
		for crowd := 0; crowd == 0 || (!alien && crowd < 4 && len(arrivals) < count-1 && s.dice.Float64() < crowding); crowd++ {
			at = at.Add(pick(s.dice, 0, 200*time.Microsecond))
			a := arrival{Value: series.Value{Time: at, Number: float64(len(arrivals))}, at: at.Add(delay), discarded: s.dice.Float64() < discards}
			if alien || typ == series.String {
				a.Kind, a.Number, a.Text = series.Text, 0, fmt.Sprint("text ", len(arrivals))
			}
			if a.at > offline {
				a.at = max(a.at, reconnects)
			}
			arrivals = append(arrivals, a)
		}
	}
	t := listed(arrivals...)
	t.typ = typ
	return t
}

func (s *scenario) moveHistoryStart() {
	offset := (s.span/4 - s.upTo(2*s.span)).Truncate(time.Second)
	floor := s.now().Add(offset)
	if text := pick(s.dice, floor.String(), fmt.Sprintf("*%+ds", offset/time.Second)); text != s.spec.HistoryStart {
		s.setHistoryStart(text)
		s.floor, s.lowest = floor, min(s.lowest, floor)
	}
}

func (s *scenario) suffer() {
	for s.now() < s.start.Add(s.span) {
		s.faults = pick(s.dice, 0, 0.02, 0.2)
		switch s.dice.IntN(8) {
		case 0:
			time.Sleep(s.upTo(s.span / 3))
		case 1:
			s.moveHistoryStart()
		case 2, 3:
			s.crashAfter(s.upTo(12 * s.latency))
		case 4, 5:
			s.crashAfter(s.upTo(5 * s.every))
		default:
			s.tolerate(s.shift(s.t.Context(), s.upTo(8*s.every)))
		}
		time.Sleep(s.upTo(s.every))
	}
}

func (s *scenario) recover() {
	s.faults = 0
	s.run(10 * s.every)
	time.Sleep(2 * s.span)
	s.run(max(3*s.every, 5*time.Minute))
	// A relative start is placed by a reading of the source's clock, which can be this much behind.
	lag := time.Second + s.latency + grid.Step
	for index, stream := range s.saved {
		s.expectCopied(index)
		if stream.Floor > s.floor || stream.Floor < s.lowest.Add(-lag) {
			s.t.Errorf("tag %d: floor is %v, want from %v to %v", index, stream.Floor, s.lowest, s.floor)
		}
	}
	if result := s.verify(); !result.Same() || result.Owing > 0 || len(result.Differences) > 0 {
		s.t.Errorf("verify = %+v, want no differences", result)
	}
}

func (s *scenario) restartQuietly() {
	s.tally = tally{}
	s.run(3 * s.every)
	if s.written+s.withdrawn > 0 || s.polls == 0 {
		s.t.Errorf("a quiet restart did %+v, want polls and no writes", s.tally)
	}
}
