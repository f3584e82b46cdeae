package series

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseTime(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	// The clocks went forward that night.
	now := time.Date(2024, 3, 31, 12, 30, 0, 0, oslo)
	for _, tt := range []struct{ name, text, want string }{
		{"now", "*", "2024-03-31T12:30:00+02:00"},
		{"days follow the wall clock", "*-1d", "2024-03-30T12:30:00+01:00"},
		{"hours have a fixed length", "*-24h", "2024-03-30T11:30:00+01:00"},
		{"spaces, case and long units", " * - 2 Weeks ", "2024-03-17T12:30:00+01:00"},
		{"an offset alone counts from now", "-30m", "2024-03-31T12:00:00+02:00"},
		{"several offsets", "*-1h+15m-500ms", "2024-03-31T11:44:59.5+02:00"},
		{"a fraction is exact", "*+1.001s", "2024-03-31T12:30:01.001+02:00"},
		{"a month back stops at the end of a shorter one", "*-1mo", "2024-02-29T12:30:00+01:00"},
		{"a year after a leap day", "29-Feb-2024+1y", "2025-02-28T00:00:00+01:00"},
		{"today", "T", "2024-03-31T00:00:00+01:00"},
		{"y is both yesterday and a year", "y-1y", "2023-03-30T00:00:00+02:00"},
		{"a shift's start", "yesterday+8h", "2024-03-30T08:00:00+01:00"},
		{"a PI date", "17-mar-2017 08:15", "2017-03-17T08:15:00+01:00"},
		{"a PI date with a short year", "1-Jan-99 00:00:01.5", "1999-01-01T00:00:01.5+01:00"},
		{"a date alone is local", "2024-01-31", "2024-01-31T00:00:00+01:00"},
		{"RFC 3339", "2024-01-31t10:00:00.1234567z", "2024-01-31T11:00:00.1234567+01:00"},
		{"a zone is not an offset", "2024-01-31T00:00:00-05:00-1h", "2024-01-31T05:00:00+01:00"},
	} {
		if got, err := ParseTime(tt.text, now); err != nil || got.In(oslo).Format(time.RFC3339Nano) != tt.want {
			t.Errorf("%s: %q = %v, %v; want %s", tt.name, tt.text, got, err, tt.want)
		}
	}
}

func TestParseTimeSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		" ":           "empty",
		"30d":         "neither",
		"*-30":        "neither",
		"now-1d":      `"now" is neither`,
		"2024-02-30":  "neither",
		"01/02/2024":  "either way round",
		"*-3fortnits": "not a unit",
		"*-1.5d":      "whole numbers",
		"*-300y":      "200 years",
	} {
		if _, err := ParseTime(text, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q in it", text, err, want)
		}
	}
}
