package tasks

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestRollingVerificationFindsWhatNoFeedReports(t *testing.T) {
	s := newSiteWith(t, []string{"channel-omits-late"}, "A")
	s.task.HistoryStart, s.task.VerifyValuesPerSecond = "*-30d", nil
	s.fill("A", 20*day, 10*day, time.Hour)
	s.follow()
	s.insert("A", s.ago(15*day), 7.0)
	s.replace("A", s.ago(20*day), 8)
	s.awaitEqual("A")
	s.awaitTask("a pass", func(t api.TaskState) bool { return t.Verification.Passes > 0 && t.Repaired == 2 })
	plant.Contains(t, s.tagsync(0, "status"), "All history has been verified", "Repaired: 2 values.")
}

func TestRollingVerificationShowsHowFarItHasGot(t *testing.T) {
	s := newSite(t, "A")
	s.Record("A", 20*time.Hour, make([]float64, 1100)...)
	s.task.VerifyValuesPerSecond = new(60)
	s.follow()
	state := s.awaitTask("a step", func(t api.TaskState) bool { return !t.Verification.BackTo.IsZero() })
	if v := state.Verification; v.Passes == 0 && !v.BackTo.After(s.ago(20*time.Hour)) {
		t.Errorf("verification = %+v, want recent data first", v)
	}
	plant.Contains(t, s.tagsync(0, "status"), "Verification has worked back to")
}

func TestExtrasAreReportedAndKept(t *testing.T) {
	s := newSiteWith(t, []string{"channel-deletes-as-values"}, "A", "B")
	s.task.VerifyValuesPerSecond = nil
	s.fill("A", 3*time.Hour, 2*time.Hour, time.Hour)
	s.follow()
	s.remove("A", s.ago(2*time.Hour))
	s.WriteValue("pi:A", s.ago(90*time.Minute).UnixMilli(), 99)
	s.awaitTask("the extras", func(t api.TaskState) bool { return t.Extra == 2 })
	plant.Contains(t, s.tagsync(0, "status"), "Only at the destination: 2 values", "tagsync tags feed --extra")
	plant.Equal(t, "tags with extras", s.listed("--extra"), []string{"A"})
	plant.Contains(t, s.tagsync(2, "repair", "feed"), "Kept 2 values", `deletes = "mirror"`)
	s.want("A", 1, 2, 99, 3)
}

func TestMirrorDeletesOnlyWithinItsGuards(t *testing.T) {
	const h = time.Hour
	s := newSite(t, "BETWEEN", "OLDEST", "NEWEST", "SNAP", "ADOPTED")
	s.addPoint(pi.Point{Name: "YOUNG", Created: s.began})
	s.CreateSeries(plant.Series{ExternalID: "pi:ADOPTED"})
	s.task.Deletes, s.task.SnapshotMasks, s.task.VerifyValuesPerSecond = new(api.MirrorExtras), []string{"SNAP"}, nil
	removals := map[string]time.Duration{"BETWEEN": 2 * h, "OLDEST": 3 * h, "NEWEST": h, "SNAP": 2 * h, "ADOPTED": 2 * h, "YOUNG": 2 * h}
	for tag := range removals {
		s.fill(tag, 3*h, 2*h, h)
	}
	s.follow()
	for tag, age := range removals {
		s.remove(tag, s.ago(age))
	}
	s.awaitEqual("BETWEEN")
	plant.Contains(t, s.tagsync(2, "repair", "feed"), "Kept 4 values")
	for tag := range removals {
		if tag != "BETWEEN" {
			s.want(tag, 1, 2, 3)
		}
	}
	s.awaitTag("BETWEEN", func(t api.TagState) bool { return t.Deleted == 1 && t.Extra == 0 })
}

func TestMirrorStopsAtMaxDeletes(t *testing.T) {
	const h = time.Hour
	s := newSite(t, "A")
	s.task.Deletes, s.task.MaxDeletes, s.task.VerifyValuesPerSecond = new(api.MirrorExtras), new(2), nil
	s.fill("A", 5*h, 4*h, 3*h, 2*h, h)
	s.follow()
	s.PI.HideRange(s.ago(4*h), s.ago(2*h))
	s.awaitNotice("max_deletes")
	plant.Contains(t, s.tagsync(0, "status"), "archives are online")
	s.tagsync(2, "repair", "feed")
	s.want("A", 1, 2, 3, 4, 5)

	s.PI.HideRange(time.Time{}, time.Time{})
	s.remove("A", s.ago(3*h))
	s.tagsync(0, "repair", "feed")
	s.want("A", 1, 2, 4, 5)
}
