package examples

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

var tools rig.Tools

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tagsync-examples-")
	defer func() { _ = os.RemoveAll(dir) }()
	if err == nil {
		tools, err = rig.Build(context.Background(), dir)
	}
	if err == nil {
		err = os.Symlink(tools.Terraform, filepath.Join(dir, "terraform"))
	}
	if err != nil {
		panic(fmt.Sprint("prepare the programs: ", err))
	}
	m.Run()
}

// folder is a user's copy of an example, in which commands run as they are typed.
type folder struct {
	t *testing.T
	*rig.Site
}

// newFolder copies an example, with each text in pairs replaced by the one after it.
func newFolder(t *testing.T, example string, pairs ...string) *folder {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		testenv.Missing(t, "needs bash")
	}
	site, err := tools.NewSite(t.TempDir(), "")
	plant.Must(t, err)
	t.Cleanup(func() { plant.Must(t, site.Close()) })
	site.Env = append(site.Env, "TF_CLI_ARGS_init=-plugin-dir="+tools.Plugins, "TF_CLI_ARGS_plan=-no-color", "TF_CLI_ARGS_apply=-no-color",
		"PATH="+filepath.Dir(tools.Program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	f := &folder{t, site}
	source := os.DirFS(filepath.Join(testenv.Root(), "examples", example))
	plant.Must(t, fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		// Only the sources: somebody may have run Terraform in the example's folder.
		if err != nil || entry.IsDir() || strings.Contains(path, ".terraform") || strings.Contains(path, ".tfstate") {
			return err
		}
		content, err := fs.ReadFile(source, path)
		f.write(path, strings.NewReplacer(pairs...).Replace(string(content)))
		return err
	}))
	return f
}

// leadTo returns the pairs that lead an example's addresses to a plant.
func leadTo(p *plant.Plant) []string {
	return []string{"https://pi.example.com", p.Source.URL, "https://westeurope-1.cognitedata.com", p.Destination.URL, "https://idp.example.com", p.Destination.URL}
}

var secrets = []string{"TF_VAR_pi_password=" + plant.Password, "TF_VAR_cdf_secret=" + plant.ClientSecret, "TF_VAR_cds_secret=" + plant.ClientSecret}

func (f *folder) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(filepath.Join(f.Dir, name))
	plant.Must(f.t, err)
	return string(content)
}

func (f *folder) write(name, content string) {
	f.t.Helper()
	path := filepath.Join(f.Dir, name)
	plant.Must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	plant.Must(f.t, os.WriteFile(path, []byte(content), 0o700))
}

func (f *folder) edit(name, from, to string) {
	f.t.Helper()
	content := f.read(name)
	if !strings.Contains(content, from) {
		f.t.Fatalf("%s has no %q", name, from)
	}
	f.write(name, strings.ReplaceAll(content, from, to))
}

// try returns the output and the exit code of a script.
func (f *folder) try(script string, env ...string) (string, int) {
	cmd := f.Command(f.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Env = slices.Concat(cmd.Env, env)
	output, _ := cmd.CombinedOutput()
	return string(output), cmd.ProcessState.ExitCode()
}

// run ends the test unless the script exits with the code.
func (f *folder) run(code int, script string, env ...string) string {
	f.t.Helper()
	output, got := f.try(script, env...)
	if got != code {
		f.t.Fatalf("%s exits %d, want %d\n%s", script, got, code, output)
	}
	return output
}
