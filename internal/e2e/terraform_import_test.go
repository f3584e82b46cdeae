package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// importSite has applied the reference's resources, and then lost its state and its configuration.
func importSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := exampleSite(t)
	s.apply()
	plant.Must(t, os.Remove(filepath.Join(s.Dir, "terraform.tfstate")))
	s.text = providerBlock
	return s
}

const providerBlock = preamble + "provider \"tagsync\" {}\n"

const importCloud = "import {\n to = tagsync_endpoint.cloud\n id = \"cloud\"\n}\n"

// importsAndPlansNothing checks that the configuration imports so many resources with no change, and then has nothing to do.
func (s *site) importsAndPlansNothing(count string) {
	s.t.Helper()
	plant.Contains(s.t, s.apply(), count+" imported, 0 added, 0 changed, 0 destroyed")
	s.plansNothing()
}

func TestTerraformGeneratesAConfigurationThatPlansEmpty(t *testing.T) {
	for form, oldest := range map[string]string{"string-id": "1.11", "identity": "1.12"} {
		t.Run(form, func(t *testing.T) {
			needsTerraform(t, oldest)
			s := importSite(t)
			s.text += importCloud
			for _, kind := range []string{"endpoint", "pattern", "task"} {
				s.text += s.Examples("resources/tagsync_" + kind + "/import-by-" + form + ".tf")
			}
			s.terraform("plan", "-generate-config-out=generated.tf")
			s.importsAndPlansNothing("4")
			plant.NoSecretUnder(t, s.Dir)
		})
	}
}

func TestTerraformGeneratesEveryKindOfSettingAsItIsStored(t *testing.T) {
	t.Parallel()
	s := newSite(t, "A")
	// Terraform must not take this for a template.
	awkward := new("$${a} %%{b} \"c\" \\ Süd\nsecond line")
	s.config.Pattern.Description, s.config.Pattern.Tags, s.config.Pattern.MaxOrphans = awkward, []string{}, new(0)
	s.config.Pattern.Mapping = &mapping.Spec{Metadata: map[string]string{"a b": "[tag.id]"}, KeepInSync: []string{}, AdditionalMatches: map[string][]string{"externalId": {"old_[tag.name]"}}}
	s.config.Task.Paused, s.config.Task.IncidentEvents = new(true), &api.IncidentEvents{Source: "tagsync", Write: new(false)}
	s.apply()
	addresses := map[string]string{plant.SourceAddress: "plant", plant.DestinationAddress: "cloud", plant.PatternAddress: "boilers", plant.TaskAddress: "feed"}
	// Storing an endpoint makes no request, and neither does a plan that leaves it as it is.
	closed, secret := plant.ClosedURL(t), new(plant.Password)
	for _, e := range []api.Endpoint{
		{Name: "file", Stage: &api.Stage{}, Limits: &api.Limits{RequestsPerSecond: new(0.1)}},
		{Name: "postgres", Stage: &api.Stage{Postgres: &api.Postgres{Host: "127.0.0.1", Port: new(1), Database: "d", Username: "u", Password: secret}}},
		{Name: "cds", CDS: &api.CDS{URL: closed, Tenant: "t", Namespace: "n", OAuth: api.CDSOAuth{ClientID: "c", ClientSecret: secret}}},
		{Name: "proxied", PI: &api.PI{
			URL: closed, DataArchive: "A", OAuth: &api.OAuth{TokenURL: closed, ClientID: "c", ClientSecret: secret, Scopes: []string{}},
			Connection: api.Connection{Proxy: &api.Proxy{URL: closed, Username: new("u"), Password: secret}},
		}},
	} {
		_, err := s.Client().Endpoints().Put(t.Context(), "", api.Write[api.Endpoint]{Spec: e})
		plant.Must(t, err)
		addresses["tagsync_endpoint."+e.Name] = e.Name
	}
	plant.Must(t, os.Remove(filepath.Join(s.Dir, "terraform.tfstate")))
	s.text = providerBlock
	for address, id := range addresses {
		s.text += fmt.Sprintf("import {\n to = %s\n id = %q\n}\n", address, id)
	}
	s.terraform("plan", "-generate-config-out=generated.tf")
	s.importsAndPlansNothing("8")
}

func TestTerraformImportsByTheExampleCommands(t *testing.T) {
	s := importSite(t)
	// The runtime does not store how Terraform waits.
	s.text, _, _ = strings.Cut(s.exampleText(), "  # Optional: the apply ends")
	s.text += "}\n"
	s.terraform("import", plant.DestinationAddress, "cloud")
	for _, kind := range []string{"endpoint", "pattern", "task"} {
		s.terraform(strings.Fields(s.Examples("resources/tagsync_" + kind + "/import.sh"))[1:]...)
	}
	s.plansNothing()
}

func TestTerraformReplacesATaintedResourceUnderItsOwnName(t *testing.T) {
	t.Parallel()
	s := newSite(t, "A")
	s.apply()
	s.terraform("taint", plant.TaskAddress)
	plant.Contains(t, s.terraform("apply", "-auto-approve", "-refresh=false"), "1 added, 0 changed, 1 destroyed")
	s.config.Task.Name = "renamed"
	plant.Contains(t, s.terraform("apply", "-auto-approve", "-replace="+plant.TaskAddress), "1 added, 0 changed, 1 destroyed")
	s.plansNothing()
}

func TestTerraformQueryFindsEveryResource(t *testing.T) {
	needsTerraform(t, "1.14")
	s := importSite(t)
	other := plant.Pattern()
	other.Name, other.CreateMissing = "turbines", nil
	preview, err := s.Client().Preview(t.Context(), api.PreviewRequest{Pattern: other, Pin: &api.Pin{Renew: true}})
	plant.Must(t, err)
	_, err = s.Client().Patterns().Put(t.Context(), "", api.Write[api.Pattern]{Spec: other, Digest: preview.Changes.Digest})
	plant.Must(t, err)
	plant.Must(t, os.WriteFile(filepath.Join(s.Dir, "all.tfquery.hcl"), []byte(s.Examples("list-resources/*/*.hcl")), 0o600))
	found := s.terraform("query", "-generate-config-out=generated.tf")
	if plant.Contains(t, found, "name=plant", "name=cloud", "list.tagsync_task.boilers"); strings.Contains(found, "turbines") {
		t.Errorf("the mask let another pattern through:\n%s", found)
	}
	s.importsAndPlansNothing("4")
}
