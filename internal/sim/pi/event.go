package pi

import (
	"math"
	"strconv"
)

// kind says how to read a value's number.
type kind uint8

const (
	kindFloat32 kind = iota
	kindFloat64
	kindInteger
	kindDigital // a code in the point's digital set
	kindSystem  // a code in the SYSTEM set
	kindText    // an index into the archive's texts
)

// event holds no pointers, so that the garbage collector never walks a history.
type event struct {
	at     ticks
	number float64
	kind   kind

	bad, questionable, substituted bool
}

func systemEvent(at ticks, code int) event {
	return event{at: at, kind: kindSystem, number: float64(code)}
}

// noValue matches no event's value. It stands in where Remove was given none.
var noValue = systemEvent(0, -1)

func (e event) good() bool { return !e.bad && e.kind != kindSystem }

func (e event) finite() bool { return !math.IsNaN(e.number) && !math.IsInf(e.number, 0) }

// measured reports whether a line can be drawn through e.
func (e event) measured() bool { return e.kind <= kindInteger && e.good() && e.finite() }

func (e event) sameValue(other event) bool {
	return e.kind == other.kind && math.Float64bits(e.number) == math.Float64bits(other.number)
}

// eventWriter prints the events of one point. Benchmarks pull tens of millions
// through it, so all that selectedFields decides is worked out beforehand.
type eventWriter struct {
	archive *archive
	set     *stateSet
	stamps  stampWriter

	timestamp, value bool
	inState          selection
	// tails holds what follows the value, by combination of flags.
	tails [8][]byte
	keep  selection
}

func newEventWriter(a *archive, p *point, keep selection) *eventWriter {
	w := &eventWriter{archive: a, set: p.set, keep: keep, timestamp: keep.has("Timestamp")}
	w.inState, w.value = keep.field("Value")
	return w
}

func (w *eventWriter) append(b []byte, e event) []byte {
	if !e.finite() && w.archive.quirks.has(nonFiniteAsState) {
		e.kind, e.number = kindSystem, stateBad
	}
	b = append(b, '{')
	if w.timestamp {
		b = append(b, `"Timestamp":"`...)
		b = append(w.stamps.append(b, e.at), '"', ',')
	}
	if w.value {
		b = append(b, `"Value":`...)
		b = append(w.appendValue(b, e), ',')
	}
	return closeWith(append(b, w.tail(e)...), '}')
}

func (w *eventWriter) appendValue(b []byte, e event) []byte {
	switch e.kind {
	case kindFloat32:
		if w.archive.quirks.has(widenedFloats) {
			return appendFloat(b, e.number, 17, 64)
		}
		return appendFloat(b, e.number, -1, 32)
	case kindFloat64:
		return appendFloat(b, e.number, -1, 64)
	case kindInteger:
		return strconv.AppendInt(b, int64(e.number), 10)
	case kindText:
		return appendString(b, w.archive.texts[int(e.number)])
	case kindDigital:
		return w.appendState(b, w.set, int(e.number), false)
	default:
		return w.appendState(b, w.archive.system, int(e.number), true)
	}
}

func (w *eventWriter) appendState(b []byte, set *stateSet, code int, system bool) []byte {
	b = append(b, '{')
	if w.inState.has("name") {
		b = append(appendString(append(b, `"Name":`...), set.stateName(code)), ',')
	}
	if w.inState.has("value") {
		b = append(strconv.AppendInt(append(b, `"Value":`...), int64(code), 10), ',')
	}
	if w.inState.has("issystem") {
		b = strconv.AppendBool(append(b, `"IsSystem":`...), system)
	}
	return closeWith(b, '}')
}

func (w *eventWriter) tail(e event) []byte {
	i := bit(e.good()) | bit(e.questionable)<<1 | bit(e.substituted)<<2
	if w.tails[i] == nil {
		whole := appendJSON(nil, w.archive.flagMembers(e), w.keep)
		w.tails[i] = whole[1 : len(whole)-1]
	}
	return w.tails[i]
}

// flagMembers are the fields of a value that follow Timestamp and Value.
func (a *archive) flagMembers(e event) object {
	members := object{{"UnitsAbbreviation", ""}, {"Good", e.good()}, {"Questionable", e.questionable}, {"Substituted", e.substituted}}
	if a.quirks.has(noAnnotated) {
		return members
	}
	return append(members, member{"Annotated", false})
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}
