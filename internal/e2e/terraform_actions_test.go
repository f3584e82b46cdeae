package e2e

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-version"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

// needsTerraform skips a test of a feature that came with a release. OpenTofu numbers its own alike, up to 1.11.
func needsTerraform(t *testing.T, oldest string) {
	t.Helper()
	have, err := rig.Version(t.Context(), tools.Terraform)
	if plant.Must(t, err); have.LessThan(version.Must(version.NewVersion(oldest))) {
		t.Skipf("needs Terraform %s, and the CLI is %s; `make acceptance` runs it", oldest, have)
	}
}

func (s *site) exampleText(masks ...string) string {
	return s.Examples("provider/provider.tf") + s.Examples(plant.ExampleResources...) + s.Examples(masks...)
}

// exampleSite has the reference's resources as its configuration.
func exampleSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	s.AddExampleTags()
	s.text = s.exampleText()
	return s
}

func (s *site) invoke(code int, action string) string {
	s.t.Helper()
	return s.run(code, s.Terraform, "apply", "-auto-approve", "-invoke=action."+action)
}

// triggers returns a new resource whose creation runs an action.
func triggers(action string) string {
	return "resource \"terraform_data\" \"trigger\" {\n lifecycle {\n action_trigger {\n events = [after_create]\n actions = [action." + action + "]\n }\n }\n}\n"
}

func TestTerraformSyncActionMakesOnlyWhatThePlanShowed(t *testing.T) {
	needsTerraform(t, "1.14")
	t.Parallel()
	s := exampleSite(t)
	s.apply()
	example := s.exampleText("actions/tagsync_sync/*.tf")
	s.text = example
	const invoke = "-invoke=action.tagsync_sync.boilers"

	s.AddTags("BA:SEEN")
	plant.Contains(t, s.terraform("plan", invoke, "-out=reviewed"), "1 to create. 4 tags", `create "BA:SEEN" as "pi:BA:SEEN"`)
	s.WantKeys("pi:BA:LEVEL.1", "pi:BA:TEMP.1", "pi:SINUSOID")
	// Not even a later plan that sees it puts the late tag into the earlier one.
	s.AddTags("BA:LATE")
	plant.Contains(t, s.terraform("plan", invoke), `create "BA:LATE"`)
	plant.Contains(t, s.terraform("apply", "reviewed"), "Syncing the pattern boilers", "Done. 4 tags: 4 Found")
	s.WantKeys("pi:BA:LEVEL.1", "pi:BA:SEEN", "pi:BA:TEMP.1", "pi:SINUSOID")

	// The pattern has work of its own, so Terraform puts off the preview that refers to it.
	s.text = strings.Replace(example, "pattern = \"boilers\"\n}", "pattern = tagsync_pattern.boilers.name\n}", 1) + triggers("tagsync_sync.boilers")
	plant.Contains(t, s.run(1, s.Terraform, "plan"), "digest is not known until apply")
	s.text = strings.Replace(example, "pattern = \"boilers\"\n    digest", "pattern = \"turbines\"\n digest", 1)
	plant.Contains(t, s.run(1, s.Terraform, "plan", invoke), `the digest is of the pattern "boilers"`)

	s.text = strings.Replace(example, "max_creates    = 500", "max_creates = 1", 1)
	s.apply()
	s.AddTags("BA:X", "BA:Y")
	plant.Contains(t, s.invoke(1, "tagsync_sync.boilers"), "more than the limit of 1")
	s.text = strings.Replace(example, `create_missing = "manual"`, "", 1)
	s.apply()
	plant.Contains(t, s.invoke(0, "tagsync_sync.boilers"), "Nothing to do.", "2 Missing")
	s.WantKeys("pi:BA:LATE", "pi:BA:LEVEL.1", "pi:BA:SEEN", "pi:BA:TEMP.1", "pi:SINUSOID")
}

func TestTerraformVerifyAndRepairActions(t *testing.T) {
	needsTerraform(t, "1.14")
	t.Parallel()
	s := exampleSite(t)
	// Nothing but the action may repair.
	example := strings.Replace(s.exampleText("actions/tagsync_verify/*.tf", "actions/tagsync_repair/*.tf"), "wait_until_caught_up = true", "wait_until_caught_up = true\nverify_values_per_second = 0", 1)
	s.text = example
	plant.Contains(t, s.apply(), "Comparing the values of task boilers", "Compared 3 tags: 3 values equal, 0 missing")

	first := s.Datapoints("pi:SINUSOID")[0]
	s.WriteValue("pi:SINUSOID", first.Timestamp, 99)
	plant.Contains(t, s.invoke(1, "tagsync_verify.boilers"), "Error when invoking action Task boilers differs from its source", "SINUSOID: 0 missing, 1 different")
	s.text = strings.Replace(example, `start = "*-7d"`, "fail_on_difference = false", 1)
	plant.Contains(t, s.invoke(0, "tagsync_verify.boilers"), "Warning when invoking action Task boilers differs from its source")

	s.text = strings.Replace(example, `["SINUSOID"]`+"\n    start", "[]\n start", 1)
	plant.Contains(t, s.invoke(1, "tagsync_repair.sinusoid"), "tags cannot be empty")
	s.text = example
	plant.Contains(t, s.invoke(0, "tagsync_repair.sinusoid"), "Repairing the values of task boilers", "Wrote 1 value, and deleted 0.")
	plant.Equal(t, "the repaired value", s.Datapoints("pi:SINUSOID")[0], first)

	s.text = strings.Replace(example, "verify_values_per_second = 0", `deletes = "mirror"`, 1) + triggers("tagsync_repair.sinusoid")
	plant.Contains(t, s.terraform("plan"), "may delete values")

	s.Source.Intercept(plant.Stall)
	s.text = strings.Replace(example, `invoke = "1h"`, `invoke = "1s"`, 1)
	plant.Contains(t, s.invoke(1, "tagsync_verify.boilers"), "not done within 1s; timeouts.invoke")
}
