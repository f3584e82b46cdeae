package values

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// mirroring is inWorld with deletes = "mirror", and a tag with the numbers 0 to 4 in the five hours before the start.
func mirroring(t *testing.T, test func(w *world)) {
	t.Helper()
	inWorld(t, func(w *world) {
		w.spec.Deletes = new(api.MirrorExtras)
		w.add(periodic(-5*time.Hour, 0, time.Hour))
		test(w)
	})
}

// extras returns how many values of the first tag are reported to be only at the destination.
func (w *world) extras() (total int64) {
	for _, t := range w.saved[0].Extras {
		total += t.Values
	}
	return total
}

func TestEachGuardAloneKeepsAValue(t *testing.T) {
	const second, third, fourth = -4 * time.Hour, -3 * time.Hour, -2 * time.Hour
	type offsets = []time.Duration
	for _, tt := range []struct {
		name     string
		prepare  func(w *world)
		removed  offsets
		want     []float64
		reported int64
	}{
		{"no guard applies", func(*world) {}, offsets{third}, []float64{0, 1, 3, 4}, 0},
		{"the default keeps and reports", func(w *world) { w.spec.Deletes = nil }, offsets{third}, []float64{0, 1, 2, 3, 4}, 1},
		{"no event survives before it", func(*world) {}, offsets{-5 * time.Hour, third}, []float64{0, 1, 3, 4}, 1},
		{"no event survives after it", func(*world) {}, offsets{second, fourth, -time.Hour}, []float64{0, 2, 3, 4}, 2},
		{"it is older than the point", func(w *world) { w.tags[0].created = epoch.Add(third) }, offsets{second, fourth}, []float64{0, 1, 2, 4}, 1},
		{
			"it is older than the adoption", func(w *world) { w.saved[0].Adopted, w.saved[0].PairedAt = true, epoch.Add(third) },
			offsets{second, fourth}, []float64{0, 1, 2, 4}, 1,
		},
		{"the cap allows exactly so many", func(w *world) { w.spec.MaxDeletes = new(2) }, offsets{second, third}, []float64{0, 3, 4}, 0},
		{"more than the cap deletes none", func(w *world) { w.spec.MaxDeletes = new(2) }, offsets{second, third, fourth}, []float64{0, 1, 2, 3, 4}, 3},
		{"the tag copies snapshots", func(w *world) { w.spec.SnapshotMasks = []string{"*"} }, offsets{third}, []float64{0, 1, 2, 3, 4}, 0},
		{
			"the tag copied snapshots until now", func(w *world) { w.saved[0].Snapshots = true },
			offsets{third}, []float64{0, 1, 2, 3, 4}, 1,
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			mirroring(t, func(w *world) {
				tt.prepare(w)
				w.start()
				w.pass(time.Minute)
				w.remove(tt.removed...)
				w.askRepair()
				w.pass(time.Minute)
				w.expectNumbers(tt.want...)
				w.expect("reported and deleted", []int64{w.extras(), w.saved[0].Deleted}, []int64{tt.reported, int64(5 - len(tt.want))})
				w.expectIncidents("Repair/ closed")
			})
		})
	}
}

func TestValueThatIsOnlyBrieflyAbsentIsKept(t *testing.T) {
	mirroring(t, func(w *world) {
		w.start()
		w.pass(time.Minute)
		// Each absence is brief, though two reads see it, and the read between them must wipe the slate.
		for range 2 {
			w.tags[0].offline = grid.Cover(epoch.Add(-3*time.Hour), epoch.Add(-3*time.Hour))
			for range 2 {
				w.askRepair()
				w.pass(absenceGap/2 - 100*time.Millisecond)
			}
			w.expect("doubted ranges", len(w.saved[0].Doubted), 1)
			w.tags[0].offline = series.Range{}
			w.pass(time.Minute)
		}
		w.expect("withdrawn", w.withdrawn, 0)
		w.expectCopied(0)
	})
}

func TestDeleteJustBehindTheProvisionalValueIsMirrored(t *testing.T) {
	mirroring(t, func(w *world) {
		w.spec.LiveFeed = new(true)
		w.start()
		w.pass(time.Minute)
		// A repair leaves such a value without moving the cursor to it.
		late := event(-90*time.Minute, 7)
		w.put(0, late)
		w.revise(0, revision{late.Value, true})
		w.pass(10 * time.Second)
		w.expectCopied(0)
	})
}

func TestOfflineArchiveDeletesNothing(t *testing.T) {
	for name, offline := range map[string]series.Range{
		"the oldest":        {From: series.MinTime, To: epoch.Add(-12 * time.Hour)},
		"one in the middle": {From: epoch.Add(-20 * time.Hour), To: epoch.Add(-2 * time.Hour)},
		"the newest":        {From: epoch.Add(-time.Hour), To: series.MaxTime},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.Deletes, w.spec.VerifyValuesPerSecond, w.capacity = new(api.MirrorExtras), new(2000), piCapacity
				w.add(periodic(-23*time.Hour, 0, time.Minute))
				w.start()
				w.pass(time.Minute)
				w.tags[0].offline = offline
				w.pass(2 * time.Minute)
				w.expect("withdrawn, and any reported", []any{w.withdrawn, w.extras() > 0}, []any{0, true})
				w.expect("told to check the archives", w.report.State.Notices["deletes"] != "", name == "one in the middle")
				w.tags[0].offline = series.Range{}
				w.pass(2 * time.Minute)
				w.expect("reported afterwards", w.extras(), int64(0))
			})
		})
	}
}

func TestAllowanceOutlastsACrashAndIsRenewedByARepair(t *testing.T) {
	mirroring(t, func(w *world) {
		w.spec.LiveFeed, w.spec.MaxDeletes = new(true), new(1)
		stop := w.start()
		w.pass(time.Minute)
		w.afterChange = func() { w.crashed = true }
		w.remove(-4 * time.Hour)
		w.pass(10 * time.Second)
		stop()
		w.expectNumbers(0, 2, 3, 4)

		w.afterChange, w.crashed = func() {}, false
		w.start()
		w.pass(time.Minute)
		w.remove(-3 * time.Hour)
		w.pass(time.Minute)
		w.expectNumbers(0, 2, 3, 4)
		w.askRepair()
		w.pass(time.Minute)
		w.expectNumbers(0, 3, 4)
	})
}

func TestANoticeLastsAsLongAsItsCause(t *testing.T) {
	for _, tt := range []struct {
		name   string
		change func(w *world)
		want   int
	}{
		{"a restart changes nothing", func(*world) {}, 1},
		{"max_deletes is raised", func(w *world) { w.spec.MaxDeletes = new(5) }, 0},
		{"mirroring is switched off", func(w *world) { w.spec.Deletes = nil }, 0},
		{"the day is over", func(w *world) { w.report.State.DeletedSince = series.Now().Add(-deletePeriod) }, 0},
		{"a new shard has allowance left, and knows its tags", func(w *world) {
			w.report.State.Deleted, w.report.State.Notices["traits"] = 0, "of another shard's tags"
		}, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			mirroring(t, func(w *world) {
				w.spec.LiveFeed, w.spec.MaxDeletes = new(true), new(1)
				stop := w.start()
				for _, offset := range []time.Duration{-4 * time.Hour, -3 * time.Hour} {
					w.pass(time.Minute)
					w.remove(offset)
				}
				w.pass(time.Minute)
				stop()
				w.expect("notices at the cap", len(w.report.State.Notices), 1)
				tt.change(w)
				w.start()
				w.pass(time.Minute)
				w.expect("notices afterwards", len(w.report.State.Notices), tt.want)
			})
		})
	}
}
