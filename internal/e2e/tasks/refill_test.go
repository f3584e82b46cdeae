package tasks

import (
	"cmp"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestRestoredDestinationIsRefilled(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]bool{"while the task runs": false, "while the runtime is stopped": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "A", "B")
			s.task.HistoryStart = "*-30d"
			s.fill("A", 20*day)
			s.follow()
			backup := s.CDF.Backup()
			s.fill("A", 10*day, 2*day, time.Hour)
			s.fill("B", 9*day, 2*time.Hour)
			s.awaitEqual("A", "B")
			s.awaitPoll()
			if stop {
				s.runtime.Stop()
			}
			if s.CDF.Restore(backup); stop {
				s.runtime.Start()
			}
			plant.Contains(t, s.awaitRepaired(api.DataLoss, api.Other).Note, "restore")
			s.awaitEqual("A", "B")
		})
	}
}

func TestSeriesMadeAgainIsRefilled(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, start, adopt string
		// remake edits the series before somebody makes it again. Without it, nobody does.
		remake     func(*plant.Series)
		needsApply bool
	}{
		{name: "with our mark", remake: func(*plant.Series) {}},
		{name: "unmarked, under adopt_existing auto", adopt: api.Auto, remake: func(s *plant.Series) { s.Metadata = nil }},
		{name: "unmarked, under adopt_existing manual", remake: func(s *plant.Series) { s.Metadata = nil }, needsApply: true},
		{name: "by an apply", needsApply: true},
		{name: "by an apply, with no history", start: "*", needsApply: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, "A", "B")
			s.pattern.AdoptExisting, s.task.HistoryStart = new(cmp.Or(test.adopt, api.Manual)), cmp.Or(test.start, "*-1d")
			if test.start == "" {
				s.fill("A", 2*time.Hour, time.Hour)
			}
			s.follow()
			s.awaitValue("A", s.send("A", 3), 3)
			s.awaitPoll()

			old := s.Series()["pi:A"]
			if s.DeleteSeries("pi:A"); test.remake != nil {
				test.remake(&old)
				s.CreateSeries(old)
			}
			if test.needsApply {
				plant.Contains(t, s.awaitTag("A", stopped).Error, "no longer exists", "apply the pattern")
				s.awaitValue("B", s.send("B", 1), 1)
				if s.awaitPoll(); test.remake != nil {
					s.want("A")
				}
				s.runtime.Apply(s.pattern)
			}
			s.awaitEqual("A")
			s.awaitValue("A", s.send("A", 4), 4)
			plant.Equal(t, "stopped tags", s.awaitCalm().Stopped, 0)
		})
	}
}
