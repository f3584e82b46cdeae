package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

type arguments map[string]any

func preview(a arguments) string { return data("preview", "now", a) }

func previewShows(want map[string]string) resource.TestStep {
	return holds(attributes{"data.tagsync_preview.now": want})
}

func TestPreview(t *testing.T) {
	s := newScenario(t, "A", "B", "CLASH", "DRIFTS")
	s.CreateSeries(plant.Series{ExternalID: "pi:CLASH", IsString: true}, plant.Series{ExternalID: "pi:DRIFTS"})
	s.config.Task = nil
	// Through a local, Terraform reads it in the very first plan, when the runtime has no endpoint yet.
	byArguments := plant.Block("locals", arguments{"from": s.config.Pattern.Source, "to": s.config.Pattern.Destination}) +
		preview(arguments{"source": "${local.from}", "destination": "${local.to}", "queries": s.config.Pattern.Queries})
	s.run(
		step{
			name: "by arguments", try: func(c *plant.Config) { c.Extra = byArguments }, warns: &message{"destination", "CLASH"},
			base: previewShows(map[string]string{
				"total": "4", "found": "0", "missing": "2", "out_of_sync": "1", "conflicts": "1",
				"missing_names.0": "A", "missing_names.1": "B", "out_of_sync_names.0": "DRIFTS", "conflict_reasons.%": "1",
			}),
		},
		step{name: "by an unknown pattern", try: func(c *plant.Config) { c.Extra = preview(arguments{"pattern": "nope"}) }, fails: &message{"pattern", `no pattern named "nope"`}},
		step{
			name: "by pattern", try: func(c *plant.Config) { c.Extra = preview(arguments{"pattern": "boilers", "preview_limit": 1}) },
			base: previewShows(map[string]string{"total": "4", "found": "3", "missing": "0", "found_names.#": "1", "found_names.0": "A"}),
		},
	)
}
