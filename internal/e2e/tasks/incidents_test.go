package tasks

import (
	"slices"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestOutageIsAnIncidentAndIsRepaired(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, subtype string
		begin, end    func(*site)
	}{
		{"the runtime restarts", api.Restart, func(s *site) { s.runtime.Stop() }, func(s *site) { s.runtime.Start() }},
		{"the source is out of reach", api.Failure, func(s *site) { s.Source.Cut(); s.awaitState(api.TaskFailing) }, func(s *site) { s.Source.Restore() }},
		{"the destination is out of reach", api.Failure, func(s *site) { s.Destination.Cut(); s.awaitState(api.TaskFailing) }, func(s *site) { s.Destination.Restore() }},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, "A")
			s.task.ExpandBefore = new("1h")
			s.fill("A", 2*time.Hour, 30*time.Minute, time.Minute)
			s.follow()
			test.begin(s)
			s.replace("A", s.ago(2*time.Hour), 8)
			s.replace("A", s.ago(30*time.Minute), 9)
			s.send("A", 4)
			test.end(s)
			plant.Equal(t, "values written", s.awaitRepaired(api.Reconnection, test.subtype).Written, 1)
			// The first edit lies before expand_before, and is left to verification.
			s.want("A", 1, 9, 3, 4)
			plant.Equal(t, "incidents, with all attempts merged", len(s.table(0, "incidents", "feed"))-1, 1)
			plant.Contains(t, s.tagsync(0, "incidents"), "feed Reconnection "+test.subtype)
			plant.Contains(t, s.tagsync(0, "incidents", "--open"), "No incidents")
		})
	}
}

func TestRestartOfPIIsRepaired(t *testing.T) {
	s := newSite(t, "A")
	s.task.PollInterval = new("24h")
	s.fill("A", 2*time.Minute, time.Minute)
	s.follow()
	s.PI.Restart(time.Second)
	s.replace("A", s.ago(2*time.Minute), 9)
	s.awaitRepaired(api.Reconnection, api.Failure)
	s.awaitEqual("A")
	plant.Contains(t, s.tagsync(0, "incidents"), "a channel was down")
	s.awaitValue("A", s.send("A", 4), 4)
}

func TestExpandBeforeFollowsTheLatenessSeen(t *testing.T) {
	s := newSite(t, "LATE", "PROMPT")
	for _, tag := range []string{"LATE", "PROMPT"} {
		s.fill(tag, 3*time.Hour, time.Minute)
	}
	s.follow()
	s.insert("LATE", s.ago(4*time.Hour), 7.0)
	s.awaitEqual("LATE")
	s.runtime.Stop()
	s.replace("LATE", s.ago(3*time.Hour), 9)
	s.replace("PROMPT", s.ago(3*time.Hour), 9)
	s.runtime.Start()
	s.awaitRepaired(api.Reconnection, api.Restart)
	s.want("LATE", 7, 9, 2)
	s.want("PROMPT", 1, 2)
}

func TestOverflowIsADataLoss(t *testing.T) {
	s := newSiteWith(t, []string{"channel-overflows"}, "A")
	s.task.PollInterval = new("5s")
	s.fill("A", 2*time.Minute, time.Minute)
	s.follow()
	// A poll that falls between a burst and the next value leaves no sign of the overflow.
	plant.Await(t, "an overflow", func() bool {
		burst, from := make([]pi.Event, 40), time.Now().Truncate(time.Millisecond)
		for i := range burst {
			burst[i] = pi.Event{Time: from.Add(time.Duration(i+1) * time.Millisecond), Value: float64(i)}
		}
		time.Sleep(time.Until(burst[len(burst)-1].Time))
		plant.Must(t, s.PI.Insert("A", burst...))
		return len(decoded[[]api.Incident](s, 0, "incidents")) > 0
	})
	plant.Contains(t, s.awaitRepaired(api.DataLoss, api.Overflow).Note, "a channel left values out")
	s.awaitEqual("A")
}

func TestIncidentsArePagedNewestFirst(t *testing.T) {
	s := newSite(t, "A")
	s.follow()
	var ids []int64
	for range 3 {
		ids = slices.Insert(ids, 0, decoded[api.Incident](s, 0, "repair", "feed").ID)
	}
	var got []int64
	for filter := (api.IncidentFilter{Page: api.Page{Limit: 2}}); got == nil || filter.After != ""; {
		page, err := s.runtime.Incidents(t.Context(), filter)
		plant.Must(t, err)
		for _, i := range page.Items {
			got = append(got, i.ID)
		}
		filter.After = page.Next
	}
	plant.Equal(t, "ids", got, ids)
	plant.Equal(t, "rows under a limit", len(decoded[[]api.Incident](s, 0, "incidents", "--limit", "2")), 2)
	plant.Contains(t, s.tagsync(1, "incidents", "nope"), `no task or view named "nope"`)
}
