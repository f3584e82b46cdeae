package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

type installCommand struct {
	Dir    string `type:"path" help:"The plugin folder. Default: the one in your home that Terraform and OpenTofu search." placeholder:"DIR"`
	BinDir string `type:"path" help:"The folder for the tagsync command. Default: .local/bin in your home, or none with --dir." placeholder:"DIR"`
}

func (c installCommand) Run(con console) error {
	if c.Dir == "" {
		if err := c.useHome(); err != nil {
			return fmt.Errorf("find your home: %w; name the folders with --dir and --bin-dir", err)
		}
	}
	path, err := embedded.CopyProgram(filepath.Join(c.Dir, filepath.FromSlash(api.ProviderAddress), api.Version,
		runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-tagsync_v"+api.Version))
	if err != nil {
		return fmt.Errorf("install the provider: %w; name another folder with --dir", err)
	}
	con.printf("Installed the provider as %s\nRequire it as tagsync = { source = %q, version = %q }\n", path, api.ProviderAddress, api.Version)
	if c.BinDir == "" {
		return nil
	}
	if path, err = embedded.CopyProgram(filepath.Join(c.BinDir, "tagsync")); err != nil {
		return fmt.Errorf("install the command: %w; name another folder with --bin-dir", err)
	}
	con.printf("Installed the command as %s\n", path)
	if !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return filepath.Clean(dir) == c.BinDir }) {
		con.printf("Add %s to PATH to run it as tagsync.\n", c.BinDir)
	}
	return nil
}

func (c *installCommand) useHome() error {
	user, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	if c.BinDir == "" {
		c.BinDir = filepath.Join(user, ".local", "bin")
	}
	c.Dir = filepath.Join(user, ".terraform.d", "plugins")
	if runtime.GOOS == "windows" {
		user, err = os.UserConfigDir()
		c.Dir = filepath.Join(user, "terraform.d", "plugins")
	}
	return err
}
