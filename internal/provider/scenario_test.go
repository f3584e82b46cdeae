package provider_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/tagsync/terraform-provider-tagsync/internal/provider"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

func TestMain(m *testing.M) {
	path, err := rig.Terraform(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for name, value := range map[string]string{"TF_ACC_TERRAFORM_PATH": path, "CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.DevNull} {
		_ = os.Setenv(name, value)
	}
	// The test framework's own address for a provider is not one that OpenTofu takes.
	if strings.HasPrefix(filepath.Base(path), "tofu") {
		_ = os.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org")
		_ = os.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp")
	}
	m.Run()
}

// scenario runs Terraform on one configuration as it is edited, with a runtime and a plant of its own.
type scenario struct {
	t *testing.T
	*plant.Plant
	runtime *plant.Runtime
	config  plant.Config
	heard   diagnostics
}

func newScenario(t *testing.T, tags ...string) *scenario {
	t.Parallel()
	s := &scenario{t: t, Plant: plant.New(t, tags...), runtime: plant.NewSharedRuntime(t)}
	s.config = s.Config()
	s.config.Provider["address"] = s.runtime.Address
	return s
}

type actions map[string]plancheck.ResourceActionType

// step is a plan and its apply. Unless it fails, the plans after it must be empty.
type step struct {
	name string
	// before acts behind Terraform's back. edit changes the configuration for good, and try for this step only.
	before    func()
	edit, try func(*plant.Config)
	// text, if set, is the whole configuration in place of the scenario's.
	text string
	// plans is all that the plan would do, and shows is further checks of it.
	plans actions
	shows []plancheck.PlanCheck
	// between runs after the plan and before the apply, and after runs last.
	between, after func()
	// fails is the one error that the plan gives, and warns is among its warnings.
	fails, warns *message
	// quiet says that it gives no warning.
	quiet bool
	// base holds whatever else the step sets.
	base resource.TestStep
}

// message is a diagnostic: the dotted path of its attribute, and part of its text.
type message struct{ on, says string }

// slowestFailure is generous, so that it holds on a busy machine.
const slowestFailure = 45 * time.Second

func (s *scenario) run(steps ...step) {
	var (
		current *step
		failure error
		finish  = func() {}
	)
	test := resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			"tagsync": func() (tfprotov6.ProviderServer, error) {
				return listener{provider.NewServer(), &s.heard}, nil
			},
		},
		ErrorCheck: func(err error) error {
			if current.fails == nil {
				return fmt.Errorf("%s: %w", current.name, err)
			}
			failure = err
			return nil
		},
	}
	for _, st := range steps {
		next := s.testStep(st)
		next.PreConfig = func() {
			finish()
			call(st.before)
			current, failure = &st, nil
			started, writes := time.Now(), s.CDF.Stats().Writes
			finish = func() {
				if st.fails != nil {
					s.checkFailure(st, failure, time.Since(started), s.CDF.Stats().Writes-writes)
				}
				s.checkHeard(st)
				call(st.after)
			}
		}
		test.Steps = append(test.Steps, next)
	}
	// The framework destroys what is left, so that step must come after the last one's checks.
	if last := steps[len(steps)-1]; last.after != nil && last.fails == nil && !last.base.Destroy {
		test.Steps[len(steps)-1].PostApplyFunc = func() { finish(); finish = func() {} }
	}
	resource.UnitTest(s.t, test)
	finish()
}

func (s *scenario) testStep(st step) resource.TestStep {
	if st.edit != nil {
		st.edit(&s.config)
	}
	config := s.config
	if st.try != nil {
		config = config.Clone()
		st.try(&config)
	}
	next := st.base
	next.Config = cmp.Or(st.text, config.HCL())
	if st.plans != nil || st.between != nil || st.shows != nil {
		next.ConfigPlanChecks.PreApply = append([]plancheck.PlanCheck{planCheck{s.t, st}}, st.shows...)
	}
	return next
}

func (s *scenario) checkFailure(st step, failure error, took time.Duration, writes int64) {
	if failure == nil {
		s.t.Fatalf("%s: Terraform succeeded, want an error that says %q", st.name, st.fails.says)
	}
	plant.Contains(s.t, failure.Error(), "pre-apply plan", st.fails.on, st.fails.says)
	plant.Equal(s.t, st.name+": errors shown", strings.Count(failure.Error(), "\nError: "), 1)
	plant.Equal(s.t, st.name+": writes", writes, 0)
	if took > slowestFailure {
		s.t.Errorf("%s: the error took %v", st.name, took)
	}
}

func (s *scenario) checkHeard(st step) {
	failures, warnings := s.heard.take()
	if st.fails != nil && (len(failures) != 1 || failures[0].on != st.fails.on) {
		s.t.Errorf("%s: errors = %q, want one on %q", st.name, failures, st.fails.on)
	}
	if st.quiet && len(warnings) > 0 {
		s.t.Errorf("%s: warnings = %q, want none", st.name, warnings)
	}
	if st.warns != nil && !st.warns.among(warnings) {
		s.t.Errorf("%s: warnings = %q, want %q", st.name, warnings, *st.warns)
	}
}

// planCheck checks a step's actions, and is the one place that runs between plan and apply.
type planCheck struct {
	t    *testing.T
	step step
}

func (c planCheck) CheckPlan(_ context.Context, req plancheck.CheckPlanRequest, _ *plancheck.CheckPlanResponse) {
	got := actions{}
	for _, r := range req.Plan.ResourceChanges {
		switch a := r.Change.Actions; {
		case a.Create():
			got[r.Address] = create
		case a.Update():
			got[r.Address] = update
		case a.Delete():
			got[r.Address] = destroy
		case a.Replace():
			got[r.Address] = plancheck.ResourceActionReplace
		}
	}
	if c.step.plans != nil {
		plant.Equal(c.t, c.step.name+": planned actions", got, c.step.plans)
	}
	call(c.step.between)
}

func call(f func()) {
	if f != nil {
		f()
	}
}

const (
	create  = plancheck.ResourceActionCreate
	update  = plancheck.ResourceActionUpdate
	destroy = plancheck.ResourceActionDestroy

	source      = plant.SourceAddress
	destination = plant.DestinationAddress
	pattern     = plant.PatternAddress
	task        = plant.TaskAddress
)

func everything(action plancheck.ResourceActionType) actions {
	return actions{source: action, destination: action, pattern: action, task: action}
}

// wantNames checks the names of the endpoints, patterns and tasks that the runtime holds.
func (s *scenario) wantNames(want ...string) {
	status, err := s.runtime.Status(s.t.Context())
	plant.Must(s.t, err)
	var got []string
	for _, e := range status.Endpoints {
		got = append(got, e.Name)
	}
	for _, p := range status.Patterns {
		got = append(got, p.Name)
	}
	for _, t := range status.Tasks {
		got = append(got, t.Name)
	}
	plant.Equal(s.t, "what the runtime holds", got, want)
}

// pollOnly makes the count of values sent exact, as plant.PollingTask does.
func (s *scenario) pollOnly() { s.config.Task.LiveFeed = new(false) }

// flows returns a check that a new value of tag A reaches the destination.
func (s *scenario) flows() func() {
	return func() {
		stored := s.CDF.Stats().DatapointsStored
		s.Record("A", time.Hour-time.Duration(stored)*time.Minute, 1)
		s.AwaitValues(stored + 1)
	}
}
