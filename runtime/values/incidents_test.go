package values

import (
	"errors"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// expectIncidents takes each as "type/subtype open" or "type/subtype closed".
func (w *world) expectIncidents(want ...string) {
	w.t.Helper()
	var got []string
	for _, i := range w.incidents {
		state := " open"
		if !i.RepairCompletedAt.IsZero() {
			state = " closed"
			if i.End.Before(i.Start) || i.RepairStartedAt.IsZero() || i.RepairCompletedAt.Before(i.RepairStartedAt) || i.Remaining != 0 {
				w.t.Errorf("closed incident %+v has its times out of order, or work left", i)
			}
		}
		got = append(got, i.Type+"/"+i.Subtype+state)
	}
	w.expect("incidents", got, want)
}

// expectSpan checks an incident's start and end to the nearest ten seconds.
func (w *world) expectSpan(i store.Incident, start, end time.Duration) {
	w.t.Helper()
	offset := func(t time.Time) time.Duration { return series.TimeOf(t).Sub(epoch).Round(10 * time.Second) }
	w.expect("span", []time.Duration{offset(i.Start), offset(i.End)}, []time.Duration{start, end})
}

func TestRestartIsAnIncidentFromTheLastPoll(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-time.Hour, 2*time.Hour, time.Minute))
		w.run(75 * time.Second)
		w.expectIncidents()
		w.passUntil(time.Hour)
		w.run(time.Minute)
		w.expectIncidents("Reconnection/restart closed")
		w.expectSpan(w.incidents[0], time.Minute, time.Hour)
	})
}

func TestOutageIsOneIncidentThatIsOpenWhileItLasts(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-time.Hour, 5*time.Minute, time.Minute))
		w.run(45 * time.Second)
		w.down = true
		for range 3 {
			w.expect("fails", errors.Is(w.shift(w.t.Context(), time.Minute), errEndpoint), true)
			w.pass(time.Minute)
		}
		w.expectIncidents("Reconnection/failure open")
		w.expect("end and note", []any{w.incidents[0].End, w.incidents[0].Note}, []any{time.Time{}, sourceFailed(errEndpoint).Error()})
		w.down = false
		w.passUntil(10 * time.Minute)
		w.run(time.Minute)
		w.expectIncidents("Reconnection/failure closed")
		w.expectSpan(w.incidents[0], 30*time.Second, 10*time.Minute)
		w.expect("error", w.report.Error, "")
	})
}

func TestChannelsThatGoDownTogetherMakeOneIncident(t *testing.T) {
	listening(t, func(w *world) {
		w.capacity.Points, w.spec.PollInterval = 1, new("1h")
		w.add(periodic(-time.Hour, 0, time.Minute), periodic(-time.Hour, 0, time.Minute))
		w.start()
		w.pass(time.Minute)
		w.feed.broken = true
		w.pass(5 * time.Second)
		w.edit(0, event(-3*time.Minute, -1))
		w.pass(2 * lastingOutage)
		w.expectCopied(0)
		w.expectIncidents("Reconnection/failure open")

		w.edit(1, event(-2*time.Minute, -1))
		w.edit(1, event(9*time.Minute, -1))
		w.feed.broken = false
		w.pass(2 * longestRedial)
		w.expect("a value from the last part of the outage", w.holds(1, event(9*time.Minute, -1)), true)
		w.expectIncidents("Reconnection/failure closed")
	})
}

func TestIncidentOfTagsThatAreAllWaitingIsStillRepaired(t *testing.T) {
	listening(t, func(w *world) {
		w.add(periodic(-time.Hour, 0, time.Minute))
		w.start()
		w.pass(10 * time.Second)
		w.tags[0].readErr = errTag
		w.passUntil(2 * time.Minute)
		w.feed.broken = true
		w.edit(0, event(-3*time.Minute, -1))
		w.pass(2 * time.Second)
		w.feed.broken = false
		w.pass(time.Minute)
		w.expectIncidents("Reconnection/failure open")
		w.tags[0].readErr = nil
		w.pass(10 * time.Minute)
		w.expectCopied(0)
		w.expectIncidents("Reconnection/failure closed")
	})
}

func TestOverlappingIncidentsOfOneTypeMerge(t *testing.T) {
	minutes := func(kind string, start, end time.Duration) api.Incident {
		return api.Incident{Type: kind, Start: epoch.Add(start * time.Minute).Std(), End: epoch.Add(end * time.Minute).Std()}
	}
	first := minutes(api.DataLoss, 10, 20)
	with := func(change func(*api.Incident)) api.Incident {
		i := first
		change(&i)
		return i
	}
	for _, tt := range []struct {
		name   string
		next   api.Incident
		merged *api.Incident
	}{
		{"one inside", minutes(api.DataLoss, 12, 14), &first},
		{"one around", minutes(api.DataLoss, 5, 25), new(minutes(api.DataLoss, 5, 25))},
		{"one that touches", minutes(api.DataLoss, 20, 30), new(minutes(api.DataLoss, 10, 30))},
		{"one that lasts", with(func(i *api.Incident) { i.End = time.Time{} }), new(with(func(i *api.Incident) { i.End = time.Time{} }))},
		{"not one apart", minutes(api.DataLoss, 21, 30), nil},
		{"not another type", minutes(api.Reconnection, 10, 20), nil},
		{"not a skipped range", with(func(i *api.Incident) { i.Skipped = true }), nil},
		{"not one of other tags", with(func(i *api.Incident) { i.Tags = []string{"a"} }), nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var d docket
				d.add(first, nil).Queued = series.TimeOf(first.End)
				w.expect("has a part to queue", d.add(tt.next, nil).unqueued(), true)
				var got []api.Incident
				for _, i := range d {
					got = append(got, i.Incident.Incident)
				}
				want := []api.Incident{first, tt.next}
				if tt.merged != nil {
					want = []api.Incident{*tt.merged}
				}
				w.expect("incidents", got, want)
			})
		})
	}
}

func TestRepairReachesBeforeAnIncident(t *testing.T) {
	for _, tt := range []struct {
		name            string
		setting         *string
		lateness        time.Duration
		inside, outside time.Duration
	}{
		{name: "a little on a punctual tag", inside: 3 * time.Minute, outside: 6 * time.Minute},
		{name: "as far as the tag has been late", lateness: 4 * time.Hour, inside: 4 * time.Hour, outside: 6 * time.Hour},
		{name: "but no more than a day", lateness: 40 * time.Hour, inside: 23 * time.Hour, outside: 25 * time.Hour},
		{name: "as far as it is set to", setting: new("1h"), lateness: 4 * time.Hour, inside: 58 * time.Minute, outside: 61 * time.Minute},
	} {
		t.Run(tt.name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.spec.ExpandBefore = tt.setting
				w.setHistoryStart("*-2d")
				w.add(periodic(-47*time.Hour, 0, time.Minute))
				stop := w.start()
				if w.pass(10 * time.Second); tt.lateness > 0 {
					w.edit(0, event(-tt.lateness, -1))
				}
				w.pass(time.Minute)
				stop()
				inside, outside := event(-tt.inside, -2), event(-tt.outside, -3)
				w.edit(0, inside)
				w.edit(0, outside)
				w.run(time.Minute)
				w.expect("repaired inside and outside", []bool{w.holds(0, inside), w.holds(0, outside)}, []bool{true, false})
			})
		})
	}
}

func TestRepairReachesAfterAnIncident(t *testing.T) {
	for name, tt := range map[string]struct {
		setting *string
		reach   time.Duration
	}{"by default": {nil, time.Minute}, "as set": {new("30m"), 30 * time.Minute}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.ExpandAfter = tt.setting
				w.add(periodic(-10*time.Hour, 0, time.Minute))
				w.start()
				w.pass(time.Minute)
				const end = -5 * time.Hour
				inside, outside := event(end+tt.reach, -1), event(end+tt.reach+time.Minute, -2)
				w.edit(0, inside)
				w.edit(0, outside)
				w.addIncident(store.Incident{Foreign: true, Incident: api.Incident{Type: api.DataLoss, Start: epoch.Add(end - time.Hour).Std(), End: epoch.Add(end).Std()}})
				w.pass(10 * time.Second)
				w.expect("repaired inside and outside", []bool{w.holds(0, inside), w.holds(0, outside)}, []bool{true, false})
				w.expectIncidents("DataLoss/ closed")
			})
		})
	}
}

func TestRepairResumesAfterACrash(t *testing.T) {
	inWorld(t, func(w *world) {
		const values = 600
		w.capacity.Values = 20
		w.add(periodic(-values*time.Minute, 0, time.Minute))
		w.run(time.Minute)
		for i := range values - 2 {
			w.edit(0, event(time.Duration(i-values)*time.Minute, -1))
		}
		w.askRepair()
		w.stall, w.tally = time.Second, tally{}
		w.crashAfter(20 * time.Second)
		if w.written < values/4 || w.written > values*3/4 || !w.incidents[0].RepairCompletedAt.IsZero() {
			t.Fatalf("wrote %d values before the crash, want about half, and an open incident", w.written)
		}
		left, started := values-w.written, w.incidents[0].RepairStartedAt
		w.tally = tally{}
		w.run(5 * time.Minute)
		w.expectCopied(0)
		w.expect("open incidents, and the repair's start", []any{len(w.openIncidents()), w.incidents[0].RepairStartedAt}, []any{0, started})
		// What is repaired is read once more, to prove it.
		if most := 2*left + values/3; w.eventsRead > most {
			t.Errorf("read %d events after the crash, want at most %d", w.eventsRead, most)
		}
	})
}

// addEvent is an incident that somebody else has written at the destination.
func (w *world) addEvent(start, end time.Duration) {
	w.addIncident(store.Incident{Foreign: true, Incident: api.Incident{Type: api.DataLoss, Start: epoch.Add(start).Std(), End: epoch.Add(end).Std()}})
}

func TestEventThatEndsInTheFutureIsRepairedUntilThen(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-3*time.Hour, 2*time.Hour, time.Minute))
		w.start()
		w.pass(time.Minute)
		past, later := event(-time.Hour, -1), event(57*time.Minute, -2)
		w.edit(0, past)
		w.addEvent(-2*time.Hour, time.Hour)
		w.pass(time.Minute)
		w.expect("its past is repaired at once", w.holds(0, past), true)
		w.expectIncidents("DataLoss/ open")
		w.passUntil(59*time.Minute + 50*time.Second)
		w.edit(0, later)
		w.pass(time.Minute)
		w.expect("the rest is repaired", w.holds(0, later), true)
		w.expectIncidents("DataLoss/ closed")
		w.expectSpan(w.incidents[0], -2*time.Hour, time.Hour)
	})
}

func TestIncidentsWaitForATagThatIsHeldBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.adopt(unchanged, doubled)
		w.run(time.Minute)
		w.addEvent(-10*time.Hour, 0)
		w.start()
		w.pass(time.Minute)
		w.expectIncidents("DataLoss/ open", "Reconnection/restart open")
		// The values on trial now agree, and the two before them are still for the event to repair.
		for i := 2; i < 7; i++ {
			w.put(0, event(time.Duration(i-10)*time.Hour, float64(i)))
		}
		w.pass(10 * time.Minute)
		w.expectNumbers(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
		w.expectIncidents("DataLoss/ closed", "Reconnection/restart closed")
	})
}

func TestIncidentWaitsForValuesThatHistoryFirstHoldsBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.HistoryFirst, w.spec.BackfillHours = new(true), new("01:00-02:00 UTC")
		w.add(listed(event(-2*time.Hour, 1), event(-time.Hour, 2), event(10*time.Minute, 3)))
		w.run(time.Minute)
		w.passUntil(20 * time.Minute)
		w.start()
		w.pass(time.Minute)
		w.expectIncidents("Reconnection/restart open")
		w.pass(time.Hour)
		w.expectCopied(0)
		w.expectIncidents("Reconnection/restart closed")
	})
}

func TestSwitchedOffTagIsRepairedOverAnEventItMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.run(time.Minute)
		w.spec.DisabledTags = []string{"tag 0"}
		edited := event(-5*time.Hour, -1)
		w.edit(0, edited)
		w.addEvent(-6*time.Hour, -4*time.Hour)
		w.run(time.Minute)
		w.expect("written while off", w.holds(0, edited), false)
		w.expectIncidents("DataLoss/ open", "Reconnection/restart closed")
		w.spec.DisabledTags = nil
		w.run(time.Minute)
		w.expectCopied(0)
		w.expect("open incidents", len(w.openIncidents()), 0)
	})
}

func TestEventWaitsUntilASwitchedOffTagHasCaughtUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed(event(-time.Hour, 1), event(2*time.Hour, 2)))
		w.run(time.Minute)
		w.spec.DisabledTags = []string{"tag 0"}
		w.run(time.Minute)
		w.passUntil(4 * time.Hour)
		id := len(w.incidents)
		w.addEvent(time.Hour, 3*time.Hour)
		w.run(time.Minute)
		w.expect("open while off", len(w.openIncidents()), 1)
		w.spec.DisabledTags, w.stall = nil, time.Hour
		w.run(time.Minute)
		w.expect("marked before the value is written", !w.incidents[id].RepairCompletedAt.IsZero(), false)
		w.stall = 0
		w.run(time.Minute)
		w.expectCopied(0)
		w.expect("open in the end", len(w.openIncidents()), 0)
	})
}

func TestEventThatWaitsForASwitchedOffTagLetsTheTaskFinish(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.spec.HistoryEnd, w.spec.DisabledTags = new("*-1h"), []string{"tag 0"}
		w.addEvent(-6*time.Hour, -4*time.Hour)
		w.run(time.Minute)
		w.expect("finished", w.report.State.Finished, "v1")
		w.expectIncidents("DataLoss/ open")
	})
}

func TestSwitchedOffTagKeepsItsSkippedRangeReported(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.MaxCatchUp = new("1h")
		w.add(listed(event(-time.Hour, 1), event(time.Hour, 2)))
		w.run(time.Minute)
		w.passUntil(5 * time.Hour)
		w.run(time.Minute)
		w.spec.DisabledTags = []string{"tag 0"}
		w.run(time.Minute)
		w.expectIncidents("Reconnection/restart closed", "DataLoss/other open", "Reconnection/restart closed")
	})
}
