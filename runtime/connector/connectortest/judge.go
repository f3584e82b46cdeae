package connectortest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// judge compares what was read back with the source's events. It never asks the destination's Fit.
type judge struct {
	grid          series.Grid
	noSubstituted bool
	timeError     time.Duration
}

// exact wants each event back, in order.
func (j judge) exact(source, got []series.Value) error {
	if len(got) != len(source) {
		return fmt.Errorf("read back %d events, want %d", len(got), len(source))
	}
	for i := range source {
		if !j.faithful(source[i], got[i]) {
			return fmt.Errorf("event %d reads back as %.80v, want %.80v", i, got[i], source[i])
		}
	}
	return nil
}

// accounted wants each event back or reported, at most mayLose of them reported, and nothing invented.
func (j judge) accounted(source, got []series.Value, losses []connector.Loss, mayLose int) error {
	if len(losses) > mayLose {
		return fmt.Errorf("%d losses, want at most %d: %.80v", len(losses), mayLose, losses)
	}
	unclaimed := slices.Clone(got)
	claim := func(fits func(series.Value) bool) bool {
		i := slices.IndexFunc(unclaimed, fits)
		if i >= 0 {
			unclaimed = slices.Delete(unclaimed, i, i+1)
		}
		return i >= 0
	}
	for _, v := range source {
		reported := slices.ContainsFunc(losses, func(l connector.Loss) bool { return l.Reason != "" && identical(l.Event, v) })
		if reported {
			claim(func(g series.Value) bool { return j.remnant(v, g) })
		} else if !claim(func(g series.Value) bool { return j.faithful(v, g) }) {
			return fmt.Errorf("%.80v is neither among %.80v nor reported as lost", v, got)
		}
	}
	if len(unclaimed) > 0 {
		return fmt.Errorf("the source never had %.80v", unclaimed)
	}
	return nil
}

func (j judge) sameTime(source, got series.Value) bool {
	return got.Time.Sub(j.grid.Snap(source.Time)).Abs() <= j.timeError && got.Time.Sub(source.Time).Abs() < time.Millisecond
}

// faithful reports whether got says all that source does.
func (j judge) faithful(source, got series.Value) bool {
	var optional series.Quality
	switch {
	case source.Quality&series.Bad != 0:
		optional = series.Questionable | series.Substituted
	case j.noSubstituted:
		optional = series.Substituted
	}
	if !j.sameTime(source, got) || source.Quality&^optional != got.Quality&^optional {
		return false
	}
	named := got.Kind == series.Text && got.Text == source.Text
	switch source.Kind {
	case series.Number:
		return got.Kind == series.Number && sameNumber(got.Number, source.Number)
	case series.Text:
		return named
	case series.State:
		return named || ((got.Kind == series.Number || got.Kind == series.State) && got.Number == source.Number)
	default:
		return named || got.Kind == series.SystemState || got.Kind == series.Empty
	}
}

// remnant reports whether got may stand for an event that was reported as lost: it is Bad, or the start of its text.
func (j judge) remnant(source, got series.Value) bool {
	cut := got.Kind == series.Text && got.Text != "" && utf8.ValidString(got.Text) && strings.HasPrefix(source.Text, got.Text)
	return j.sameTime(source, got) && (cut || got.Quality&series.Bad != 0)
}

// alike reports whether two lists in time order hold the same events. Those of one instant have no order.
func alike(a, b []series.Value) bool {
	ordered := func(values []series.Value) []series.Value {
		return slices.SortedFunc(slices.Values(values), func(a, b series.Value) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Digest(), b.Digest()))
		})
	}
	return slices.EqualFunc(a, b, func(a, b series.Value) bool { return a.Time == b.Time }) && slices.EqualFunc(ordered(a), ordered(b), identical)
}

func identical(a, b series.Value) bool {
	return a.Time == b.Time && a.Kind == b.Kind && a.Quality == b.Quality && a.Text == b.Text && sameNumber(a.Number, b.Number)
}

func sameNumber(a, b float64) bool { return a == b || (math.IsNaN(a) && math.IsNaN(b)) }
