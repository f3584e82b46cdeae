package api

import (
	"strings"
	"testing"
	"time"
)

func TestNextRuns(t *testing.T) {
	const oslo = "Europe/Oslo"
	for _, test := range []struct {
		name, schedule, zone string
		// times are the last run and then the next ones, in UTC.
		times string
	}{
		{"an interval counts from the last run", "90m", oslo, "2026-01-10T10:07 2026-01-10T11:37"},
		{"an interval can be in days, as any length of time", "7d", oslo, "2026-01-10T10:07 2026-01-17T10:07"},
		{"cron is in its zone", "0 2 * * *", "Asia/Kolkata", "2026-01-10T10:00 2026-01-10T20:30 2026-01-11T20:30"},
		{"a time that spring skips still has a run", "30 2 * * *", oslo, "2026-03-28T01:30 2026-03-29T01:30 2026-03-30T00:30"},
		{"a time that autumn repeats has one run", "30 2 * * *", oslo, "2026-10-24T00:30 2026-10-25T00:30 2026-10-26T01:30"},
		{"so has each of several", "0,20,40 2 * * *", oslo, "2026-10-25T00:00 2026-10-25T00:20 2026-10-25T00:40 2026-10-26T01:00"},
		{"also where clocks go back half an hour", "45 1 * * *", "Australia/Lord_Howe", "2026-04-03T14:45 2026-04-04T14:45 2026-04-05T15:15"},
		{"and where the expression names the zone", "CRON_TZ=Europe/Oslo 30 2 * * *", "UTC", "2026-10-25T00:30 2026-10-26T01:30"},
		{"a schedule for every hour keeps its pace in autumn", "*/30 * * * *", oslo, "2026-10-25T00:30 2026-10-25T01:00 2026-10-25T01:30 2026-10-25T02:00"},
		{"and in spring", "*/30 * * * *", oslo, "2026-03-29T00:30 2026-03-29T01:00 2026-03-29T01:30 2026-03-29T02:00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			const layout = "2006-01-02T15:04"
			policies, times := Policies{Schedule: &test.schedule, ScheduleTimeZone: &test.zone}, strings.Fields(test.times)
			for i, want := range times[1:] {
				last, _ := time.Parse(layout, times[i])
				if next, err := policies.NextRun(last.Add(time.Second)); err != nil || next.UTC().Format(layout) != want {
					t.Errorf("after %s comes %v, %v; want %s", times[i], next.UTC(), err, want)
				}
			}
		})
	}
}
