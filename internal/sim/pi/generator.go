package pi

import (
	"math"
	"strconv"
	"strings"
)

const (
	maxGenerated    = 9_999_999
	generatedPrefix = "SIM."
	// generatedBase keeps generated ids clear of those that real point lists bring.
	generatedBase = 100_000_000
	// goldenRatio is its fractional part, times 2^64.
	goldenRatio = 0x9e3779b97f4a7c15
)

var measurements = []struct {
	descriptor, units string
	level             float64
}{
	{"Temperature", "degC", 80},
	{"Pressure", "kPa", 450},
	{"Flow", "m3/h", 120},
	{"Level", "%", 55},
	{"Speed", "rpm", 1450},
}

// generatedPoint builds point number n, counted from 1. Such points are not
// stored until they are edited, so that a million of them cost nothing.
func generatedPoint(n int32) point {
	m := measurements[int(n)%len(measurements)]
	p := defaultPoint()
	p.id, p.seed = generatedBase+n, n
	p.name = generatedPrefix + strconv.Itoa(10_000_000 + int(n))[1:]
	p.descriptor, p.units, p.span = m.descriptor, m.units, 2*m.level
	p.class, p.source, p.compressing = classClassic, "SIM", false
	return p
}

// generatedID returns the id that a generated point with this upper-case name would have.
func generatedID(name string) (int32, bool) {
	digits, ok := strings.CutPrefix(name, generatedPrefix)
	if !ok || len(digits) != 7 {
		return 0, false
	}
	n, err := strconv.ParseUint(digits, 10, 31)
	return generatedBase + int32(n), err == nil
}

// signal is a slow wave with noise, sampled at fixed intervals since 1970.
type signal struct {
	every, offset ticks
	roundDown     bool
	seed          uint64
	level, phase  float64
	period        ticks
	// scale is the power of ten that leaves about six significant digits.
	scale float64
}

func (a *archive) signal(p *point) *signal {
	seed := scramble(uint64(p.seed))
	level := measurements[int(p.seed)%len(measurements)].level * (0.8 + 0.4*share(seed))
	every, offset := a.schedule.of(p.seed)
	return &signal{
		every:     every,
		offset:    offset,
		roundDown: a.quirks.has(gridRoundsDown),
		seed:      seed,
		level:     level,
		phase:     share(scramble(seed)),
		period:    ticks(1800+seed%12_600) * second,
		scale:     math.Pow(10, 5-math.Floor(math.Log10(level))),
	}
}

func (s *signal) time(i int) ticks { return (ticks(i)*s.every + s.offset).onGrid(s.roundDown) }

// until returns the events up to and including now.
func (s *signal) until(now ticks) timeline {
	line := timeline{signal: s, end: int(max(now, 0)/s.every) + 2}
	return line.slice(0, line.before(now+1))
}

func (s *signal) event(i int) event {
	at := s.time(i)
	wave := math.Sin(2 * math.Pi * (float64(at%s.period)/float64(s.period) + s.phase))
	noise := share(scramble(s.seed+uint64(i))) - 0.5
	value := s.level * (1 + 0.15*wave + 0.01*noise)
	return event{at: at, kind: kindFloat32, number: float64(float32(math.Round(value*s.scale) / s.scale))}
}

// scramble is SplitMix64's mixing step: noise that is the same on every read.
func scramble(x uint64) uint64 {
	x += goldenRatio
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// share maps x to [0, 1).
func share(x uint64) float64 { return float64(int64(x>>11)) / (1 << 53) }
