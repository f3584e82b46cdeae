package tasks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// values holds a tag's values by their time in milliseconds. A bad one is nil.
type values = map[int64]any

func (s *site) archived(tag string) values {
	all := values{}
	for _, e := range s.PI.Events(tag) {
		if _, bad := e.Value.(pi.SystemState); bad {
			e.Value = nil
		}
		// PI stores a time up to one of its steps early.
		all[e.Time.Add(time.Second/65536).UnixMilli()] = e.Value
	}
	return all
}

// delivered reads a tag back through CDF's API.
func (s *site) delivered(tag string) values {
	all := values{}
	for _, d := range s.Datapoints("pi:" + tag) {
		if bad := d.Status.Code>>31 == 1; bad {
			d.Value = nil
		}
		all[d.Timestamp] = d.Value
	}
	return all
}

// want checks a tag's values at the destination, oldest first.
func (s *site) want(tag string, want ...float64) {
	s.t.Helper()
	var got []float64
	for _, d := range s.Datapoints("pi:" + tag) {
		number, _ := d.Value.(float64)
		got = append(got, number)
	}
	plant.Equal(s.t, "values of "+tag, got, want)
}

// awaitEqual returns once the destination has exactly what the source has.
func (s *site) awaitEqual(tags ...string) {
	s.t.Helper()
	for _, tag := range tags {
		plant.Await(s.t, tag+" to equal its source", func() bool { return maps.Equal(s.archived(tag), s.delivered(tag)) })
	}
}

func (s *site) awaitValue(tag string, at time.Time, value float64) {
	s.t.Helper()
	plant.Await(s.t, fmt.Sprint(tag, " to have ", value), func() bool { return s.delivered(tag)[at.UnixMilli()] == value })
}

func (s *site) awaitTask(what string, done func(api.TaskState) bool) api.TaskState {
	s.t.Helper()
	return plant.AwaitStatus(s.t, s.runtime.Client, what, func(all api.Status) bool { return done(all.Tasks[0]) }).Tasks[0]
}

func (s *site) awaitState(state string) api.TaskState {
	s.t.Helper()
	return plant.AwaitTask(s.t, s.runtime.Client, state)
}

func (s *site) awaitCalm() api.TaskState {
	s.t.Helper()
	return s.awaitTask("a task with nothing left to copy or repair", func(t api.TaskState) bool {
		return t.State == api.TaskFollowing && t.OpenIncidents == 0
	})
}

// awaitPoll returns after a whole poll, so that what has not arrived by then was left out.
func (s *site) awaitPoll() {
	s.t.Helper()
	since := time.Now()
	s.awaitTask("a poll", func(t api.TaskState) bool { return t.PolledAt.After(since) })
}

// awaitPass returns after a whole pass of the background verification.
func (s *site) awaitPass() api.TaskState {
	s.t.Helper()
	passes := s.awaitTask("the task", func(api.TaskState) bool { return true }).Verification.Passes
	return s.awaitTask("a pass of verification", func(t api.TaskState) bool { return t.Verification.Passes >= passes+2 })
}

func (s *site) awaitNotice(part string) {
	s.t.Helper()
	s.awaitTask("a notice of "+part, func(t api.TaskState) bool { return strings.Contains(strings.Join(t.Notices, "\n"), part) })
}

func (s *site) awaitTag(name string, done func(api.TagState) bool) (state api.TagState) {
	s.t.Helper()
	plant.Await(s.t, "the state of "+name, func() bool {
		state = decoded[[]api.TagState](s, 0, "tags", "feed", "--name", name)[0]
		return done(state)
	})
	return state
}

func stopped(t api.TagState) bool { return t.State == api.TagStopped }

func (s *site) awaitIncident(what string, fits func(api.Incident) bool) api.Incident {
	s.t.Helper()
	var all []api.Incident
	plant.Await(s.t, what, func() bool {
		all = decoded[[]api.Incident](s, 0, "incidents", "feed")
		return slices.ContainsFunc(all, fits)
	})
	return all[slices.IndexFunc(all, fits)]
}

// awaitRepaired returns a closed incident of the kind, and checks its four times.
func (s *site) awaitRepaired(kind, subtype string) api.Incident {
	s.t.Helper()
	i := s.awaitIncident("the repair of a "+kind+" "+subtype, func(i api.Incident) bool {
		return i.Type == kind && i.Subtype == subtype && !i.RepairCompletedAt.IsZero()
	})
	if i.Start.IsZero() || i.End.Before(i.Start) || i.RepairStartedAt.Before(s.began) || i.RepairCompletedAt.Before(i.RepairStartedAt) {
		s.t.Errorf("incident = %+v, want a start before its end, and a repair that started before it completed", i)
	}
	return i
}
