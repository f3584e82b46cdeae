package values

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

func TestSweepGoesBackFromNowWithinItsBudget(t *testing.T) {
	inWorld(t, func(w *world) {
		const budget, day = 100, 24 * time.Hour
		w.setHistoryStart("*-11d")
		w.add(periodic(-10*day, 0, time.Minute))
		w.run(time.Minute)
		recent, old := event(-time.Hour, -1), event(-9*day, -2)
		w.edit(0, recent)
		w.edit(0, old)

		w.spec.VerifyValuesPerSecond, w.tally = new(budget), tally{}
		w.run(time.Minute)
		reached := w.report.State.All.Reached
		w.expect("repaired recent and old", []bool{w.holds(0, recent), w.holds(0, old)}, []bool{true, false})
		if w.eventsRead > budget*60+w.capacity.Values || w.eventsRead < budget*60/2 || reached > epoch.Add(-day) || reached < old.Time {
			t.Errorf("read %d events back to %v, want about %d, and a few days", w.eventsRead, reached, budget*60)
		}

		// The pass resumes where it was, and meanwhile the last day is gone over again.
		w.start()
		w.pass(10 * time.Second)
		again := event(-2*time.Hour, -3)
		w.edit(0, again)
		w.pass(time.Minute)
		if all := w.report.State.All; all.Reached >= reached || all.Passes > 0 || !w.holds(0, again) {
			t.Errorf("sweep = %+v, want the first pass beyond %v, and the new edit repaired", all, reached)
		}
		w.pass(6 * time.Minute)
		w.expectCopied(0)
		if all := w.report.State.All; all.Passes != 1 || all.CompletedAt == 0 {
			t.Errorf("sweep = %+v, want one complete pass", all)
		}
	})
}

func TestTasksShareOnlyTheDefaultBudget(t *testing.T) {
	const budget, length = 2000, 20
	for _, test := range []struct {
		name    string
		setting *int
		budgets int
	}{{"by default, two read as much as one", nil, 1}, {"a budget that is set is the task's own", new(budget), 2}} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(first *world) {
				both, route := []*world{first, newWorld(first.t)}, first.task().Route
				for _, w := range both {
					w.latency = time.Millisecond
					w.add(periodic(-22*time.Hour, 0, time.Second))
					w.run(time.Minute)
					w.route, w.spec.VerifyValuesPerSecond = route, test.setting
				}
				stops := []func(){both[0].start(), both[1].start()}
				// The repair of the restart's gap comes first.
				first.pass(15 * time.Second)
				for _, w := range both {
					w.locked(func() { w.eventsRead = 0 })
				}
				first.pass(length * time.Second)
				for i, w := range both {
					stops[i]()
					if want := test.budgets * budget * length / 2; w.eventsRead > want+2*w.capacity.Values || w.eventsRead < want*2/3 {
						t.Errorf("task %d read %d events, want about %d", i, w.eventsRead, want)
					}
				}
			})
		})
	}
}

func TestSweepWaitsForTheBackfill(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.VerifyValuesPerSecond = new(2000)
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.slowReads(-10*time.Hour, 2*time.Minute)
		w.start()
		w.pass(time.Minute)
		w.expect("sweep", w.report.State.All, store.Sweep{})
		w.slowReads(0, 0)
		w.pass(2 * time.Minute)
		w.expect("has made a pass afterwards", w.report.State.All.Passes > 0, true)
	})
}

func TestUnreadableTagDoesNotHoldUpTheSweep(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.VerifyValuesPerSecond = new(2000)
		w.add(periodic(-10*time.Hour, 0, time.Hour), periodic(-10*time.Hour, 0, time.Hour))
		w.start()
		w.pass(time.Minute)
		w.tags[1].writeErr = errTag
		w.pass(time.Minute)
		w.edit(0, event(-5*time.Hour, -1))
		w.pass(time.Minute)
		w.expectCopied(0)
		w.expect("error", w.saved[1].Error, readBackFailed(errTag).Error())
	})
}
