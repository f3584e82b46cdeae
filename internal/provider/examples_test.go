package provider_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/config"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

var exampleSecrets = config.Variables{"pi_password": config.StringVariable(plant.Password), "cdf_secret": config.StringVariable(plant.ClientSecret)}

func newExampleScenario(t *testing.T) *scenario {
	s := newScenario(t)
	s.AddExampleTags()
	s.LoadExampleModel()
	return s
}

// example is a step whose configuration is the example resources and the given examples.
func (s *scenario) example(st step, masks ...string) step {
	st.text = plant.Block(`provider "tagsync"`, s.config.Provider) + s.Examples(plant.ExampleResources...) + s.Examples(masks...) + st.text
	st.base.ConfigVariables = exampleSecrets
	return st
}

// failingChecks is the addresses of a plan's checks and conditions that do not pass.
type failingChecks struct {
	t    *testing.T
	want []string
}

func (c failingChecks) CheckPlan(_ context.Context, req plancheck.CheckPlanRequest, _ *plancheck.CheckPlanResponse) {
	var got []string
	for _, check := range req.Plan.Checks {
		if check.Status != "pass" {
			got = append(got, check.Address.ToDisplay)
		}
	}
	if slices.Sort(got); len(req.Plan.Checks) == 0 {
		c.t.Error("the plan has no checks")
	}
	plant.Equal(c.t, "checks that do not pass", got, c.want)
}

func TestExamplesOfResourcesAndDataSources(t *testing.T) {
	s := newExampleScenario(t)
	const all = "data-sources/*/*.tf"
	failing := func(addresses ...string) []plancheck.PlanCheck {
		return []plancheck.PlanCheck{failingChecks{t, addresses}}
	}
	// A pull request's plan has a plan token, and no passwords.
	planner := s.example(step{name: "with a plan token", base: resource.TestStep{PlanOnly: true}}, all)
	planner.text = strings.NewReplacer(
		strconv.Quote(s.runtime.Address), fmt.Sprintf("%q\n token = %q", s.runtime.URL(), s.runtime.Token("review", api.RolePlan)),
		"var.pi_password", "null", "var.cdf_secret", "null").Replace(planner.text)
	s.run(
		s.example(step{name: "a first apply", after: func() {
			s.WantKeys("pi:BA:LEVEL.1", "pi:BA:TEMP.1", "pi:CDEP158", "pi:CDT158", "pi:SINUSOID")
			s.AwaitValues(3)
			plant.AwaitStatus(t, s.runtime.Client, "the task to catch up", func(status api.Status) bool { return status.Tasks[0].CaughtUp })
		}}, all),
		s.example(step{name: "all is well", plans: actions{}, shows: failing(), base: resource.TestStep{Check: resource.TestCheckOutput("pi_web_api_version", "1.19.0.621")}}, all),
		planner,
		s.example(step{
			name: "checks warn", shows: failing("check.boilers_flow", "check.turbines_replicated"),
			before: func() {
				s.AddTags("GT1.SPEED")
				_, err := s.runtime.Pause(t.Context(), api.PauseRequest{Task: "boilers", Paused: true})
				plant.Must(t, err)
			},
		}, "data-sources/tagsync_preview/*.tf", "data-sources/tagsync_tags/*.tf", "data-sources/tagsync_task_status/*.tf"),
	)
}
