package tasks

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

func TestPausedTaskCatchesUp(t *testing.T) {
	s := newSite(t, "A")
	s.fill("A", 2*time.Minute, time.Minute)
	s.follow()
	plant.Contains(t, s.tagsync(0, "pause", "FEED"), "Task feed is paused", "drift")
	s.send("A", 3)
	s.replace("A", s.ago(2*time.Minute), 9)
	plant.Await(t, "the channel to close", func() bool { return s.PI.Stats().Channels == 0 })
	plant.Contains(t, s.tagsync(0, "status"), "feed paused")
	s.want("A", 1, 2)
	s.tagsync(0, "resume", "feed")
	s.awaitEqual("A")
	plant.Contains(t, s.tagsync(1, "pause", "nope"), `no task or view named "nope"`)
}

func TestDisabledTagsCatchUp(t *testing.T) {
	s := newSite(t, "ON", "OFF.1")
	s.fill("OFF.1", 2*time.Minute, time.Minute)
	s.follow()
	s.task.DisabledTags = []string{"off.*"}
	s.addPoint(pi.Point{Name: "OFF.2"})
	s.fill("OFF.2", time.Hour)
	s.runtime.PutTask(s.task)
	s.runtime.Apply(s.pattern)
	s.send("OFF.1", 3)
	s.replace("OFF.1", s.ago(2*time.Minute), 9)
	s.awaitValue("ON", s.send("ON", 1), 1)
	s.awaitPoll()
	s.awaitCalm()
	s.want("OFF.1", 1, 2)
	s.want("OFF.2")
	plant.Contains(t, s.tagsync(0, "status"), "Switched off: 2 tags.")
	plant.Contains(t, s.tagsync(0, "tags", "feed", "--state", "off"), "OFF.1 off", "OFF.2 off")
	plant.Contains(t, s.tagsync(1, "repair", "feed", "--tag", "OFF.1"), "switched off")

	s.task.DisabledTags = nil
	s.runtime.PutTask(s.task)
	s.awaitEqual("OFF.1", "OFF.2")
}
