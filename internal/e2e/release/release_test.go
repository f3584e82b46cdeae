package release

import (
	"archive/zip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

var (
	version = flag.String("version", "", "the version of the release in dist/")
	clis    = flag.String("clis", "terraform", "the programs to run the quickstart with, parted by spaces")
)

const project = "terraform-provider-tagsync"

// released returns the path of one of the release's files.
func released(t *testing.T, ending string) string {
	if *version == "" {
		t.Skip("builds for every platform take minutes; run make release-check")
	}
	return filepath.Join(testenv.Root(), "dist", project+"_"+*version+"_"+ending)
}

func TestTheFilesAreAsARegistryWantsThem(t *testing.T) {
	sums, err := os.ReadFile(released(t, "SHA256SUMS"))
	plant.Must(t, err)
	wantListed := func(path string) {
		content, err := os.ReadFile(path)
		plant.Must(t, err)
		plant.Contains(t, string(sums), fmt.Sprintf("%x %s", sha256.Sum256(content), filepath.Base(path)))
	}
	wantListed(released(t, "manifest.json"))
	for system, suffix := range map[string]string{"linux": "", "darwin": "", "windows": ".exe"} {
		for _, processor := range []string{"amd64", "arm64"} {
			path := released(t, system+"_"+processor+".zip")
			wantListed(path)
			archive, err := zip.OpenReader(path)
			plant.Must(t, err)
			_, err = archive.Open(project + "_v" + *version + suffix)
			plant.Must(t, err)
			wantLiveLinks(t, archive)
			plant.Must(t, archive.Close())
		}
	}
}

var localLink = regexp.MustCompile(`\]\(([^:#)]+)[#)]`)

// wantLiveLinks checks that an archive has all that its README links to.
func wantLiveLinks(t *testing.T, archive fs.FS) {
	readme, err := fs.ReadFile(archive, "README.md")
	plant.Must(t, err)
	links := localLink.FindAllSubmatch(readme, -1)
	if len(links) == 0 {
		t.Error("the README has no links")
	}
	for _, link := range links {
		_, err := fs.Stat(archive, string(link[1]))
		plant.Must(t, err)
	}
}

func TestTheQuickstartRunsFromAZip(t *testing.T) {
	archive, err := zip.OpenReader(released(t, runtime.GOOS+"_"+runtime.GOARCH+".zip"))
	plant.Must(t, err)
	defer func() { _ = archive.Close() }()
	for cli := range strings.FieldsSeq(*clis) {
		t.Run(filepath.Base(cli), func(t *testing.T) {
			u := newUser(t)
			plant.Must(t, os.CopyFS(u.dir, archive))
			plant.Contains(t, u.run("./"+project+"_v"+*version, "install"), "to PATH")
			tagsync := filepath.Join(u.home, ".local", "bin", "tagsync")
			plant.Equal(t, "the version", strings.TrimSpace(u.run(tagsync, "--version")), *version)
			u.quickstart(cli, tagsync)
		})
	}
}

func TestTheQuickstartRunsFromAClone(t *testing.T) {
	released(t, "")
	u := newUser(t)
	u.run("git", "clone", "--quiet", "file://"+testenv.Root(), ".")
	// Go keeps its caches and its way to modules, which only saves time.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB"} {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		plant.Must(t, err)
		u.env = append(u.env, name+"="+strings.TrimSpace(string(value)))
	}
	u.run("make", "install")
	u.quickstart(strings.Fields(*clis)[0], filepath.Join(u.home, "go", "bin", "tagsync"))
}

// user has an empty home and an empty working folder, and of this environment only PATH.
type user struct {
	t         *testing.T
	home, dir string
	env       []string
}

func newUser(t *testing.T) *user {
	u := &user{t: t, home: t.TempDir(), dir: t.TempDir()}
	u.env = []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1"}
	return u
}

func (u *user) run(program string, args ...string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// quickstart follows the README, on free ports.
func (u *user) quickstart(cli, tagsync string) {
	for variable, args := range map[string][]string{"pi_server": {"pi", "--generate", "12"}, "cdf_cluster": {"cdf"}} {
		simulator, err := rig.Tools{Program: tagsync}.Simulate(u.t.Context(), args...)
		plant.Must(u.t, err)
		defer simulator.Close()
		u.env = append(u.env, "TF_VAR_"+variable+"="+simulator.URL)
	}
	u.dir = filepath.Join(u.dir, "examples", "quickstart")
	u.run(cli, "init")
	defer u.run(tagsync, "stop")
	plant.Contains(u.t, u.run(cli, "apply", "-auto-approve", "-no-color"), "4 added", "pi:SIM.0000012")
	plant.Await(u.t, "the history to be copied", func() bool { return strings.Contains(u.run(tagsync, "status"), "following") })
	plant.Contains(u.t, u.run(tagsync, "verify", "plant"), "are equal")
	u.run(cli, "plan", "-detailed-exitcode")
	u.run(cli, "destroy", "-auto-approve")
}
