package provider_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func planned(part string, want knownvalue.Check) plancheck.PlanCheck {
	return plancheck.ExpectKnownValue(pattern, tfjsonpath.New("changes").AtMapKey(part), want)
}

func fitting(expression string) knownvalue.Check {
	return knownvalue.StringRegexp(regexp.MustCompile(expression))
}

// failsAtApply is for a step whose plan passes. Terraform wraps lines, so a space stands for any white space.
func failsAtApply(says string) resource.TestStep {
	return resource.TestStep{ExpectError: regexp.MustCompile(`(?s)running apply.*` + strings.ReplaceAll(regexp.QuoteMeta(says), " ", `\s+`))}
}

// within returns the configuration's text with further lines in a resource's block.
func within(c plant.Config, address, lines string) string {
	kind, name, _ := strings.Cut(address, ".")
	header := fmt.Sprintf("resource %q %q {\n", kind, name)
	return strings.Replace(c.HCL(), header, header+lines+"\n", 1)
}

func TestPlanReadsWell(t *testing.T) {
	s := newScenario(t, append(numbered("T", 25), "CLASH", "DRIFTS")...)
	s.CreateSeries(plant.Series{ExternalID: "pi:CLASH", IsString: true}, plant.Series{ExternalID: "pi:DRIFTS"})
	s.config.Task, s.config.Pattern.CreateMissing = nil, nil
	s.run(
		step{
			name: "with create_missing never", warns: &message{"create_missing", "`tagsync preview --digest "},
			shows: []plancheck.PlanCheck{
				planned("summary", knownvalue.StringExact(
					`1 to update, 1 to adopt. 27 tags: 0 Found, 25 Missing, 1 Out of Sync, 1 in conflict. To create the Missing, set create_missing = "manual".`)),
				changes("conflicts", map[string]knownvalue.Check{"CLASH": fitting("cannot hold Float32 values")}),
				planned("more", knownvalue.Null()),
			},
		},
		step{name: "an empty plan still tells", plans: actions{}, warns: &message{"create_missing", `create_missing = "manual" (25)`}},
		step{
			name: "a long list", edit: func(c *plant.Config) { c.Pattern.CreateMissing, c.Pattern.PreviewLimit = new(api.Manual), new(10) },
			shows: []plancheck.PlanCheck{
				planned("summary", knownvalue.StringExact("25 to create. 27 tags: 1 Found, 25 Missing, 0 Out of Sync, 1 in conflict.")),
				planned("more", fitting(`^15 more not listed here. To see all: tagsync preview --digest [0-9a-f]{32} --csv$`)),
			},
		},
	)
}

func TestGuardsBlockNoDestroy(t *testing.T) {
	for guard, spoil := range map[string]func(*scenario){
		"max_creates": func(s *scenario) { s.AddTags("B", "C") },
		"max_orphans": func(s *scenario) { plant.Must(s.t, s.PI.DeletePoint("A")) },
	} {
		t.Run(guard, func(t *testing.T) {
			s := newScenario(t, "A")
			s.config.Pattern.MaxCreates, s.config.Pattern.MaxOrphans = new(1), new(0)
			refused := &message{guard, "tagsync preview --digest"}
			s.run(
				step{name: "create"},
				step{name: "an edited pattern", before: func() { spoil(s) }, try: func(c *plant.Config) { c.Pattern.Description = new("edited") }, fails: refused},
				step{name: "strict", try: func(c *plant.Config) { c.Provider["strict"] = true }, fails: refused},
				step{name: "unchanged", plans: actions{}, warns: &message{guard, "has more to do than it allows"}},
				step{name: "destroy", base: resource.TestStep{Destroy: true}, plans: everything(destroy), after: func() { s.wantNames(); s.WantKeys("pi:A") }},
			)
		})
	}
}

func TestPlanRefusesWhatTheRuntimeAlreadyHolds(t *testing.T) {
	s := newScenario(t, "A")
	theirs := plant.Pattern()
	theirs.Name, theirs.Queries[0].NameMask = "theirs", new("NONE")
	taken := &message{"name", "or import it"}
	moved := strings.Replace(s.config.HCL(), `"tagsync_task" "feed"`, `"tagsync_task" "other"`, 1)
	s.run(
		step{name: "create", after: func() {
			s.runtime.PutEndpoint(api.Endpoint{Name: "theirs", Stage: &api.Stage{}})
			s.runtime.Apply(theirs)
			s.runtime.PutTask(api.Task{Name: "theirs", Pattern: "theirs", HistoryStart: "*"})
		}},
		step{name: "a new endpoint", try: with(plant.Block(`resource "tagsync_endpoint" "new"`, api.Endpoint{Name: "THEIRS", Stage: &api.Stage{}})), fails: taken},
		step{name: "a renamed pattern", try: func(c *plant.Config) { c.Pattern.Name = "theirs" }, fails: taken},
		step{name: "a renamed task", try: func(c *plant.Config) { c.Task.Name = "theirs" }, fails: taken},
		step{name: "a pattern that is fed", try: func(c *plant.Config) { c.Task.Pattern = "theirs" }, fails: &message{"pattern", `the task "theirs" already feeds`}},
		step{name: "a tainted resource keeps its own name", base: resource.TestStep{Taint: []string{task}}, plans: actions{task: plancheck.ResourceActionReplace}},
		step{name: "a moved block frees none", text: moved + "moved {\n from = tagsync_task.feed\n to = tagsync_task.other\n}\n", plans: actions{}},
	)
}

func TestEntriesThatFitNothingAreWarnedOf(t *testing.T) {
	s := newScenario(t, "A", "B1")
	s.config.Task.HistoryStart = "*"
	entries := []string{"a", "B?", "TYPO", "Z*"}
	unfit := func(attribute string) *message { return &message{attribute, "do nothing (2):\n  TYPO\n  Z*"} }
	s.run(
		step{name: "disabled_tags in a first plan", edit: func(c *plant.Config) { c.Task.DisabledTags = entries }, warns: unfit("disabled_tags")},
		step{name: "and in an empty one", plans: actions{}, warns: unfit("disabled_tags")},
		step{name: "snapshot_masks", try: func(c *plant.Config) { c.Task.SnapshotMasks = entries }, warns: unfit("snapshot_masks")},
		step{name: "keep_in_sync_off", try: func(c *plant.Config) { c.Pattern.KeepInSyncOff = entries }, warns: unfit("keep_in_sync_off")},
		step{name: "takes_over_from", try: func(c *plant.Config) { c.Pattern.TakesOverFrom = []string{"boiler"} }, warns: &message{"takes_over_from.0", `no pattern named "boiler"`}},
		step{name: "all fit", edit: func(c *plant.Config) { c.Task.DisabledTags, c.Pattern.KeepInSyncOff = entries[:2], entries[:2] }, quiet: true},
	)
}

func TestTagThatIsAddedAndDisabledInOneApplyIsNeverCopied(t *testing.T) {
	s := newScenario(t, "A")
	s.config.Task.DisabledTags = []string{"OFF"}
	first := s.config.HCL()
	s.config.Task.DisabledTags = []string{"OFF", "NEW"}
	// The apply stops between the pattern and the task, which holds open the moment that is otherwise a race.
	stop := `resource "terraform_data" "stop" {
  input = tagsync_pattern.boilers.last_run_at
  lifecycle {
    postcondition {
      condition     = self.output == ""
      error_message = "stopped on purpose"
    }
  }
}`
	s.run(
		step{name: "create", text: first},
		step{
			name: "stopped after the pattern", text: within(s.config, task, "depends_on = [terraform_data.stop]") + stop, base: failsAtApply("stopped on purpose"),
			before: func() {
				s.AddTags("NEW", "WANTED")
				s.Record("NEW", time.Hour, 1, 2)
				s.Record("WANTED", time.Hour, 3)
			},
			after: func() {
				state := plant.AwaitStatus(t, s.runtime.Client, "the task to see its new tags", func(status api.Status) bool {
					return status.Tasks[0].Tags == 3 && status.Tasks[0].Waiting == 0
				}).Tasks[0]
				plant.Equal(t, "tags that are off", state.Off, 2)
				plant.Contains(t, strings.Join(state.Notices, " "), "Run terraform apply again")
			},
		},
		step{name: "the hold is drift even if the edit is given up", text: first, base: resource.TestStep{PlanOnly: true, ExpectNonEmptyPlan: true}},
		step{name: "the rest", plans: actions{task: update, "terraform_data.stop": destroy}, after: func() {
			plant.AwaitStatus(t, s.runtime.Client, "it to catch up", func(status api.Status) bool { return status.Tasks[0].CaughtUp })
			plant.Equal(t, "values of the wanted tag", len(s.Datapoints("pi:WANTED")), 1)
			plant.Equal(t, "values of the disabled tag", s.Datapoints("pi:NEW"), nil)
		}},
	)
}

func TestTaskWaitsUntilCaughtUp(t *testing.T) {
	s := newScenario(t, "A")
	s.Record("A", time.Hour, 1, 2)
	const wait = "wait_until_caught_up = true\n"
	// This runs as soon as the apply has ended, and waits for nothing.
	copied := func(want int64) resource.TestStep {
		return resource.TestStep{PostApplyFunc: func() { plant.Equal(t, "values at the destination", s.CDF.Stats().DatapointsStored, want) }}
	}
	waiting, late, paused, empty := within(s.config, task, wait), s.config.Clone(), s.config.Clone(), s.config.Clone()
	late.Task.HistoryStart, late.Task.BackfillHours = "*-3d", new(hoursThatAreNotNow())
	paused.Task.Paused, empty.Pattern.Exclude = new(true), []string{"*"}
	impatient := within(late, task, wait+`timeouts { update = "2s" }`)
	late.Task.BackfillHours = nil
	s.run(
		step{name: "create", text: waiting, base: copied(2)},
		step{
			name: "a new tag alone", text: waiting, plans: actions{pattern: update, task: update}, base: copied(3),
			before: func() { s.AddTags("B"); s.Record("B", time.Hour, 3) },
		},
		step{name: "time runs out", text: impatient, before: func() { s.Record("A", 48*time.Hour, 4) }, base: failsAtApply("not done within 2s; timeouts.update sets that limit")},
		step{name: "the next plan would wait again", text: impatient, base: resource.TestStep{PlanOnly: true, ExpectNonEmptyPlan: true}},
		step{name: "with time enough", text: within(late, task, wait), base: copied(4)},
		step{name: "a paused task is not waited for", text: within(paused, task, wait), base: holds(attributes{task: {"caught_up_at": null}})},
		step{name: "no tags is no success", text: within(empty, task, wait), base: failsAtApply("no tags to catch up on")},
	)
}

func TestGateWaitsForTagsThatJoinedWithNoWait(t *testing.T) {
	s := newScenario(t, "A")
	s.Record("A", time.Hour, 1)
	waiting, release := within(s.config, task, "wait_until_caught_up = true"), make(chan struct{})
	s.run(
		step{name: "create", text: waiting},
		step{
			name: "the pattern alone was applied", text: waiting, plans: actions{task: update},
			before: func() {
				waited := time.Now().Unix()
				plant.Await(t, "the next second", func() bool { return time.Now().Unix() > waited })
				s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
					if strings.HasSuffix(r.URL.Path, "/timeseries/data") {
						select {
						case <-release:
						case <-r.Context().Done():
						}
					}
					s.CDF.ServeHTTP(w, r)
				})
				s.AddTags("B")
				s.Record("B", time.Hour, 2, 3)
				stored, err := s.runtime.Patterns().Get(t.Context(), "boilers")
				plant.Must(t, err)
				s.runtime.Apply(stored.Spec)
			},
			between: func() { close(release) },
			after:   func() { plant.Equal(t, "values at the destination", s.CDF.Stats().DatapointsStored, 3) },
		},
	)
}

func TestGateFailsForATagThatWasRefused(t *testing.T) {
	s := newScenario(t, "A", "B")
	waiting := within(s.config, task, "wait_until_caught_up = true")
	s.run(
		step{
			name: "its key is taken after the plan", text: waiting, between: func() { s.CreateSeries(plant.Series{ExternalID: "pi:B"}) },
			base: failsAtApply(`1 tag of pattern "boilers" could not be created`),
		},
		step{name: "the rest", text: waiting, plans: actions{pattern: update, task: plancheck.ResourceActionReplace}},
	)
}

func TestPatternTimesOut(t *testing.T) {
	s := newScenario(t, "A")
	s.config.Task = nil
	stallCreates := func() {
		s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/timeseries") {
				plant.Stall(w, r)
			} else {
				s.CDF.ServeHTTP(w, r)
			}
		})
	}
	s.run(
		step{name: "a bad limit", text: within(s.config, pattern, `timeouts { create = "soon" }`), base: resource.TestStep{ExpectError: regexp.MustCompile(`"soon" must be`)}},
		step{name: "time runs out", text: within(s.config, pattern, `timeouts { create = "1s" }`), before: stallCreates, base: failsAtApply("plan again to see the rest")},
		step{name: "the rest", before: s.Destination.Restore, plans: actions{pattern: create}, shows: creates("A")},
		step{name: "only the limit changes", text: within(s.config, pattern, `timeouts { update = "1h" }`), plans: actions{pattern: update}},
	)
}

func TestPatternsOfOnePlanConnectOnce(t *testing.T) {
	const patterns = 12
	s := newScenario(t, "A")
	s.config.Task = nil
	for i := range patterns {
		other := *s.config.Pattern
		other.Name, other.Queries, other.Tags = fmt.Sprint("p", i), nil, []string{"NONE"}
		s.config.Extra += plant.Block(fmt.Sprintf(`resource "tagsync_pattern" %q`, other.Name), other)
	}
	var refreshes atomic.Int32
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cache-Control") == "no-cache" {
			refreshes.Add(1)
		}
		s.PI.ServeHTTP(w, r)
	})
	// A slow plan connects again now and then, so the count has no exact value.
	s.run(step{name: "create", between: func() {
		if got := refreshes.Load(); got == 0 || got > patterns/2 {
			t.Errorf("the plan refreshed PI %d times", got)
		}
	}})
}
