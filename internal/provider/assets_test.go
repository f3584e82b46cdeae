package provider_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSelectingAndExploringByAsset(t *testing.T) {
	s := newScenario(t, "SIM.0000001", "SIM.0000002", "SIM.0000003")
	s.LoadExampleModel()
	s.config.Task = nil
	s.config.Pattern.Queries = []api.Query{{Name: "pumps", Assets: &api.AssetFilter{Path: plant.ExampleDatabase, Template: new("Pump")}}}
	s.config.Extra = data("assets", "north", arguments{"source": "${" + source + ".name}", "path": plant.ExampleDatabase + `\North`, "with_attributes": true})
	s.run(step{
		name:  "a first apply",
		after: func() { s.WantKeys("pi:SIM.0000001", "pi:SIM.0000002") },
		base: holds(attributes{"data.tagsync_assets.north": {
			"total": "3", "elements.1.template": "Pump", "elements.0.attributes.0.tags.0": "SIM.0000003", "unresolved.%": "2",
		}}),
	})
}
