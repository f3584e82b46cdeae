package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// changes checks one part of the pattern's planned changes.
func changes(part string, want map[string]knownvalue.Check) plancheck.PlanCheck {
	return plancheck.ExpectKnownValue(pattern, tfjsonpath.New("changes").AtMapKey(part), knownvalue.MapExact(want))
}

func creates(tag string) []plancheck.PlanCheck {
	return []plancheck.PlanCheck{changes("create", map[string]knownvalue.Check{tag: knownvalue.StringExact("pi:" + tag)})}
}

func TestTagThatAppearsAfterThePlanWaitsForTheNext(t *testing.T) {
	s := newScenario(t, "A")
	more := resource.TestStep{ExpectNonEmptyPlan: true}
	s.run(
		step{name: "first apply", shows: creates("A"), between: func() { s.AddTags("B") }, base: more, after: func() { s.WantKeys("pi:A") }},
		step{
			name: "later apply", plans: actions{pattern: update}, shows: creates("B"), between: func() { s.AddTags("C") }, base: more,
			after: func() { s.WantKeys("pi:A", "pi:B") },
		},
		step{
			name: "with an endpoint edited", edit: func(c *plant.Config) { c.Source.PI.URL += "/" },
			plans: actions{source: update, pattern: update}, shows: creates("C"), between: func() { s.AddTags("D") }, base: more,
			after: func() { s.WantKeys("pi:A", "pi:B", "pi:C") },
		},
		step{
			name: "beside an update", before: func() { s.EditSeries("pi:A", `{"name": {"set": "theirs"}}`) },
			shows: append(creates("D"), changes("update", map[string]knownvalue.Check{"A": knownvalue.MapExact(map[string]knownvalue.Check{
				"name": knownvalue.ObjectExact(map[string]knownvalue.Check{"old": knownvalue.StringExact("theirs"), "new": knownvalue.StringExact("A")}),
			})})),
			after: func() { s.WantKeys("pi:A", "pi:B", "pi:C", "pi:D") },
		},
	)
}

func TestOutage(t *testing.T) {
	for side, host := range map[string]func(*scenario) *plant.Host{
		"source":      func(s *scenario) *plant.Host { return s.Source },
		"destination": func(s *scenario) *plant.Host { return s.Destination },
	} {
		t.Run(side, func(t *testing.T) {
			s := newScenario(t, "A")
			unreachable := &message{side, "Cannot use the endpoint"}
			second := *s.config.Pattern
			second.Name = "second"
			s.run(
				step{name: "create"},
				step{name: "an edited pattern", before: host(s).Cut, try: func(c *plant.Config) { c.Pattern.Tags = []string{"A"} }, fails: unreachable},
				step{name: "a new pattern", try: func(c *plant.Config) { c.Extra = plant.Block(`resource "tagsync_pattern" "second"`, second) }, fails: unreachable},
				step{name: "the data source", try: func(c *plant.Config) { c.Extra = preview(arguments{"pattern": "boilers"}) }, fails: unreachable},
				step{name: "strict", try: func(c *plant.Config) { c.Provider["strict"] = true }, fails: unreachable},
				step{
					name: "pause", edit: func(c *plant.Config) { c.Task.Paused = new(true) },
					plans: actions{task: update}, warns: &message{side, "was not checked"},
					after: func() { plant.AwaitTask(t, s.runtime.Client, api.TaskPaused) },
				},
				step{name: "destroy", base: resource.TestStep{Destroy: true}, plans: everything(destroy), after: func() { s.wantNames() }},
			)
		})
	}
}

func TestPatternOutlivesAnEndpointThatIsManagedElsewhere(t *testing.T) {
	s := newScenario(t, "A")
	elsewhere := s.SourceEndpoint()
	elsewhere.Name, s.config.Pattern.Source = "elsewhere", "elsewhere"
	s.run(
		step{name: "before it exists", fails: &message{"source", `no endpoint named "elsewhere"`}},
		step{name: "create", before: func() { s.runtime.PutEndpoint(elsewhere) }},
		step{
			name: "destroy after it is gone", before: func() { plant.Must(t, s.runtime.Endpoints().Delete(t.Context(), "elsewhere")) },
			base: resource.TestStep{Destroy: true}, after: func() { s.wantNames() },
		},
	)
}
