package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestChangedKeyIsAPlanErrorUntilAChoiceIsMade(t *testing.T) {
	s := newScenario(t, "A")
	s.config.Task = nil
	s.run(
		step{name: "create"},
		step{
			name: "no choice", edit: func(c *plant.Config) { c.Pattern.Mapping = &mapping.Spec{Key: new("new:[tag.name]")} },
			fails: &message{"mapping.key", "Set on_key_change"},
		},
		step{
			name: "keep", try: func(c *plant.Config) { c.Pattern.OnKeyChange = new(api.KeepKeys) },
			plans: actions{pattern: update}, warns: &message{"mapping.key", "keep the key"},
		},
		step{name: "the choice is removed", plans: actions{pattern: update}, after: func() { s.WantKeys("pi:A") }},
	)
}

func TestPairsMoveInOneApply(t *testing.T) {
	const taker, takerTask = "tagsync_pattern.taker", "tagsync_task.taker"
	for _, test := range []struct {
		name string
		// first is the pattern that the other waits for.
		first     string
		destroyed bool
	}{
		{"a narrowed giver goes first", pattern, false},
		{"a narrowed giver goes last", taker, false},
		{"a destroyed giver", "", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScenario(t, "A", "B")
			s.pollOnly()
			plans := actions{pattern: update, taker: create, takerTask: create}
			if test.destroyed {
				plans[pattern], plans[task] = destroy, destroy
			}
			move := func(c *plant.Config) {
				second, feed := *c.Pattern, *c.Task
				second.Name, second.Queries, second.Tags, second.TakesOverFrom = "taker", nil, []string{"A"}, []string{"boilers"}
				feed.Name, feed.Pattern = "taker", "${"+taker+".name}"
				c.Pattern.Exclude = []string{"A"}
				switch test.first {
				case pattern:
					second.TakesOverFrom = []string{"${" + pattern + ".name}"}
				case taker:
					c.Pattern.Description = new("${" + taker + ".name}")
				default:
					c.Pattern, c.Task = nil, nil
				}
				c.Extra = plant.Block(`resource "tagsync_pattern" "taker"`, second) + plant.Block(`resource "tagsync_task" "taker"`, feed)
			}
			s.run(
				step{name: "create", after: func() {
					s.flows()()
					s.runtime.AwaitCopied(1)
				}},
				step{
					name: "move", try: move, plans: plans,
					shows: []plancheck.PlanCheck{
						plancheck.ExpectKnownValue(taker, tfjsonpath.New("changes").AtMapKey("adopt_count"), knownvalue.Int64Exact(1)),
						plancheck.ExpectKnownValue(taker, tfjsonpath.New("counts").AtMapKey("conflicts"), knownvalue.Int64Exact(0)),
					},
					after: func() {
						s.flows()()
						s.WantKeys("pi:A", "pi:B")
						plant.Equal(t, "values sent", s.CDF.Stats().DatapointsWritten, 2)
					},
				},
			)
		})
	}
}
