package api

import (
	"errors"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone database of its own

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	day     = 24 * time.Hour
	century = 36500 * day
)

// Span returns a length of time such as "90s" or "30d", or else the default. It is zero for one that is malformed.
func Span(text *string, fallback time.Duration) time.Duration {
	if text == nil {
		return fallback
	}
	span, _ := parseSpan(*text)
	return span
}

func parseSpan(text string) (time.Duration, error) {
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * day, err
	}
	return time.ParseDuration(text)
}

func (p *Problems) checkSpan(at Path, text *string, shortest, longest time.Duration) {
	if text == nil {
		return
	}
	switch span, err := parseSpan(*text); {
	case err != nil:
		p.Add(at, `%q is not a length of time; write it with its unit, such as "30s", "5m", "12h" or "7d"`, *text)
	case span < shortest:
		p.Add(at, "%q is too short; use at least %v", *text, shortest)
	case span > longest:
		p.Add(at, "%q is too long; use at most %v", *text, longest)
	}
}

func (p *Problems) checkTime(at Path, text string, now time.Time) (time.Time, bool) {
	t, err := series.ParseTime(text, now)
	if err != nil {
		p.Add(at, `%q is not a time: %v. Use a PI time such as "*" or "*-30d", or an RFC 3339 time such as "2024-01-31T00:00:00Z"`, text, err)
	}
	return t, err == nil
}

// fixed reports whether a valid time means the same whenever it is read.
func fixed(text string) bool {
	now := time.Now()
	first, _ := series.ParseTime(text, now)
	second, _ := series.ParseTime(text, now.AddDate(1, 0, 0))
	return first.Equal(second)
}

// hours is a daily span on the wall clock, in minutes. It may wrap past midnight.
type hours struct {
	from, to int
	zone     *time.Location
}

func parseHours(text string) (h hours, err error) {
	span, zone, _ := strings.Cut(strings.TrimSpace(text), " ")
	first, last, _ := strings.Cut(span, "-")
	from, fromErr := time.Parse("15:04", first)
	to, toErr := time.Parse("15:04", strings.Replace(last, "24:00", "00:00", 1))
	if fromErr != nil || toErr != nil {
		return h, errors.New("it is not two times of day with a hyphen between")
	}
	h = hours{from.Hour()*60 + from.Minute(), to.Hour()*60 + to.Minute(), time.Local}
	if zone != "" {
		h.zone, err = time.LoadLocation(strings.TrimSpace(zone))
	}
	return h, err
}

func (h hours) include(t time.Time) bool {
	t = t.In(h.zone)
	minute := t.Hour()*60 + t.Minute()
	if h.from < h.to {
		return h.from <= minute && minute < h.to
	}
	return minute >= h.from || minute < h.to
}
