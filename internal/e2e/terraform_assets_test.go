package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// assetSite copies the example model and its tags to CDF.
func assetSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := newSite(t, "SIM.0000001", "SIM.0000002")
	s.LoadExampleModel()
	s.config.Task = nil
	s.config.Pattern.Queries = []api.Query{{Name: "model", Assets: &api.AssetFilter{Path: plant.ExampleDatabase}}}
	sync := plant.AssetSync()
	sync.Source, sync.Destination = "${"+plant.SourceAddress+".name}", "${"+plant.DestinationAddress+".name}"
	sync.DestinationPath, sync.Patterns, sync.DeleteRemoved = `Acme\Site A`, []string{"${" + plant.PatternAddress + ".name}"}, new(api.Manual)
	s.config.Extra = plant.Block(`resource "tagsync_asset_sync" "model"`, sync)
	return s
}

// report saves a plan as "reviewed", and returns its report.
func (s *site) report() string {
	s.t.Helper()
	s.terraform("plan", "-out=reviewed")
	plant.Must(s.t, os.WriteFile(filepath.Join(s.Dir, "plan.json"), []byte(s.terraform("show", "-json", "reviewed")), 0o600))
	return s.run(0, s.Program, "report", "plan.json")
}

func TestTerraformReportsAndAppliesAnAssetSync(t *testing.T) {
	s := assetSite(t)
	s.config.Provider = planID
	first := s.report()
	plant.Contains(t, first, "**Tags: 2 to create", "**Asset Framework objects: 9 to create", "link of pi:SIM.0000001")
	// What appears after the plan waits for the next.
	model := s.Model(plant.ExampleDatabase)
	model.Add("", "elements", `{"Name":"Late"}`)
	s.terraform("apply", "reviewed")
	model.Delete(`South\Inlet`)
	model.Edit("North", `{"Description":"a | b"}`)
	second := s.report()
	plant.Contains(t, second, "objects: 1 to create, 0 to adopt, 1 to update, 0 to orphan, 1 to delete", "Late", "Inlet")
	s.terraform("apply", "reviewed")
	s.plansNothing()
	plant.Contains(t, s.run(0, s.Program, "runs", "model"), "asset_sync", "delete 1", "9 of 9 objects found")

	s.config.Extra += `data "tagsync_pairs" "pumps" {
	  asset_sync  = "model"
	  source_mask = "*P-1"
	}
	output "pump" { value = one(data.tagsync_pairs.pumps.pairs).type }`
	plant.Contains(t, s.apply(), `pump = "element"`)
}

func TestTerraformGeneratesAnAssetSyncThatPlansEmpty(t *testing.T) {
	for form, oldest := range map[string]string{"string-id": "1.11", "identity": "1.12", "query": "1.14"} {
		t.Run(form, func(t *testing.T) {
			needsTerraform(t, oldest)
			s := assetSite(t)
			s.apply()
			s.terraform("state", "rm", "tagsync_asset_sync.model")
			if s.config.Extra = ""; form == "query" {
				query := strings.Replace(s.Examples("list-resources/tagsync_asset_sync/*.hcl"), "site*", "mod*", 1)
				plant.Must(t, os.WriteFile(filepath.Join(s.Dir, "all.tfquery.hcl"), []byte(query), 0o600))
				s.terraform("query", "-generate-config-out=generated.tf")
			} else {
				s.config.Extra = s.Examples("resources/tagsync_asset_sync/import-by-" + form + ".tf")
				s.terraform("plan", "-generate-config-out=generated.tf")
			}
			s.importsAndPlansNothing("1")
		})
	}
}

func TestTerraformSyncActionTakesAnAssetSync(t *testing.T) {
	needsTerraform(t, "1.14")
	s := assetSite(t)
	s.apply()
	resources, action := s.config.Extra, strings.NewReplacer(`pattern = "boilers"`, `asset_sync = "model"`).Replace(s.Examples("actions/tagsync_sync/*.tf"))
	s.config.Extra = resources + action
	const invoke = "-invoke=action.tagsync_sync.boilers"
	model := s.Model(plant.ExampleDatabase)
	model.Add("", "elements", `{"Name":"Seen"}`)
	plant.Contains(t, s.terraform("plan", invoke, "-out=reviewed"), "sync of asset sync model", "1 to create. 10 objects", "Seen")
	model.Add("", "elements", `{"Name":"Late"}`)
	plant.Contains(t, s.terraform("apply", "reviewed"), "Syncing the asset sync model", "Done. 10 objects: 10 Found")
	plant.Contains(t, s.run(2, s.Program, "preview", "model"), "1 Missing", "Late")

	s.config.Extra = resources + strings.Replace(action, "asset_sync = \"model\"\n    digest", "pattern = \"model\"\n digest", 1)
	plant.Contains(t, s.run(1, s.Terraform, "plan", invoke), `the digest is of the asset sync "model"`)
}
