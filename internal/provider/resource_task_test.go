package provider_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestPlanTellsOfBackfill(t *testing.T) {
	s := newScenario(t, "A", "B")
	s.config.Task.HistoryStart, s.config.Task.DisabledTags = "2024-02-01T00:00:00Z", []string{"OFF"}
	backfills := func(says string) *message { return &message{"history_start", "It will backfill " + says} }
	copied := func() { plant.AwaitTask(t, s.runtime.Client, api.TaskFollowing) }
	s.run(
		step{name: "a first plan", warns: backfills("2 tags from 2024-02-01T00:00:00Z."), after: copied},
		step{
			name: "an earlier start", edit: func(c *plant.Config) { c.Task.HistoryStart = "2024-01-01T00:00:00Z" },
			warns: backfills("2 tags from 2024-01-01T00:00:00Z."), after: copied,
		},
		step{
			name: "new tags, of which one is switched off", before: func() { s.AddTags("C", "OFF") },
			warns: backfills("1 tag from 2024-01-01T00:00:00Z."), after: copied,
		},
		step{name: "a tag is switched on", edit: func(c *plant.Config) { c.Task.DisabledTags = nil }, warns: backfills("1 tag from"), after: copied},
		step{name: "a new tag alone", before: func() { s.AddTags("D") }, plans: actions{pattern: update}, warns: backfills("1 tag from"), after: copied},
		step{name: "a new tag in a pause", before: func() { s.AddTags("P") }, edit: func(c *plant.Config) { c.Task.Paused = new(true) }, warns: backfills("1 tag from")},
		step{
			name: "a tag that has not started counts again", before: func() { s.AddTags("Q") }, edit: func(c *plant.Config) { c.Task.Paused = nil },
			warns: backfills("2 tags from"), after: copied,
		},
		step{name: "a later start", edit: func(c *plant.Config) { c.Task.HistoryStart = "*-1d" }, quiet: true, after: copied},
		step{name: "destroy", base: resource.TestStep{Destroy: true}, quiet: true},
		step{name: "made again, with all copied already", plans: everything(create), quiet: true},
		step{name: "a new tag with no history", before: func() { s.AddTags("E") }, edit: func(c *plant.Config) { c.Task.HistoryStart = "*" }, quiet: true},
	)
}

func TestPlanRefusesATaskOnAReferencePattern(t *testing.T) {
	s := newScenario(t, "A")
	s.config.Destination = api.Endpoint{Name: "cloud", Stage: &api.Stage{}}
	task := s.config.Task
	reference := func(c *plant.Config) { c.Pattern.Mode = new(api.Reference) }
	refused := &message{"pattern", "remove the task"}
	s.run(
		step{name: "in a first plan", try: reference, fails: refused},
		step{name: "stored"},
		step{name: "when the mode changes under a task", try: reference, fails: refused},
		step{name: "the task goes with the change", edit: func(c *plant.Config) { reference(c); c.Task = nil }},
		step{name: "when a task is added", try: func(c *plant.Config) { c.Task = task }, fails: refused},
		step{name: "left as it was", plans: actions{}},
	)
}

func TestPauseByCommandIsDrift(t *testing.T) {
	s := newScenario(t, "A")
	commands := func(names ...string) func() {
		return func() {
			for _, name := range names {
				var output strings.Builder
				if code := cli.Run(t.Context(), []string{name, "feed", "--address", s.runtime.Address}, strings.NewReader(""), &output, &output); code != 0 {
					t.Fatalf("tagsync %s exits %d: %s", name, code, &output)
				}
			}
		}
	}
	s.run(
		step{name: "create"},
		step{name: "an apply undoes a pause", before: commands("pause"), plans: actions{task: update}, after: s.flows()},
		step{name: "resuming leaves no drift", before: commands("pause", "pause", "resume"), plans: actions{}},
		step{name: "paused = false is written out", edit: func(c *plant.Config) { c.Task.Paused = new(false) }},
		step{name: "resuming leaves none then either", before: commands("pause", "resume"), plans: actions{}, after: s.flows()},
	)
}
