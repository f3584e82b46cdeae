package pi

import (
	"cmp"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// archiveSteps is how many instants the archive tells apart in a second.
	archiveSteps = 65_536
	// endOfTime is in January 2038, where the archive's seconds run out.
	endOfTime   = series.Time(math.MaxInt32 * time.Second)
	futureLimit = 10 * time.Minute

	longestText = 976
	// lowestInt32 is above the type's own, as the archive keeps the rest for states.
	lowestInt32 = -2147450880

	badState = "Bad"
)

// The reasons for a loss.
const (
	lostTime        = "dropped: PI holds times from 1970 to January 2038 only"
	lostFuture      = "dropped: only a future point takes times more than 10 minutes ahead"
	lostType        = "dropped: the point's type cannot hold this kind of value"
	lostRange       = "dropped: the value is outside the range of the point's type"
	lostSystemState = "dropped: this PI Web API cannot write a system state to a point of this type"
	lostRefused     = "dropped: the archive refuses the value"
	lostText        = "cut: PI holds at most 976 characters of text"
	lostBadValue    = "stored as the system state Bad: PI keeps no value in a bad event"
	lostStateName   = "stored as the system state Bad: the destination's SYSTEM set lacks this state"
	lostNonFinite   = "stored as the system state Bad: this PI Web API takes only finite numbers"
)

// Grid implements connector.Sink. The archive's own step is no whole number of
// nanoseconds, so Fit moves events onto it, and the Grid is that on which times are shown.
func (*Destination) Grid() series.Grid { return series.Grid{Step: tick} }

// onArchiveGrid returns the nearest instant that the archive holds, as that is
// shown. Such a time stays where it is, whichever way a server rounds.
func onArchiveGrid(t series.Time) series.Time {
	const second, ticks = series.Time(time.Second), series.Time(time.Second / tick)
	fraction := t % second
	if fraction <= 0 {
		return t
	}
	step := (fraction*archiveSteps + second/2) / second
	return t - fraction + (step*ticks+archiveSteps/2)/archiveSteps*series.Time(tick)
}

// horizon is the last time that a point takes unless it is a future point.
func (f *serverFacts) horizon() series.Time { return series.Now().Add(f.ahead + futureLimit) }

// canonical puts an event, fitted or read, in the one form in which the two are compared.
func (f *serverFacts) canonical(v series.Value, pointType series.Type) series.Value {
	// Only the archive sets Substituted.
	v.Time, v.Quality = onArchiveGrid(v.Time), v.Quality&^series.Substituted
	switch {
	case v.Kind == series.Number && single(pointType):
		v.Number = float64(float32(v.Number))
	case v.Kind == series.State:
		// The code is the value: no write could mend a difference in its name.
		v.Text = strconv.Itoa(int(v.Number))
	case v.Kind == series.SystemState:
		if state, known := f.systemStates[series.Fold(v.Text)]; known {
			v.Text, v.Number = state.Name, float64(state.Code)
		}
	case v.Kind == series.Text && pointType == series.Timestamp:
		if t, err := time.Parse(time.RFC3339, v.Text); err == nil {
			v.Text = onArchiveGrid(series.TimeOf(t)).String()
		}
	}
	return v
}

func single(t series.Type) bool { return t == series.Float32 || t == series.Float16 }

// fitter is one call of Fit.
type fitter struct {
	*serverFacts
	lessons *lessons
	target  connector.Target
	now     time.Time
	// last is the latest time that the point takes.
	last series.Time
}

// Fit implements connector.Sink. Beside PI's fixed limits it applies those that writes have shown.
func (d *Destination) Fit(target connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	d.lessons.mu.RLock()
	defer d.lessons.mu.RUnlock()
	f := fitter{cmp.Or(d.server.Load(), new(serverFacts)), &d.lessons, target, time.Now(), endOfTime}
	if d.lessons.present[target.ID] {
		f.last = f.horizon()
	}
	var source series.Value
	return events.Filter(func(i int) bool {
		if events.Load(i, &source); f.fitUsual(&source) {
			events.Store(i, &source)
			return true
		}
		v, keep, reason := f.fit(source)
		if reason != "" {
			lose(connector.Loss{Event: source, Reason: reason})
		}
		events.Set(i, v)
		return keep
	})
}

// fitUsual does what fit would for nearly every event, a good number that a point of floats holds, and leaves any other as it is.
func (f *fitter) fitUsual(v *series.Value) bool {
	pointType := series.Type(f.target.Type)
	usual := v.Kind == series.Number && v.Quality&series.Bad == 0 && math.Abs(v.Number) <= math.MaxFloat32 && v.Time >= 0 && v.Time <= min(f.last, endOfTime)
	if !usual || (pointType != series.Float32 && pointType != series.Float64) || len(f.lessons.refusals) > 0 {
		return false
	}
	if v.Time, v.Quality = onArchiveGrid(v.Time), v.Quality&^series.Substituted; pointType == series.Float32 || single(f.target.SourceType) {
		v.Number = float64(float32(v.Number))
	}
	return true
}

func (f *fitter) fit(v series.Value) (fitted series.Value, keep bool, reason string) {
	pointType := series.Type(f.target.Type)
	switch {
	case v.Time < 0 || v.Time > endOfTime:
		return v, false, lostTime
	case v.Time > f.last:
		return v, false, lostFuture
	case v.Kind == series.SystemState:
		if _, known := f.systemStates[series.Fold(v.Text)]; !known && len(f.systemStates) > 0 {
			v, reason = asBad(v), lostStateName
		}
	case v.Kind == series.Empty:
		v = asBad(v)
	case v.Quality&series.Bad != 0:
		// A server may drop the flag, and so make a good value of it.
		v, reason = asBad(v), lostBadValue
	default:
		if v, keep, reason = fitContent(v, pointType, f.target.SourceType); !keep {
			return v, false, reason
		}
		if shapeOf(&v) == nonFiniteNumber && f.lessons.fails(form{pointType, nonFiniteNumber}) {
			v, reason = asBad(v), lostNonFinite
		}
	}
	switch v = f.canonical(v, pointType); {
	case v.Kind == series.SystemState && f.lessons.fails(form{pointType, systemState}):
		return v, false, lostSystemState
	case f.lessons.drops(f.target.ID, v, f.now):
		return v, false, lostRefused
	}
	return v, true, reason
}

func asBad(v series.Value) series.Value {
	return series.Value{Time: v.Time, Kind: series.SystemState, Text: badState, Quality: v.Quality | series.Bad}
}

// fitContent fits a good value. One of the wrong kind is left from before the source changed its type.
func fitContent(v series.Value, pointType, sourceType series.Type) (fitted series.Value, keep bool, reason string) {
	kind, inRange := series.Number, true
	whole := func(lowest, highest float64) bool {
		return v.Number == math.Trunc(v.Number) && lowest <= v.Number && v.Number <= highest
	}
	switch pointType {
	case series.Float16, series.Float32:
		inRange = math.IsInf(v.Number, 0) || !math.IsInf(float64(float32(v.Number)), 0)
	case series.Float64:
		// The source prints singles both short and widened.
		if narrow := float64(float32(v.Number)); single(sourceType) && !math.IsInf(narrow, 0) {
			v.Number = narrow
		}
	case series.Int16:
		inRange = whole(0, math.MaxInt16)
	case series.Int32:
		inRange = whole(lowestInt32, math.MaxInt32)
	case series.Digital:
		kind = series.State
	case series.Timestamp:
		t, err := time.Parse(time.RFC3339, v.Text)
		kind, inRange = series.Text, err == nil && t.Unix() >= 0 && series.TimeOf(t) <= endOfTime
	case series.Blob:
		kind = series.Text
	case series.String:
		return fitString(v)
	}
	switch {
	case v.Kind != kind:
		return v, false, lostType
	case !inRange:
		return v, false, lostRange
	}
	return v, true, ""
}

func fitString(v series.Value) (fitted series.Value, keep bool, reason string) {
	if v.Kind == series.Number {
		v.Text = v.Content()
	}
	v.Kind, v.Number = series.Text, 0
	if utf8.RuneCountInString(v.Text) > longestText {
		v.Text, reason = string([]rune(v.Text)[:longestText]), lostText
	}
	return v, true, reason
}
