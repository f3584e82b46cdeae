package valuefile

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

const (
	dayFirst, monthFirst, yearFirst = "dmy", "mdy", "ymd"

	dateSyntax   = `^(\d{1,4}|[A-Za-z]{3,9})(?:[-/ ]|\. ?)(\d{1,2}|[A-Za-z]{3,9})(?:[-/ ]|[.,] ?)(\d{1,4})`
	timeSyntax   = `(?:(?:[Tt]|,? +)(\d{1,2})[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d{1,9}))?)? *([AaPp][Mm])? *(.*))?$`
	offsetSyntax = `^(?i:Z|UTC|GMT|(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?(?: UTC)?)$`
)

var (
	datePattern   = regexp.MustCompile(dateSyntax)
	timePattern   = regexp.MustCompile(dateSyntax + timeSyntax)
	offsetPattern = regexp.MustCompile(offsetSyntax)
	countPattern  = regexp.MustCompile(`^\d{1,19}([.,]\d{1,20})?$`)

	timeUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond, "excel": 24 * time.Hour}

	errNoTime = errors.New("the timestamp is not a date and time; write it as 2024-01-31T13:45:00Z")
)

// clock reads timestamps.
type clock struct {
	Options
	zone *time.Location
	// shown is the order of the file's dates, and proof the first date that could have no other.
	shown, proof string
}

func newClock(options Options) (c clock, err error) {
	c.Options = options
	if options.Zone == "" {
		return c, nil
	}
	if c.zone = fixedZone(options.Zone); c.zone == nil {
		if c.zone, err = time.LoadLocation(options.Zone); err != nil {
			return c, fmt.Errorf("--zone %q is not a time zone; give a name such as Europe/Oslo, UTC, or an offset such as +01:00", options.Zone)
		}
	}
	return c, nil
}

// fixedZone returns nil for text that is no offset.
func fixedZone(text string) *time.Location {
	parts := offsetPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil
	}
	seconds := integer(parts[2])*3600 + integer(parts[3])*60
	if parts[1] == "-" {
		seconds = -seconds
	}
	return time.FixedZone(text, seconds)
}

// integer is zero for anything but digits.
func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func tidy(text string) string { return typography.Replace(width.Fold.String(text)) }

func looksLikeTime(text string) bool {
	const shortestCount = len("45000")
	return datePattern.MatchString(text) || (len(text) >= shortestCount && countPattern.MatchString(text))
}

// observe learns the order of day and month from a date that can have only one.
func (c *clock) observe(text string) error {
	if c.DateOrder != "" || (len(text) > 4 && allDigits(text[:4])) {
		return nil
	}
	parts := datePattern.FindStringSubmatch(tidy(text))
	if parts == nil || !allDigits(parts[1]+parts[2]) || len(parts[3]) != 4 {
		return nil
	}
	_, asDay := date(parts[3], parts[2], parts[1])
	_, asMonth := date(parts[3], parts[1], parts[2])
	order := dayFirst
	if asMonth {
		order = monthFirst
	}
	switch {
	case asDay == asMonth:
	case c.shown == "":
		c.shown, c.proof = order, strings.Clone(parts[0])
	case c.shown != order:
		return fmt.Errorf("%q and the earlier %q put day and month in different orders; write all dates alike, or pass --date-order", parts[0], c.proof)
	}
	return nil
}

// read returns the instant of a timestamp. previous is that of the tag's last row, if any.
func (c *clock) read(text string, previous time.Time) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	if text = tidy(text); countPattern.MatchString(text) {
		return c.count(text, previous)
	}
	parts := timePattern.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, errNoTime
	}
	day, err := c.day(parts[1], parts[2], parts[3], text)
	if err != nil {
		return time.Time{}, err
	}
	hour, minute, second, half, zone := integer(parts[4]), integer(parts[5]), integer(parts[6]), strings.ToLower(parts[8]), parts[9]
	if hour > 23 || minute > 59 || second > 59 || (half != "" && hour > 12) {
		return time.Time{}, errNoTime
	}
	if half != "" {
		if hour %= 12; half == "pm" {
			hour += 12
		}
	}
	nanos := integer((parts[7] + "000000000")[:9])
	if zone == "" {
		return c.place(time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanos, time.UTC), text, previous)
	} else if offset := fixedZone(zone); offset != nil {
		return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanos, offset), nil
	}
	return time.Time{}, errors.New("the timestamp does not end in Z or an offset, and a zone's abbreviation can mean several; write an offset such as +01:00, or none and pass --zone")
}

// day reads the three parts of a date.
func (c *clock) day(a, b, last, text string) (time.Time, error) {
	order := c.DateOrder
	switch {
	case len(a) == 4 && allDigits(a):
		order = yearFirst
	case !allDigits(a):
		order = monthFirst
	case !allDigits(b):
		if order != yearFirst {
			order = dayFirst
		}
	case order != "":
	case len(last) != 4:
		return time.Time{}, ask("%q does not show which part is the year; pass --date-order dmy, mdy or ymd", text)
	case c.shown != "":
		order = c.shown
	case integer(a) == integer(b) || min(integer(a), integer(b)) > 12:
		order = dayFirst
	default:
		return time.Time{}, ask("%q could have the day or the month first, and no other date settles it; pass --date-order dmy or mdy", text)
	}
	parts := [...]string{a, b, last}
	part := func(letter byte) string { return parts[strings.IndexByte(order, letter)] }
	day, ok := date(part('y'), part('m'), part('d'))
	if !ok {
		return day, fmt.Errorf("there is no such date in the order %s; correct it", order)
	}
	return day, nil
}

// date takes a month by its number or English name, and a year of two digits from 1970 to 2069, as PI does.
func date(year, month, day string) (time.Time, bool) {
	y, m := integer(year), time.Month(integer(month))
	if len(year) == 2 {
		y = 1970 + (y+30)%100
	}
	for named := time.January; m == 0 && len(month) >= 3 && named <= time.December; named++ {
		if strings.HasPrefix(strings.ToLower(named.String()), strings.ToLower(month)) {
			m = named
		}
	}
	t := time.Date(y, m, integer(day), 0, 0, 0, 0, time.UTC)
	return t, (len(year) == 2 || len(year) == 4) && t.Month() == m && t.Day() == integer(day)
}

// count reads a time that is given as a number.
func (c *clock) count(text string, previous time.Time) (time.Time, error) {
	if c.TimeUnit == "" {
		return time.Time{}, ask("the timestamp %s is a bare number; pass --time-unit s, ms, us or ns if it counts from 1970, or excel for a spreadsheet's days", text)
	}
	n, _ := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1)) // countPattern has passed it
	if c.TimeUnit == "excel" {
		const daysTo1970 = 25_569
		n.Sub(n, big.NewRat(daysTo1970, 1))
	}
	nanos, err := strconv.ParseInt(n.Mul(n, big.NewRat(int64(timeUnits[c.TimeUnit]), 1)).FloatString(0), 10, 64)
	if err != nil {
		return time.Time{}, errors.New("the timestamp is centuries away; check --time-unit")
	}
	if c.TimeUnit == "excel" {
		// A spreadsheet keeps no more, and the rest is the error of a binary fraction.
		return c.place(time.Unix(0, nanos).UTC().Round(time.Millisecond), text, previous)
	}
	return time.Unix(0, nanos), nil
}

// place returns the instant at which the zone's clocks showed wall, which is given in UTC.
func (c *clock) place(wall time.Time, text string, previous time.Time) (time.Time, error) {
	if c.zone == nil {
		return time.Time{}, ask("%q has no time zone; pass --zone with a name such as Europe/Oslo, UTC, or an offset such as +01:00", text)
	}
	// The offsets of a day before and a day after are all that can apply.
	reading := func(shift time.Duration) (time.Time, bool) {
		_, offset := wall.Add(shift).In(c.zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		_, actual := t.In(c.zone).Zone()
		return t, actual == offset
	}
	first, early := reading(-24 * time.Hour)
	second, late := reading(24 * time.Hour)
	switch inOrder := c.RepeatedHour == "in-order"; {
	case !early && !late:
		return time.Time{}, fmt.Errorf("clocks in %s skipped this time; correct it, or if the file ignores daylight saving, give --zone an offset", c.zone)
	case !early:
		return second, nil
	case !late || first.Equal(second) || c.RepeatedHour == "first" || (inOrder && first.After(previous)):
		return first, nil
	case c.RepeatedHour == "second" || (inOrder && second.After(previous)):
		return second, nil
	case inOrder:
		return time.Time{}, ask("%q came twice in %s, and the tag's rows are not oldest first; sort them, or write each time with its offset", text, c.zone)
	default:
		return time.Time{}, ask("%q came twice in %s, as daylight saving ended; pass --repeated-hour first, second, or in-order if each tag's rows are oldest first and cover both hours", text, c.zone)
	}
}
