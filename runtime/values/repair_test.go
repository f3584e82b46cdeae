package values

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

func TestRepairWritesOnlyDifferencesAndLeavesNoHole(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Minute), periodic(-10*time.Hour, 0, time.Minute))
		w.start()
		w.pass(time.Minute)
		for index := range 2 {
			w.lose(index, -9*time.Hour, -time.Hour)
			w.edit(index, event(-5*time.Hour, -1))
			w.put(index, event(-7*time.Hour-time.Second, -2), event(-3*time.Hour-time.Second, -3))
		}
		w.tally = tally{}
		w.askRepair("tag 0")
		w.pass(20 * time.Second)
		w.expectComplete(0)
		i := w.incidents[0]
		w.expect("written and withdrawn", []int{w.written, w.withdrawn}, []int{3, 0})
		w.expect("repaired and extra", []int64{w.saved[0].Repaired, w.extras(), i.Written, i.Kept}, []int64{3, 2, 3, 2})
	})
}

func TestExtrasStayReportedWhenOnlyPartOfTheirRangeIsCompared(t *testing.T) {
	listening(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.start()
		w.pass(time.Minute)
		w.put(0, event(-450*time.Minute, -2), event(-150*time.Minute, -3))
		w.askRepair()
		w.pass(time.Minute)
		w.edit(0, event(-5*time.Hour, -1))
		w.pass(time.Minute)
		w.expect("extra", w.extras(), int64(2))
	})
}

func TestRepairThatDoesNotStickStopsTheTagAndStaysOpen(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.start()
		w.pass(time.Minute)
		w.afterChange = func() { delete(w.held[0], epoch.Add(-5*time.Hour)) }
		w.lose(0, -5*time.Hour)
		w.tally = tally{}
		w.askRepair()
		w.pass(10 * time.Minute)
		if w.expectIncidents("Repair/ open"); w.saved[0].Error != errNotKept.Error() || w.incidents[0].Blocked != 1 || w.written > 20 {
			t.Errorf("wrote %d times with error %q, want few attempts, the reason and a blocked incident", w.written, w.saved[0].Error)
		}
		w.afterChange = func() {}
		w.pass(20 * time.Minute)
		w.expectCopied(0)
		w.expectIncidents("Repair/ closed")
	})
}

func TestRepairDoesNotBringBackAWithdrawnValue(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.PollInterval = new("1s")
		w.add(listed(event(-2*time.Hour, 1), event(-time.Hour, 2), discarded(event(0, 3)), event(time.Minute, 4)))
		w.start()
		w.passUntil(55 * time.Second)
		w.slowReads(-2*time.Hour, 20*time.Second)
		w.lose(0, 0)
		w.askRepair()
		w.pass(time.Minute)
		w.expectNumbers(1, 2, 4)
	})
}

func TestRepairOnlyRepairsWhatWasAskedAndEnds(t *testing.T) {
	listening(t, func(w *world) {
		w.spec.VerifyValuesPerSecond = new(2000)
		w.add(listed(event(-48*time.Hour, 1), event(-3*time.Hour, 2), event(-2*time.Hour, 3), event(-time.Hour, 4), event(2*time.Minute, 5)))
		w.run(time.Minute)
		w.passUntil(time.Hour)
		w.lose(0, -3*time.Hour, -2*time.Hour)
		w.addIncident(store.Incident{Incident: api.Incident{Type: api.Repair, Start: epoch.Add(-72 * time.Hour).Std(), End: epoch.Add(-3 * time.Hour).Std()}})
		w.addIncident(store.Incident{Incident: api.Incident{Type: api.DataLoss, Subtype: api.Other, Start: epoch.Add(-24 * time.Hour).Std(), End: epoch.Std()}})
		covered, started := w.report.State.Covered, time.Now()
		w.repairOnly = true
		w.run(time.Hour)
		w.expectNumbers(1, 2, 4)
		w.expectIncidents("Repair/ closed", "DataLoss/other open")
		w.expect("ended by itself, and covered", []any{time.Since(started) < time.Minute, w.report.State.Covered}, []any{true, covered})
	})
}

func TestRestoreIsNoticedAndRefilledBackToTheBackup(t *testing.T) {
	for _, tt := range []struct {
		name string
		// restore is called with the task stopped, and returns with it running.
		restore func(w *world, restore func())
	}{
		{"while the task runs", func(w *world, restore func()) {
			w.start()
			w.pass(10 * time.Minute)
			restore()
		}},
		{"during a long outage", func(w *world, restore func()) {
			restore()
			w.pass(time.Hour)
			w.start()
		}},
		{"with a crash after each write", func(w *world, restore func()) {
			restore()
			w.afterChange = func() { w.crashed = true }
			for range 12 {
				w.crashAfter(20 * time.Second)
			}
			w.afterChange = func() {}
			w.start()
		}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.PollInterval = new("1m")
				w.setHistoryStart("*-30d")
				w.add(periodic(-20*24*time.Hour, 0, time.Hour), periodic(-time.Hour, 3*time.Hour, time.Minute), periodic(-time.Hour, 5*time.Hour, time.Minute))
				w.run(time.Minute)
				restore := w.backup()
				w.run(3 * time.Hour)
				tt.restore(w, restore)
				w.passUntil(6 * time.Hour)
				w.expectCopied(0, 1, 2)
				w.expect("values rewritten that the backup had", w.saved[0].Repaired, int64(0))
				noticed := false
				for _, i := range w.incidents {
					noticed = noticed || (i.Unbounded && strings.Contains(i.Note, "backup"))
				}
				w.expect("noticed, and open incidents", []any{noticed, len(w.openIncidents())}, []any{true, 0})
			})
		})
	}
}

func TestTagThatIsMadeAgainIsRefilledFromItsFormerFloor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setHistoryStart("*-90m")
		w.add(periodic(-5*time.Hour, 0, time.Hour))
		w.saved[0].FormerFloor = grid.Slot(epoch.Add(-3 * time.Hour))
		w.run(time.Minute)
		w.expectNumbers(2, 3, 4)
	})
}

func TestRepairReachesAForecast(t *testing.T) {
	for _, test := range []struct {
		name      string
		selection api.Selection
		want      []float64
	}{
		{"up to its end", api.Selection{Start: "*-1m", End: "*+2h"}, []float64{1, 2}},
		{"up to its end, without a start", api.Selection{End: "*+2h"}, []float64{1, 2}},
		{"wholly, without an end", api.Selection{Start: "*-1m"}, []float64{1, 2, 3}},
		{"wholly, without a start or an end", api.Selection{}, []float64{1, 2, 3}},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.add(listed(event(-time.Hour, 1), arriving(-time.Minute, event(time.Hour, 2)), arriving(0, event(3*time.Hour, 3))))
				w.tags[0].future = true
				w.run(time.Minute)
				w.lose(0, time.Hour, 3*time.Hour)
				w.ask(test.selection)
				w.repairOnly = true
				w.run(time.Minute)
				w.expectNumbers(test.want...)
			})
		})
	}
}

func TestRepairTellsOfARangePastHistoryEnd(t *testing.T) {
	for _, test := range []struct {
		name      string
		selection api.Selection
		told      bool
	}{
		{"an end past it", api.Selection{End: "*-1h"}, true},
		{"a start past it", api.Selection{Start: "*-1h"}, true},
		{"a start, and so up to now", api.Selection{Start: "*-3h"}, true},
		{"not an end at it", api.Selection{End: "*-2h"}, false},
		{"not all that was copied", api.Selection{}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.HistoryEnd = new("*-2h")
				w.ask(test.selection)
				w.expect("told", strings.Contains(w.incidents[0].Note, "past history_end, 1999-12-31T22:00:00Z"), test.told)
			})
		})
	}
}

func TestRepairWithoutAStartShowsWhereCopyingBegan(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-time.Hour, 0, time.Minute))
		w.start()
		w.pass(time.Minute)
		w.askRepair()
		w.pass(time.Minute)
		w.expectSpan(w.incidents[0], -24*time.Hour, time.Minute)
	})
}

func TestAValueEditedIntoOneThatCannotBeHeldIsWithdrawn(t *testing.T) {
	for _, test := range []struct {
		name    string
		adopted bool
		want    []float64
	}{
		{name: "our own copy goes", want: []float64{1, 3}},
		{name: "one from before an adoption may be another tool's, and stays", adopted: true, want: []float64{1, 2, 3}},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.add(listed(event(-3*time.Hour, 1), event(-2*time.Hour, 2), event(-time.Hour, 3)))
				w.saved[0].Adopted = test.adopted
				w.start()
				w.pass(time.Minute)
				text := event(-2*time.Hour, 0)
				text.Kind, text.Text = series.Text, "sensor fault"
				w.edit(0, text)
				w.askRepair()
				w.pass(time.Minute)
				w.expectNumbers(test.want...)
				w.expect("counted as lost or extra", w.losses[0][lostText].Events+w.extras(), int64(1))
			})
		})
	}
}

func TestRepairOfOneTagPollsNoOtherAndClosesAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.PollInterval = new("1h")
		for range 3 * w.capacity.Points {
			w.add(periodic(-time.Hour, -time.Minute, time.Minute))
		}
		w.start()
		w.pass(10 * time.Minute)
		w.lose(0, -30*time.Minute)
		probes := w.probes
		w.askRepair("tag 0")
		w.pass(time.Minute)
		w.expectCopied(0)
		w.expectIncidents("Repair/ closed")
		w.expect("probes", w.probes-probes, 1)

		w.askRepair("tag 1")
		w.pass(time.Minute)
		took := w.incidents[1].RepairCompletedAt.Sub(w.incidents[1].RepairStartedAt)
		w.expect("closed before the next look for incidents", took >= 0 && took < tick/2, true)
	})
}

func TestWakeStartsARepairBeforeTheNextLook(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.PollInterval, w.wake = new("1h"), wait.NewSignal()
		w.add(periodic(-time.Hour, -time.Minute, time.Minute))
		w.start()
		// Of these moments, one is just after a look.
		for n := range 4 {
			w.pass(time.Minute + time.Duration(n)*tick/4)
			asked := time.Now()
			w.askRepair()
			w.wake.Raise()
			w.pass(time.Minute)
			waited := w.incidents[n].RepairStartedAt.Sub(asked)
			w.expect("started soon", waited >= 0 && waited < tick/2, true)
		}
	})
}
