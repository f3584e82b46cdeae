package values

import (
	"slices"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const overdue = 2 * time.Minute

// archive is the cloud as a connector.Stepwise.
type archive struct{ cloud }

func (archive) Overdue() time.Duration { return overdue }

func TestWhatWasWrittenBesideAStrayIsComparedOnceItMustHaveLanded(t *testing.T) {
	for _, test := range []struct {
		name     string
		firstRun func(w *world)
		// want is the oldest value in the end. No incident's repair reaches that far back.
		want float64
	}{
		{"after a kill", func(w *world) { w.crashAfter(time.Minute) }, 1},
		{"after a stop that cut a write short", func(w *world) { w.run(time.Minute) }, 1},
		{"not after a stop with every write answered", func(w *world) {
			w.setHistoryStart("*")
			w.stall = 0
			w.run(time.Minute)
			w.setHistoryStart("*-1d")
		}, -1},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.add(listed(event(-10*time.Hour, 1), event(-9*time.Hour, 2), event(-time.Minute, 3)))
				w.stepwise, w.stall = true, time.Hour
				test.firstRun(w)
				w.stall = 0
				// The watch outlasts the run that began it.
				w.run(overdue / 2)
				w.start()
				w.pass(overdue/2 - 10*time.Second)
				w.put(0, event(-10*time.Hour, -1))
				w.pass(time.Minute)
				w.expectNumbers(test.want, 2, 3)
				w.expect("still exposed", w.saved[0].Exposed, series.Ranges(nil))
			})
		})
	}
}

func TestARepairBesideAStrayIsComparedOnceThatMustHaveLanded(t *testing.T) {
	for _, test := range []struct {
		name    string
		resting bool
		at      time.Duration
	}{
		{"while the task rests", true, -10 * time.Hour},
		{"in a forecast, while the task rests", true, time.Hour},
		{"before history_start", false, -48 * time.Hour},
	} {
		t.Run(test.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.add(listed(event(-48*time.Hour, 1), event(-10*time.Hour, 2), event(-time.Minute, 3), arriving(0, event(time.Hour, 4))))
				w.stepwise, w.tags[0].future = true, true
				w.run(time.Minute)
				w.lose(0, test.at)
				w.ask(api.Selection{Start: "*-3d"})
				w.repairOnly, w.stall = test.resting, time.Hour
				w.crashAfter(10 * time.Second)
				w.stall = 0
				w.start()
				w.pass(overdue / 2)
				w.expectNumbers(1, 2, 3, 4)
				w.put(0, event(test.at, -1))
				w.pass(overdue)
				w.expectNumbers(1, 2, 3, 4)
				w.expect("open repairs", slices.ContainsFunc(w.openIncidents(), func(i store.Incident) bool { return i.Type == api.Repair }), false)
			})
		})
	}
}

func TestDiscardedSnapshotsThatStraysPutBackAreWithdrawnAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		first, second := discarded(event(-time.Hour, 1)), arriving(time.Minute, discarded(event(-50*time.Minute, 2)))
		w.add(listed(first, second, arriving(2*time.Minute, event(-40*time.Minute, 3))))
		w.stepwise, w.stall = true, time.Hour
		w.crashAfter(70 * time.Second)
		w.stall = 20 * time.Second
		w.crashAfter(30 * time.Second)
		w.stall = 0
		w.start()
		w.pass(time.Minute + 30*time.Second)
		w.expectNumbers(3)
		w.put(0, first, second)
		w.pass(overdue)
		w.expectNumbers(3)
	})
}

func TestAKillBetweenRemovingAndInsertingIsNoRestore(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed(event(-time.Hour, 1), event(-time.Minute, 2)))
		w.stepwise = true
		w.run(time.Minute)
		w.edit(0, event(-time.Minute, 7))
		w.stall = time.Hour
		w.crashAfter(time.Minute)
		w.lose(0, -time.Minute)
		w.stall = time.Minute
		w.tags[0].readErr = errTag
		w.run(10 * time.Second)
		w.tags[0].readErr, w.stall = nil, 0
		w.run(10 * time.Minute)
		w.expectNumbers(1, 7)
		w.expect("taken for a restore", slices.ContainsFunc(w.incidents, func(i store.Incident) bool { return i.Unbounded }), false)
	})
}
