package tasks

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// extracted fills a series as Cognite's PI extractor does: numbers only, so digital states as their codes and no bad values.
func (s *site) extracted(tag string, points map[time.Duration]float64) {
	s.CreateSeries(plant.Series{ExternalID: "pi:" + tag})
	for age, value := range points {
		s.WriteValue("pi:"+tag, s.ago(age).UnixMilli(), value)
	}
}

func (s *site) addValve(name string, states ...string) {
	s.addPoint(pi.Point{Name: name, PointType: "Digital", DigitalSetName: "Valve"})
	for i, state := range states {
		s.insert(name, s.ago(time.Duration(len(states)-i)*time.Hour), state)
	}
}

func TestTrustStartsJustBeforeTheNewestValue(t *testing.T) {
	const h = time.Hour
	s := newSite(t, "FLOW", "SNAPSHOTS", "UNFILLED", "NEW")
	s.task.ExistingHistory, s.task.Deletes, s.task.VerifyValuesPerSecond = new(api.TrustHistory), new(api.MirrorExtras), nil
	s.fill("FLOW", 20*h, 19*h, 18*h, 8*h, 7*h, 6*h, 5*h, 4*h, h)
	s.insert("FLOW", s.ago(390*time.Minute), pi.SystemState("I/O Timeout"))
	// It lacks the first value, has the second wrong, and has a snapshot after the third.
	s.extracted("FLOW", map[time.Duration]float64{19 * h: 99, 18 * h: 3, 17 * h: 3.5, 8 * h: 4, 7 * h: 5, 6 * h: 6, 5 * h: 7, 4 * h: 8})
	s.fill("SNAPSHOTS", 9*h, h)
	s.extracted("SNAPSHOTS", map[time.Duration]float64{9 * h: 1, 7 * h: 1.25, 6 * h: 1.25, 5 * h: 1.5, 4 * h: 1.5, 3 * h: 1.75})
	s.addValve("VALVE", "Closed", "Open", "Closed", "Open")
	s.extracted("VALVE", map[time.Duration]float64{4 * h: 0, 3 * h: 1, 2 * h: 0})
	s.extracted("UNFILLED", nil)
	s.fill("UNFILLED", 9*h, h)
	s.fill("NEW", 9*h, h)
	before := s.CDF.Stats().DatapointsWritten

	s.follow()
	plant.Equal(t, "stopped tags", s.awaitPass().Stopped, 0)
	s.tagsync(2, "verify", "feed", "--tag", "FLOW", "--start", "*-1d")
	s.want("FLOW", 99, 3, 3.5, 4, 5, 6, 7, 8, 9)
	s.want("SNAPSHOTS", 1, 1.25, 1.25, 1.5, 1.5, 1.75, 2)
	s.want("VALVE", 0, 1, 0, 1)
	s.want("UNFILLED", 1, 2)
	s.want("NEW", 1, 2)
	plant.Equal(t, "values sent: the new ones, and up to two of overlap", s.CDF.Stats().DatapointsWritten-before, 3+1+3+2+2)
	plant.Contains(t, s.tagsync(0, "verify", "feed"), "are equal")
}

func TestTrustHoldsBackAPairThatDisagrees(t *testing.T) {
	const h = time.Hour
	s := newSite(t, "AGREES", "SCALED", "SHIFTED")
	s.task.ExistingHistory = new(api.TrustHistory)
	for _, tag := range []string{"AGREES", "SCALED", "SHIFTED"} {
		s.fill(tag, 3*h, 2*h, h)
	}
	s.addValve("VALVE", "Closed", "Open", "Closed")
	s.extracted("AGREES", map[time.Duration]float64{3 * h: 1, 2 * h: 2})
	s.extracted("SCALED", map[time.Duration]float64{3 * h: 10, 2 * h: 20})
	s.extracted("SHIFTED", map[time.Duration]float64{3*h + time.Minute: 1, 2*h + time.Minute: 2})
	s.extracted("VALVE", map[time.Duration]float64{3 * h: 1, 2 * h: 0})
	s.start()
	s.awaitEqual("AGREES")
	s.awaitTask("three stopped tags", func(t api.TaskState) bool { return t.Stopped == 3 })
	plant.Contains(t, s.tagsync(0, "tags", "feed", "--state", "stopped"), "SCALED stopped", "SHIFTED stopped", "VALVE stopped",
		"held back", "the source has 1, but the destination 10", `existing_history = "copy"`)
	plant.Contains(t, s.tagsync(1, "repair", "feed", "--tag", "SCALED"), "nothing can be repaired", "tagsync tags feed")
	plant.Contains(t, s.tagsync(0, "repair", "feed"), "Tags left out, since they are switched off or have not started: 3")
	s.want("SCALED", 10, 20)
	s.want("VALVE", 1, 0)

	s.task.ExistingHistory = new(api.CopyHistory)
	s.runtime.PutTask(s.task)
	s.awaitEqual("SCALED")
	s.awaitTask("no stopped tag", func(t api.TaskState) bool { return t.Stopped == 0 })
}
