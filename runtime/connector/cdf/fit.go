package cdf

import (
	"math"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	millisecond = series.Time(time.Millisecond)
	earliest    = -2208988800000 * millisecond // 1900-01-01
	afterLatest = 4102444800000 * millisecond  // 2100-01-01

	maxTextBytes = 1023
	maxMagnitude = 1e100
)

// grid cuts times to milliseconds. PI stores a time up to 1/65536 s away from the
// one written, so without the slack, .435 would often arrive as .434.
var grid = series.Grid{Step: time.Millisecond, Slack: 16 * time.Microsecond}

// Grid implements connector.Sink.
func (*Destination) Grid() series.Grid { return grid }

// Fit implements connector.Sink.
func (*Destination) Fit(target connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	kept, textual := 0, target.Type == api.CDFString
	var v, previous series.Value
	for i := range events.Len() {
		events.Load(i, &v)
		keep, reason := false, ""
		switch v.Time = grid.Snap(v.Time); {
		case v.Time < earliest || v.Time >= afterLatest:
			reason = "dropped: CDF holds times from 1900 to 2099 only"
		case textual:
			keep, reason = true, fitText(&v)
		default:
			keep, reason = fitNumber(&v, target.SourceType)
		}
		if reason != "" {
			lose(connector.Loss{Event: events.At(i), Reason: reason})
		}
		if !keep {
			continue
		}
		if v.Quality&series.Bad != 0 {
			v.Quality = series.Bad
		}
		if kept > 0 && events.Time(kept-1) == v.Time {
			kept--
			lose(connector.Loss{Event: previous, Reason: "dropped: CDF holds one value a millisecond, and a later event shares this one's"})
		}
		events.Load(i, &previous)
		events.Store(kept, &v)
		kept++
	}
	return events.Slice(0, kept)
}

func fitNumber(v *series.Value, sourceType series.Type) (keep bool, reason string) {
	switch v.Kind {
	case series.State:
		v.Kind, v.Text = series.Number, ""
	case series.SystemState:
		if v.Number, v.Text = 0, stateSymbols[series.Fold(v.Text)]; v.Text == "" {
			v.Kind = series.Empty
		}
	case series.Text:
		t, err := time.Parse(time.RFC3339, v.Text)
		switch {
		case sourceType == series.Timestamp && err == nil:
			v.Kind, v.Number, v.Text = series.Number, float64(grid.Snap(series.TimeOf(t))/millisecond), ""
		case v.Quality&series.Bad != 0:
			v.Kind, v.Text = series.Empty, ""
		default:
			return false, "dropped: a numeric time series cannot hold text"
		}
	case series.Number:
		if inRange := math.Abs(v.Number) < maxMagnitude; !inRange && v.Quality&series.Bad == 0 {
			v.Quality = series.Bad
			return true, "stored as Bad: CDF takes only finite numbers within ±1e100 as good"
		}
	}
	return true, ""
}

func fitText(v *series.Value) (reason string) {
	switch v.Kind {
	case series.Empty:
		return ""
	case series.Number:
		v.Text = v.Content()
	case series.State:
		if v.Text == "" {
			v.Text = series.Value{Number: v.Number}.Content()
		}
	}
	v.Kind, v.Number = series.Text, 0
	if len(v.Text) > maxTextBytes {
		v.Text, reason = mapping.CutBytes(v.Text, maxTextBytes), "cut: CDF holds at most 1023 bytes of text"
	}
	return reason
}
