package cdf

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var (
	unitMillis   = map[string]int64{"s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
	relativeForm = regexp.MustCompile(`^(\d{1,9})([smhdw])-(ago|ahead)$`)
)

// instant is a time in a query: milliseconds, "now", or text like "2d-ago".
type instant struct {
	millis  int64
	fromNow bool
}

var rightNow = instant{fromNow: true}

// UnmarshalJSON implements json.Unmarshaler.
func (t *instant) UnmarshalJSON(data []byte) error {
	text := string(data)
	if data[0] == '"' {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	if text == "now" {
		*t = rightNow
		return nil
	}
	factor := int64(1)
	match := relativeForm.FindStringSubmatch(text)
	if match != nil {
		text, factor = match[1], unitMillis[match[2]]
		if match[3] == "ago" {
			factor = -factor
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return fmt.Errorf("%s is neither milliseconds nor a time like 2d-ago", data)
	}
	*t = instant{n * factor, match != nil}
	return nil
}

// at keeps the result near the storable range, so that sums cannot overflow.
func (t instant) at(now time.Time) int64 {
	if t.fromNow {
		t.millis += now.UnixMilli()
	}
	return min(max(t.millis, minTimestamp), maxTimestamp+1)
}
