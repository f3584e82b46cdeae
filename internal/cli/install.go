package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type installCommand struct {
	Dir string `type:"path" help:"The plugin folder. Default: the one in your home that Terraform and OpenTofu search." placeholder:"DIR"`
}

func (c installCommand) Run(con console) (err error) {
	if c.Dir == "" {
		if c.Dir, err = userPluginFolder(); err != nil {
			return fmt.Errorf("find the plugin folder: %w; name one with --dir", err)
		}
	}
	path, err := embedded.CopyProgram(filepath.Join(c.Dir, filepath.FromSlash(api.ProviderAddress), api.Version,
		runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-tagsync_v"+api.Version))
	if err != nil {
		return fmt.Errorf("install the provider: %w", err)
	}
	con.printf("Installed %s\n", path)
	return nil
}

func userPluginFolder() (string, error) {
	if runtime.GOOS == "windows" {
		appData, err := os.UserConfigDir()
		return filepath.Join(appData, "terraform.d", "plugins"), err
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".terraform.d", "plugins"), err
}
