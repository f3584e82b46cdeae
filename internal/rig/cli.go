package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// CLI is one release of Terraform or OpenTofu.
type CLI struct{ Program, Package, Version string }

// CLIs are those that tagsync is tested on, by name.
var CLIs = map[string]CLI{
	OldestCLI:        {"terraform", "terraform", "1.11.2"},
	"terraform-1.15": {"terraform", "terraform", "1.15.5"},
	"opentofu-1.11":  {"tofu", "opentofu", "1.11.5"},
}

// OldestCLI is of the oldest series that tagsync supports.
const OldestCLI = "terraform-1.11"

// Version asks a CLI for its version.
func Version(ctx context.Context, path string) (*version.Version, error) {
	cmd := exec.CommandContext(ctx, path, "version", "-json")
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	var reply struct {
		Version *version.Version `json:"terraform_version"`
	}
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &reply)
	}
	if err != nil || reply.Version == nil {
		return nil, errors.Join(fmt.Errorf("%s does not tell its version", path), err)
	}
	return reply.Version, nil
}

// Find returns the path of the CLI on PATH if that differs at most in its patch number, or else fetches it into the repository's bin folder.
func (c CLI) Find(ctx context.Context) (string, error) {
	wanted := version.Must(version.NewVersion(c.Version))
	if path, err := exec.LookPath(c.Program); err == nil {
		if found, err := Version(ctx, path); err == nil && slices.Equal(found.Segments()[:2], wanted.Segments()[:2]) {
			return path, nil
		}
	}
	dir := filepath.Join(testenv.Root(), "bin", c.Package+"-"+c.Version)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	// Test packages run in parallel, and each may come here.
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	path := filepath.Join(dir, "bin", executable(c.Program))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := errors.Join(os.RemoveAll(dir), c.fetch(ctx, dir)); err != nil {
		return "", fmt.Errorf("fetch %s %s: %w; put that release on PATH", c.Package, c.Version, err)
	}
	return path, nil
}

// fetch takes conda-forge's build where micromamba is installed, and else HashiCorp's.
func (c CLI) fetch(ctx context.Context, dir string) error {
	if mamba, err := exec.LookPath("micromamba"); err == nil {
		output, err := exec.CommandContext(ctx, mamba, "create", "-y", "-q", "-p", dir, "-c", "conda-forge", c.Package+"="+c.Version).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	if c.Package != product.Terraform.Name {
		return errors.New("micromamba is not installed")
	}
	release := releases.ExactVersion{Product: product.Terraform, Version: version.Must(version.NewVersion(c.Version)), InstallDir: filepath.Join(dir, "bin")}
	if err := os.MkdirAll(release.InstallDir, 0o750); err != nil {
		return err
	}
	_, err := release.Install(ctx)
	return err
}
