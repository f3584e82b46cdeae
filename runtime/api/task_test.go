package api

import (
	"testing"
	"time"
)

func TestBackfillHours(t *testing.T) {
	for _, tt := range []struct {
		name, hours, at string
		want            bool
	}{
		{"the first minute is in", "08:00-17:00 UTC", "2024-01-15T08:00:00Z", true},
		{"the minute before is out", "08:00-17:00 UTC", "2024-01-15T07:59:59Z", false},
		{"the end is out", "08:00-17:00 UTC", "2024-01-15T17:00:00Z", false},
		{"before midnight", "22:00-06:00 UTC", "2024-01-15T23:59:00Z", true},
		{"after midnight", "22:00-06:00 UTC", "2024-01-15T05:59:00Z", true},
		{"between two nights", "22:00-06:00 UTC", "2024-01-15T06:00:00Z", false},
		{"up to midnight", "18:00-24:00 UTC", "2024-01-15T23:59:59Z", true},
		{"not past midnight", "18:00-24:00 UTC", "2024-01-15T00:00:00Z", false},
		{"a whole day", "00:00-24:00", "2024-01-15T12:00:00Z", true},
		{"a zone in winter", "22:00-06:00 Europe/Oslo", "2024-01-15T20:30:00Z", false},
		{"a zone in summer", "22:00-06:00 Europe/Oslo", "2024-07-15T20:30:00Z", true},
		{"a zone half an hour off", "00:00-01:00 Asia/Kolkata", "2024-01-15T18:30:00Z", true},
		{"the zone of the time given does not count", "08:00-09:00 UTC", "2024-01-15T08:30:00+05:00", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			at, err := time.Parse(time.RFC3339, tt.at)
			if got := (Task{BackfillHours: &tt.hours}).MayBackfill(at); err != nil || got != tt.want {
				t.Errorf("%s at %s = %v (%v), want %v", tt.hours, tt.at, got, err, tt.want)
			}
		})
	}
}

func TestMasksTakeNamesAndWildcardsInAnyCase(t *testing.T) {
	fits := Masks([]string{"Kjøler.1", "FI-*", `A\[1]`})
	for name, want := range map[string]bool{"KJØLER.1": true, "Kjølerx1": false, "Kjøler.10": false, "fi-101": true, "XFI-101": false, "a[1]": true, "A1": false} {
		if got := fits(name); got != want {
			t.Errorf("fits(%q) = %v, want %v", name, got, want)
		}
	}
	if Masks(nil)("any") {
		t.Error("no masks fit a name")
	}
}
