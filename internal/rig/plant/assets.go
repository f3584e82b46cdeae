package plant

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// ExampleDatabase is the path of the example model, whose attributes name the first ExampleTags generated tags.
const (
	ExampleDatabase = `\\AF01\Plant`
	ExampleTags     = 5
)

// LoadExampleModel gives the source the AF database of examples/assets.
func (p *Plant) LoadExampleModel() {
	p.t.Helper()
	p.LoadModel(filepath.Join(testenv.Root(), "examples", "assets", "plant.xml"))
}

// LoadModel gives the source the AF database of an export.
func (p *Plant) LoadModel(path string) {
	p.t.Helper()
	file, err := os.Open(path)
	Must(p.t, err)
	defer file.Close()
	Must(p.t, p.PI.LoadAF(file))
}

// Modeller edits an AF database as its administrator would. Its paths start below the database.
type Modeller struct {
	t        testing.TB
	server   *pi.Server
	database string
}

// Model returns the editor of one of the source's databases.
func (p *Plant) Model(database string) Modeller { return Modeller{p.t, p.PI, database} }

// Model returns the editor of one of the archive's databases.
func (a *Archive) Model(database string) Modeller { return Modeller{a.t, a.PI, database} }

func (m Modeller) path(path string) string { return strings.TrimSuffix(m.database+`\`+path, `\`) }

// Call sends a request to an object, or to the route below it.
func (m Modeller) Call(method, path, below, body string) {
	m.t.Helper()
	Must(m.t, m.server.EditAsset(method, m.path(path), below, body))
}

// Add makes an object in one of another's lists, such as "elements".
func (m Modeller) Add(path, list, body string) {
	m.t.Helper()
	m.Call(http.MethodPost, path, list, body)
}

// Edit sets properties.
func (m Modeller) Edit(path, body string) { m.t.Helper(); m.Call(http.MethodPatch, path, "", body) }

// Delete removes an object.
func (m Modeller) Delete(path string) { m.t.Helper(); m.Call(http.MethodDelete, path, "", "") }

// Link gives an element a further parent, by a weak reference.
func (m Modeller) Link(element, parent string) {
	m.t.Helper()
	m.Add(parent, m.reference(element)+"&referenceType=Weak+Reference", "")
}

// Unlink takes an element from the parent that its path names.
func (m Modeller) Unlink(element string) {
	m.t.Helper()
	m.Call(http.MethodDelete, element[:max(strings.LastIndex(element, `\`), 0)], m.reference(element), "")
}

// Move gives an element another primary parent.
func (m Modeller) Move(element, parent string) {
	m.t.Helper()
	m.Add(parent, m.reference(element), "")
	m.Unlink(element)
}

func (m Modeller) reference(element string) string {
	return "referencedelements?referencedElementWebId=<" + m.path(element) + ">"
}

// AssetSync copies the example model under one element of the archive's, and lets an apply create what is missing.
func AssetSync() api.AssetSync {
	return api.AssetSync{
		Name: "model", Source: "plant", Destination: "central", SourcePath: ExampleDatabase, DestinationPath: `\\AF01\Central\Site A`,
		Policies: api.Policies{CreateMissing: new(api.Manual)},
	}
}

// TryPlanAssets previews an asset sync as a Terraform plan does.
func (r *Runtime) TryPlanAssets(s api.AssetSync) (api.Preview, error) {
	return r.PreviewAssets(r.t.Context(), api.AssetPreviewRequest{Sync: s, Pin: &api.Pin{Renew: true}})
}

// TryApplyAssets carries out a plan.
func (r *Runtime) TryApplyAssets(s api.AssetSync, plan api.Preview) (api.Record[api.AssetSync, api.AssetSyncStatus], error) {
	return upsert(r.t.Context(), r.AssetSyncs(), api.Write[api.AssetSync]{Spec: s, Digest: plan.Changes.Digest})
}
