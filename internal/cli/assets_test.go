package cli_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestCommandsTakeAnAssetSyncsName(t *testing.T) {
	p, r := plant.Connected(t)
	isolate(t, r.Home)
	p.LoadExampleModel()
	r.PutEndpoint(plant.NewArchive(t).Endpoint())
	sync := plant.AssetSync()
	sync.DeleteRemoved = new(api.Manual)
	plan, err := r.TryPlanAssets(sync)
	plant.Must(t, err)
	_, err = r.TryApplyAssets(sync, plan)
	plant.Must(t, err)

	p.Model(plant.ExampleDatabase).Delete(`North|Levels`)
	plant.Contains(t, run(t, 2, "preview", "model"), "objects:", "OBJECT", "delete", "North|Levels", "1 to delete")
	plant.Contains(t, run(t, 2, "preview", "model", "--csv"), ",object,", "delete,", "North|Levels")
	plant.Contains(t, run(t, 0, "sync", "model", "--yes"), "Done.")
	plant.Contains(t, run(t, 0, "runs", "model"), "delete 1")
	plant.Contains(t, run(t, 0, "status", "model"), "ASSET SYNC")

	plant.Contains(t, run(t, 0, "pairs", "model", "--source", `*\P-1`), `North\P-1`, "element")

	namesake := plant.Pattern()
	namesake.Name = sync.Name
	r.Apply(namesake)
	plant.Contains(t, run(t, 0, "preview", "model"), "0 tags")
	plant.Contains(t, run(t, 0, "preview", "model", "--asset-sync"), "objects:")
	plant.Contains(t, run(t, 0, "pairs", "model"), "No pair fits.")
	plant.Contains(t, run(t, 0, "pairs", "model", "--asset-sync", "--destination", "*Pump*"), "template")
	plant.Contains(t, run(t, 0, "audit", "model", "--kind", "object", "--action", "delete"), "North|Levels")
}
