package pi

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const offsetTerm = `\s*(\d+(?:\.\d+)?)\s*(ms|milliseconds?|mo|months?|s|sec|seconds?|m|min|minutes?|h|hours?|d|days?|w|weeks?|y|years?)`

var (
	trailingOffset = regexp.MustCompile(`(?i)([+-])((?:` + offsetTerm + `)+)\s*$`)
	offsetTerms    = regexp.MustCompile(`(\d+(?:\.\d+)?)\s*([a-z]+)`)
	eightDecimals  = regexp.MustCompile(`:\d\d\.\d{8}`)

	// zonedLayouts and localLayouts are the common forms among those that .NET parses.
	zonedLayouts = []string{
		time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z0700",
		"2006-01-02T15:04:05Z07", "2006-01-02 15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02 15:04Z07:00",
		"2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC", "Mon, 02 Jan 2006 15:04:05 GMT",
	}
	localLayouts = []string{
		"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2",
		"2006/1/2 15:04:05", "2006/1/2", "1/2/2006 15:04:05", "1/2/2006 3:04:05 PM", "1/2/2006 15:04", "1/2/2006",
		"2-Jan-2006 15:04:05", "2-Jan-2006 15:04", "2-Jan-2006", "2-Jan-06 15:04:05", "2-Jan-06 15:04", "2-Jan-06",
	}
)

// parseTime reads a PI time string. A time without a zone is in that of now.
func (a *archive) parseTime(text string, now time.Time) (ticks, error) {
	if a.quirks.has(sevenDecimalsOnly) && eightDecimals.MatchString(text) {
		return 0, fmt.Errorf("the time %q has more than 7 decimals", text)
	}
	t, ok := parseTimeString(text, now)
	if !ok || t.Year() < 1 || t.Year() > 9999 {
		return 0, fmt.Errorf("the time string %q is not valid", text)
	}
	return ticksOf(t), nil
}

func parseTimeString(text string, now time.Time) (time.Time, bool) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	offset := trailingOffset.FindStringSubmatch(text)
	if offset == nil {
		return parseBase(strings.TrimSpace(text), now)
	}
	t, ok := parseTimeString(strings.TrimSuffix(text, offset[0]), now)
	for _, term := range offsetTerms.FindAllStringSubmatch(strings.ToLower(offset[2]), -1) {
		amount, err := strconv.ParseFloat(offset[1]+term[1], 64)
		if !ok || err != nil {
			return t, false
		}
		t, ok = addOffset(t.In(now.Location()), amount, term[2])
	}
	return t, ok
}

func parseBase(text string, now time.Time) (time.Time, bool) {
	year, month, today := now.Date()
	midnight := func(year int, month time.Month, day int) (time.Time, bool) {
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location()), true
	}
	names := func(full string) bool { return strings.EqualFold(text, full) || strings.EqualFold(text, full[:3]) }

	switch strings.ToLower(text) {
	case "", "*":
		return now, true
	case "t", "today":
		return midnight(year, month, today)
	case "y", "yesterday":
		return midnight(year, month, today-1)
	}
	for weekday := range time.Weekday(7) {
		if names(weekday.String()) {
			return midnight(year, month, today-int(now.Weekday()-weekday+7)%7)
		}
	}
	for m := time.January; m <= time.December; m++ {
		if names(m.String()) {
			return midnight(year, m, today)
		}
	}
	switch n, err := strconv.Atoi(text); {
	case err != nil:
	case n >= 1 && n < 32:
		return midnight(year, month, n)
	case n >= 1970:
		return midnight(n, month, today)
	}
	if t, ok := parseLayouts(zonedLayouts, text, time.UTC); ok {
		return t, true
	}
	return parseLayouts(localLayouts, text, now.Location())
}

func parseLayouts(layouts []string, text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// addOffset adds fixed lengths up to hours. Longer units follow the wall clock, and must be whole.
func addOffset(t time.Time, amount float64, unit string) (time.Time, bool) {
	fixed := func(length time.Duration) (time.Time, bool) {
		d := amount * float64(length)
		return t.Add(time.Duration(d)), d > -1<<63 && d < 1<<63
	}
	n := int(amount)
	whole := float64(n) == amount
	switch {
	case unit == "ms" || strings.HasPrefix(unit, "milli"):
		return fixed(time.Millisecond)
	case strings.HasPrefix(unit, "mo"):
		return t.AddDate(0, n, 0), whole
	case unit[0] == 's':
		return fixed(time.Second)
	case unit[0] == 'm':
		return fixed(time.Minute)
	case unit[0] == 'h':
		return fixed(time.Hour)
	case unit[0] == 'd':
		return t.AddDate(0, 0, n), whole
	case unit[0] == 'w':
		return t.AddDate(0, 0, 7*n), whole
	default:
		return t.AddDate(n, 0, 0), whole
	}
}
