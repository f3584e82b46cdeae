package cds

import (
	"math"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// maxTextBytes is our own limit, as AVEVA publishes none. It is four times PI's.
	maxTextBytes = 4000
	// The system state that stands for a bad value where a type has no flag for it.
	badCode, badName = 307, "Bad"
)

const gridStep = 100 * time.Nanosecond

var grid = series.Grid{Step: gridStep}

// Grid implements connector.Sink.
func (*Destination) Grid() series.Grid { return grid }

// Fit implements connector.Sink.
func (*Destination) Fit(target connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	l := layoutNamed(target.Type)
	if l.name == "" {
		return events // Write refuses them, whereas a loss would count as handled
	}
	var holder series.Value
	var holderLoss string
	// An event's loss is reported only once no later one can displace it, so that each counts once.
	report := func(v series.Value, reason string) {
		if reason != "" {
			lose(connector.Loss{Event: v, Reason: reason})
		}
	}
	kept := l.fitAlready(&events)
	for i := kept; i < events.Len(); i++ {
		source := events.At(i)
		v, keep, reason := l.fit(source)
		switch shared := kept > 0 && events.Time(kept-1) == v.Time; {
		case !keep:
			report(source, reason)
			continue
		case shared && !l.own:
			report(source, "dropped: CDS holds one value an instant, and on its streams AVEVA's agent keeps the first")
			continue
		case shared:
			kept, holderLoss = kept-1, "dropped: CDS holds one value an instant, and a later event shares this one's"
		}
		report(holder, holderLoss)
		events.Set(kept, v)
		kept, holder, holderLoss = kept+1, source, reason
	}
	report(holder, holderLoss)
	return events.Slice(0, kept)
}

// fitAlready counts the leading events that need nothing, as nearly all do: good numbers for a stream of doubles, each alone on a step of the grid.
func (l layout) fitAlready(events *series.Column) (n int) {
	var v series.Value
	for ; l.value == doubleCode && n+1 < events.Len(); n++ {
		events.Load(n, &v)
		size := math.Abs(v.Number)
		usual := v.Kind == series.Number && v.Text == "" && v.Quality&series.Bad == 0 && (math.Float64bits(v.Number) == 0 || (size > 0 && size <= math.MaxFloat64))
		if !usual || v.Time%series.Time(gridStep) != 0 || events.Time(n+1) < v.Time.Add(gridStep) {
			break
		}
	}
	return n
}

func (l layout) fit(v series.Value) (fitted series.Value, keep bool, reason string) {
	v.Time, v.Text = grid.Snap(v.Time), strings.ToValidUTF8(v.Text, "\uFFFD")
	switch {
	case v.Kind == series.Empty:
		return l.spoil(v), true, ""
	case v.Kind == series.SystemState:
		// PI gives the code with either sign, and the agent's is positive.
		if v.Number, v.Quality = math.Abs(v.Number), v.Quality|series.Bad; v.Number == 0 || !whole(v.Number, math.MaxInt32) {
			v.Number = badCode
		}
		return v, true, ""
	case l.value == stringCode:
		v, reason = fitText(v)
	case l.value == timeCode:
		t, err := time.Parse(time.RFC3339, v.Text)
		if v.Kind != series.Text || err != nil || t.UTC().Year() < 1 || t.UTC().Year() > 9999 {
			return l.spoil(v), v.Quality&series.Bad != 0, "left out: a stream of timestamps can hold nothing else"
		}
		v.Text = timeText(t)
	case v.Kind == series.Text:
		return l.spoil(v), v.Quality&series.Bad != 0, "left out: a numeric stream cannot hold text"
	default:
		if v, keep = l.fitNumber(v); !keep {
			return l.spoil(v), true, "stored as Bad: the number is not finite, or is beyond what the stream's type holds"
		}
	}
	if !l.own && v.Quality&series.Bad != 0 {
		return l.spoil(v), true, "stored as Bad: the types of AVEVA's agent cannot hold the content of a bad value"
	}
	return v, true, reason
}

// spoil returns a bad event without content.
func (l layout) spoil(v series.Value) series.Value {
	v = series.Value{Time: v.Time, Kind: series.Empty, Quality: v.Quality | series.Bad}
	if !l.own {
		v.Kind, v.Number, v.Text = series.SystemState, badCode, badName
	}
	return v
}

func whole(n, most float64) bool { return n == math.Trunc(n) && n <= most && n >= -most-1 }

func (l layout) fitNumber(v series.Value) (fitted series.Value, ok bool) {
	if v.Text == "" {
		v.Kind = series.Number
	}
	if l.value == singleCode {
		v.Number = float64(float32(v.Number))
	}
	if v.Number == 0 {
		v.Number = 0 // the server may drop the sign
	}
	switch l.value {
	case int16Code:
		return v, whole(v.Number, math.MaxInt16)
	case int32Code:
		return v, whole(v.Number, math.MaxInt32)
	default:
		return v, math.Abs(v.Number) <= math.MaxFloat64
	}
}

func fitText(v series.Value) (fitted series.Value, reason string) {
	if v.Kind != series.Text && v.Text == "" {
		v.Text = series.Value{Number: v.Number}.Content()
	}
	if v.Kind, v.Number = series.Text, 0; len(v.Text) > maxTextBytes {
		v.Text, reason = mapping.CutBytes(v.Text, maxTextBytes), "cut: tagsync writes at most 4000 bytes of text to CDS"
	}
	return v, reason
}

// timeText is the one form of a timestamp that is a value.
func timeText(t time.Time) string { return t.UTC().Truncate(grid.Step).Format(time.RFC3339Nano) }
