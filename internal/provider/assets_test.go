package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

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

func TestAssetSyncExample(t *testing.T) {
	const sync, feed = "tagsync_asset_sync.model", `\\AF01\Plant\South\Inlet|Feed`
	s, archive := newScenario(t, "SIM.0000001", "SIM.0000002"), plant.NewArchive(t)
	s.LoadExampleModel()
	s.config.Pattern, s.config.Task = nil, nil
	s.config.Extra = plant.Block(`resource "tagsync_endpoint" "central"`, archive.Endpoint()) + s.Examples("resources/tagsync_asset_sync/resource.tf")
	model := s.Model(plant.ExampleDatabase)
	pointsAt := func(tag string) func() {
		return func() {
			trail, err := s.runtime.Audit(t.Context(), api.AuditFilter{Name: "model", TagMask: "*Inlet|Feed"})
			plant.Must(t, err)
			plant.Equal(t, "the point of "+feed, trail.Items[0].Changes["config_string"].New, `\\CENTRAL\A.`+tag)
		}
	}
	s.run(
		step{name: "tags and the attributes that name them come in one apply", after: pointsAt("SIM.0000001"), base: holds(attributes{sync: {"plug_ins.#": "3"}})},
		step{name: "nothing is left to do", plans: actions{}},
		step{
			name: "a new point and a deletion",
			before: func() {
				s.AddTags("NEW")
				model.Edit(`South\Inlet|Feed`, `{"ConfigString":"NEW"}`)
				model.Delete(`South\Inlet|Temperature`)
			},
			after: pointsAt("NEW"), base: holds(attributes{sync: {"changes.delete_count": "1", "changes.update_count": "1"}}),
		},
		step{name: "an import", base: resource.TestStep{
			ResourceName: sync, ImportState: true, ImportStateId: "model", ImportStateVerify: true,
			ImportStateVerifyIdentifierAttribute: "name", ImportStateVerifyIgnore: []string{"changes", "counts"},
		}},
	)
}
