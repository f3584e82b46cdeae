package pi_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

func restart(downFor time.Duration) func(*pi.Server) error {
	return func(s *pi.Server) error {
		s.Restart(downFor)
		return nil
	}
}

func hide(from, to time.Time) func(*pi.Server) error {
	return func(s *pi.Server) error {
		s.HideRange(from, to)
		return nil
	}
}

func shiftClock(d time.Duration) func(*pi.Server) error {
	return func(s *pi.Server) error {
		s.SetClockOffset(time.Until(noon) + d)
		return nil
	}
}

func TestOutages(t *testing.T) {
	minute := func(n int) time.Time { return at(n, nil).Time }
	playAll(t, []scenario{
		{name: "a restart drops channels, refuses all for a while and leaves Shutdown events", config: pi.Config{Generate: 1, Every: time.Hour}, steps: []step{
			{do: "PUT points/<Note>/attributes/shutdown 0", want: "204"},
			{do: "GET points/<Twins>/attributes/shutdown?selectedFields=Value", want: `200 {"Value":0}`, admin: func(s *pi.Server) error {
				return s.EditPoint("Twins", func(p *pi.Point) { p.NoShutdown = true })
			}},
			{do: `PATCH points/<SIM.0000001> {"Descriptor":"edited"}`, want: "204"},
			{do: openFlow, want: "101"},
			{do: "HEAR", admin: restart(time.Minute), want: dropped},
			{do: "GET system", admin: insert("Flow", at(61, 5)), want: "503 <!DOCTYPE HTML>…"},
			{do: openFlow, admin: wait(58 * time.Second), want: "503 …"},
			{do: "HEAR", want: "silence"},
			{do: "GET system/status", want: `200 {"UpTimeInMinutes":0.0,…`},
			{do: flow + "startTime=*-1m", want: "200 [60=Shutdown! 61=5.0]"},
			{do: "READ streamsets/end?webId=<Note>&webId=<Twins>", want: `200 [Note[1=…] Twins[1=2]]`},
			{do: "GET streams/<SIM.0000001>/end", want: `200 …"Good":true…`},
			{do: openFlow, want: "101"},
			{do: "HEAR", want: "silence"},
		}},
		{name: "overlapping restarts end with the last", steps: []step{
			{do: "GET system", admin: restart(2 * time.Second), want: "503 …"},
			{do: "GET system", admin: restart(0), want: "503 …"},
			{do: "GET system", admin: wait(3 * time.Second), want: "200 …"},
		}},
		{name: "the clock can be moved", config: pi.Config{Generate: 1}, steps: []step{
			{do: "GET system/status", admin: shiftClock(time.Hour), show: "Date", want: `200 [… 13:00:00 GMT] {"UpTimeInMinutes":0.0,…"ServerTime":"2024-03-13T13:00:00Z"}`},
			{do: "READ streams/<SIM.0000001>/end", want: "200 120=…"},
			{do: writeFlow + value(60, "1"), admin: shiftClock(-time.Hour), want: "409 …"},
		}},
		{name: "a hidden range reads as empty until it is shown again", config: pi.Config{Generate: 1, Every: time.Minute}, steps: []step{
			{do: flow, admin: hide(minute(2), minute(3)), want: "200 [1=1.0 4=4.0]"},
			{do: flow + "maxCount=1&" + between(2, 9), want: "200 [4=4.0]"},
			{do: flow + "boundaryType=Outside&" + between(2, 3), want: "200 [1=1.0 4=4.0]"},
			{do: "GET streams/<SIM.0000001>/recorded?selectedFields=Items.Timestamp&" + between(1, 4),
				want: `200 {"Items":[{"Timestamp":"2024-03-13T11:01:00Z"},{"Timestamp":"2024-03-13T11:04:00Z"}]}`},
			{do: "READ streams/<Flow>/end", admin: hide(minute(3), minute(9)), want: "200 2=2.0"},
			{do: flow, admin: hide(time.Time{}, time.Time{}), want: "200 [1=1.0 2=2.0 3=3.0 4=4.0]"},
		}},
		{name: "a future point takes events ahead of now", steps: []step{
			{do: "OPEN streams/<Plan>/channel", want: "101"},
			{do: "HEAR", admin: insert("Plan", at(600, 1)), want: "[Plan[600=1.0]]"},
			{do: "READ streams/<Plan>/recorded?endTime=*%2B1d", want: "200 [600=1.0]"},
		}},
	})
}

func TestRestartClosesAChannelWhoseClientDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPlant(t, pi.Config{})
		c := newSubscriber(t, s)
		c.open(newRequest("GET streams/<Flow>/channel?heartbeatRate=1"))
		time.Sleep(time.Duration(2*cap(c.messages)) * time.Second)
		must(t, s.Insert("Flow", at(5, 5)))
		s.Restart(0)
		if open := s.Stats().Channels; open != 0 {
			t.Errorf("%d channels are open after a restart", open)
		}
		for message := range c.messages {
			if message == dropped {
				break
			}
		}
	})
}
