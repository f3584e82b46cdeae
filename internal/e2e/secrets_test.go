package e2e

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestSecretsAppearNowhere(t *testing.T) {
	t.Parallel()
	s := newSite(t, "A")
	s.Env = append(s.Env, "TF_LOG=trace")
	output := s.terraform("plan", "-out=reviewed") + s.terraform("show", "-json", "reviewed") + s.terraform("apply", "reviewed") + s.terraform("show", "-json")

	// Failures are where a secret is likeliest to be quoted.
	s.PI.SetPassword("other")
	s.RotateClientSecret("other")
	plant.AwaitTask(t, s.Client(), api.TaskFailing)
	s.config.Source.PI.URL += "/"
	s.config.Destination.CDF.URL += "/"
	output += s.run(1, s.Terraform, "plan") + s.run(0, s.Program, "status", "--json")
	plant.Must(t, s.Close())
	if !strings.Contains(output, "tf_rpc=ApplyResourceChange") {
		t.Error("the output lacks the provider's trace")
	}
	plant.NoSecretIn(t, "the output", []byte(output))

	searched := slices.Concat(plant.NoSecretUnder(t, s.Dir), plant.NoSecretUnder(t, string(s.Home)))
	saved, err := zip.OpenReader(filepath.Join(s.Dir, "reviewed"))
	plant.Must(t, err)
	defer saved.Close()
	for _, file := range saved.File {
		content, err := fs.ReadFile(saved, file.Name)
		plant.Must(t, err)
		plant.NoSecretIn(t, "the saved plan's "+file.Name, content)
		searched = append(searched, file.Name)
	}
	plant.Contains(t, strings.Join(searched, " "), "terraform.tfstate", "tfplan", "runtime.log", "tagsync.db")
}
