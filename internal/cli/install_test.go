package cli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestInstall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the folders are those of Linux and macOS")
	}
	user := t.TempDir()
	t.Setenv("HOME", user)
	run(t, 0, "install", "--dir", t.TempDir())
	entries, err := os.ReadDir(user)
	plant.Must(t, err)
	plant.Equal(t, "what --dir leaves in the home", len(entries), 0)

	plant.Contains(t, run(t, 0, "install"), "Add "+filepath.Join(user, ".local", "bin")+" to PATH")
	for _, path := range []string{
		".local/bin/tagsync",
		filepath.Join(".terraform.d/plugins", api.ProviderAddress, api.Version, runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-tagsync_v"+api.Version),
	} {
		info, err := os.Stat(filepath.Join(user, path))
		plant.Must(t, err)
		plant.Equal(t, path+" can be run", info.Mode()&0o100 != 0, true)
	}
}
