package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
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
