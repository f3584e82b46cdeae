package views

import (
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	day = 24 * time.Hour
	// monday is the first after the epoch, which makes intervals of a week start on one.
	monday = series.Time(4 * day)
)

// calendar divides time into intervals. Those that divide an hour are all equally long. Any other follows
// the zone's wall clock, so that a day or a shift starts at the same hour across daylight saving.
type calendar struct {
	interval time.Duration
	zone     *time.Location
}

// offset is how far the wall clock is ahead at a time.
func (c calendar) offset(t series.Time) time.Duration {
	_, seconds := t.Std().In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// around returns the interval that holds a time.
func (c calendar) around(t series.Time) series.Range {
	offset := c.offset(t)
	wall := series.Grid{Step: c.interval}.Snap(t.Add(offset)-monday) + monday
	shift := c.offset(t.Add(day)) - c.offset(t.Add(-day))
	if time.Hour%c.interval == 0 && shift%c.interval == 0 {
		return series.Range{From: wall.Add(-offset), To: wall.Add(c.interval - offset)}
	}
	span := series.Range{From: c.instant(wall), To: c.instant(wall.Add(c.interval))}
	// In an hour that repeats, the clock has shown the next start already.
	for ; span.To <= t; wall = wall.Add(c.interval) {
		span = series.Range{From: span.To, To: c.instant(wall.Add(2 * c.interval))}
	}
	return span
}

// ceiling returns the first start of an interval at or after a time.
func (c calendar) ceiling(t series.Time) series.Time { return c.around(t - 1).To }

// instant returns when the wall clock first shows a time, or jumps past it.
func (c calendar) instant(wall series.Time) series.Time {
	earlier := c.offset(wall.Add(-day))
	for _, offset := range []time.Duration{earlier, c.offset(wall.Add(day))} {
		if t := wall.Add(-offset); c.offset(t) == offset {
			return t
		}
	}
	jump, _ := wall.Add(-earlier).Std().In(c.zone).ZoneBounds()
	return series.TimeOf(jump)
}
