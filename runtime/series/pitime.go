package series

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const longestTime = 200

var (
	trailingOffset = regexp.MustCompile(`(?i)\s*([+-])\s*(\d+(?:\.\d+)?)\s*([a-z]+)$`)
	slashedDate    = regexp.MustCompile(`^\d{1,2}[/.]\d{1,2}[/.]\d{2,4}`)

	dateLayouts = []string{
		time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02",
		"2-Jan-2006 15:04:05", "2-Jan-2006 15:04", "2-Jan-2006", "2-Jan-06 15:04:05", "2-Jan-06 15:04", "2-Jan-06",
	}
)

// ParseTime reads a PI time, such as "*", "*-30d", "t+8h" or "17-Mar-2017", or an
// RFC 3339 time. Relative times count from now, and text without a zone is in now's.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, errors.New("it is empty")
	}
	if len(text) > longestTime {
		return time.Time{}, fmt.Errorf("it is longer than %d bytes", longestTime)
	}
	m := trailingOffset.FindStringSubmatch(text)
	if m == nil {
		return parseBase(text, now)
	}
	base := now
	if before := strings.TrimSuffix(text, m[0]); before != "" {
		var err error
		if base, err = ParseTime(before, now); err != nil {
			return base, err
		}
	}
	amount, err := strconv.ParseFloat(m[1]+m[2], 64)
	if err != nil {
		return base, fmt.Errorf("%s is not a number", m[2])
	}
	t, err := addOffset(base, amount, strings.ToLower(m[3]))
	if err == nil && (t.Year() < 0 || t.Year() > 9999) {
		err = errors.New("its offset leads out of the years 0 to 9999")
	}
	return t, err
}

func parseBase(text string, now time.Time) (time.Time, error) {
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch strings.ToLower(text) {
	case "*":
		return now, nil
	case "t", "today":
		return midnight, nil
	case "y", "yesterday":
		return midnight.AddDate(0, 0, -1), nil
	}
	for _, layout := range dateLayouts {
		if t, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location()); err == nil {
			return t, nil
		}
	}
	if slashedDate.MatchString(text) {
		return now, errors.New("its day and month could be read either way round")
	}
	return now, fmt.Errorf("%q is neither *, t, y nor a date", text)
}

// addOffset follows PI: units up to hours have a fixed length, and longer ones follow the calendar.
func addOffset(base time.Time, amount float64, unit string) (time.Time, error) {
	const day = 24 * time.Hour
	var length time.Duration
	var years, months, days int
	switch unit {
	case "ms":
		length = time.Millisecond
	case "s", "sec", "second", "seconds":
		length = time.Second
	case "m", "min", "minute", "minutes":
		length = time.Minute
	case "h", "hour", "hours":
		length = time.Hour
	case "d", "day", "days":
		length, days = day, 1
	case "w", "week", "weeks":
		length, days = 7*day, 7
	case "mo", "month", "months":
		length, months = 31*day, 1
	case "y", "year", "years":
		length, years = 366*day, 1
	default:
		return base, fmt.Errorf("%q is not a unit; the units are ms, s, m, h, d, w, mo and y", unit)
	}
	span := amount * float64(length)
	if limit := float64(200 * 366 * day); span > limit || span < -limit {
		return base, errors.New("its offset is more than 200 years")
	}
	if length < day {
		return base.Add(time.Duration(math.Round(span))), nil
	}
	n := int(amount)
	if float64(n) != amount {
		return base, errors.New("days, weeks, months and years must be whole numbers")
	}
	t := base.AddDate(n*years, n*months, n*days)
	// A month before 31 March is the end of February, where AddDate runs on into March.
	if days == 0 && t.Day() != base.Day() {
		t = t.AddDate(0, 0, -t.Day())
	}
	return t, nil
}
