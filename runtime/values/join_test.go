package values

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

func TestHistoryFirstHoldsNewValuesBack(t *testing.T) {
	for name, first := range map[string]bool{"on": true, "off": false} {
		t.Run(name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.spec.HistoryFirst = &first
				w.add(uncompressed(listed(event(-2*time.Hour, 1), event(-time.Hour, 2), event(10*time.Second, 3))))
				w.slowReads(-2*time.Hour, 40*time.Second)
				w.start()
				w.passUntil(35 * time.Second)
				w.expect("has the new value", w.holds(0, event(10*time.Second, 3)), !first)
				w.passUntil(45 * time.Second)
				w.expectNumbers(1, 2, 3)
			})
		})
	}
}

func TestBackfillHoursHoldUpOnlyHistory(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.BackfillHours = new("01:00-02:00 UTC")
		w.add(listed(event(-2*time.Hour, 1), event(-time.Hour, 2), event(time.Minute, 3)))
		w.start()
		w.passUntil(59 * time.Minute)
		w.expectNumbers(2, 3)
		w.pass(2 * time.Minute)
		w.expectCopied(0)
	})
}

func TestHistoryEndFinishes(t *testing.T) {
	for _, tt := range []struct {
		name, end string
		by        time.Duration
		want      []float64
	}{
		{"in the past, with the value at the end", "*-1h", time.Minute, []float64{1, 2}},
		{"before all values", "*-3h", time.Minute, nil},
		{"in the future, without a snapshot that is discarded later", "*+2m", 3 * time.Minute, []float64{1, 2, 3}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.spec.HistoryEnd, w.spec.PollInterval, w.latency = &tt.end, new("1h"), 1
				w.add(listed(event(-2*time.Hour, 1), event(-time.Hour, 2), event(-time.Minute, 3), discarded(event(time.Minute, 4)), event(122*time.Second, 5)))
				w.run(time.Hour)
				w.expectNumbers(tt.want...)
				w.expect("finished, and in time", []any{w.report.State.Finished, series.Now() < epoch.Add(tt.by)}, []any{"v1", true})

				w.spec.HistoryEnd = nil
				w.passUntil(5 * time.Minute)
				w.run(time.Minute)
				w.expectCopied(0)
				w.expect("finished without an end", w.report.State.Finished, "")
			})
		})
	}
}

func TestHistoryEndDoesNotFinishWhileATagIsStopped(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.HistoryEnd = new("*")
		w.add(periodic(-time.Hour, 0, time.Minute))
		w.tags[0].writeErr = errTag
		w.run(10 * time.Minute)
		w.expect("finished", w.report.State.Finished, "")
	})
}

func TestMaxCatchUpReportsWhatItSkips(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.MaxCatchUp, w.spec.VerifyValuesPerSecond = new("1h"), new(2000)
		w.add(listed(event(-time.Hour, 1), discarded(event(0, 2)), event(time.Hour, 3), event(270*time.Minute, 4)))
		w.run(45 * time.Second)
		w.expectNumbers(1, 2)
		w.passUntil(5 * time.Hour)
		w.start()
		w.pass(5 * time.Minute)
		w.expectNumbers(1, 4)
		w.expect("counted as deleted", w.saved[0].Deleted, int64(0))
		w.expectIncidents("Reconnection/restart closed", "DataLoss/other open")
		skipped := w.incidents[1]
		w.expectSpan(skipped, 30*time.Second, 4*time.Hour)

		w.excuse(0, epoch.Add(time.Hour)) // from now on it is doubted, and no longer skipped
		w.addIncident(store.Incident{Incident: api.Incident{Type: api.Repair, Start: skipped.Start, End: skipped.End}})
		w.pass(time.Minute)
		w.expectCopied(0)
		w.expectIncidents("Reconnection/restart closed", "DataLoss/other closed", "Repair/ closed")
	})
}

func TestDisabledTagCatchesUp(t *testing.T) {
	listening(t, func(w *world) {
		w.add(listed(event(-2*time.Minute, 1), event(-time.Minute, 2), event(0, 3), event(10*time.Minute, 4)), periodic(0, time.Hour, time.Minute))
		w.run(time.Minute)
		w.spec.DisabledTags = []string{"TAG 0"}
		w.edit(0, event(-2*time.Minute, 7))
		w.run(time.Hour)
		w.expectNumbers(1, 2, 3)
		w.expectCopied(1)
		w.expect("off, and open incidents", []any{w.saved[0].OffSince != 0, len(w.openIncidents())}, []any{true, 0})
		w.spec.DisabledTags = nil
		w.run(time.Minute)
		w.expectNumbers(7, 2, 3, 4)
		w.expect("off since", w.saved[0].OffSince, series.Time(0))
	})
}

func TestEarlierEndGivesUpWhatIsOwedBeyondItUntilItMovesBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.BackfillHours = new("01:00-02:00 UTC")
		w.add(listed(event(-4*time.Hour, 1), event(-3*time.Hour, 2), event(-2*time.Hour, 3), event(-time.Hour, 4)))
		w.run(time.Minute)
		w.spec.BackfillHours, w.spec.HistoryEnd = nil, new("*-150m")
		w.run(time.Minute)
		w.expectNumbers(1, 2, 4)
		w.expect("finished", w.report.State.Finished, "v1")
		w.spec.HistoryEnd = nil
		w.run(time.Minute)
		w.expectCopied(0)
	})
}
