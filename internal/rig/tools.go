// Package rig runs the real program, with real Terraform, for the demo, the benchmarks and the end-to-end tests.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// fetchedTerraform is the oldest release that tagsync supports.
const fetchedTerraform = "1.11.4"

// Tools is the built program and what it runs with.
type Tools struct {
	Program string
	// Plugins is a folder for `terraform init -plugin-dir`.
	Plugins   string
	Terraform string
}

// Build compiles the program into dir, and installs it there as a provider.
func Build(ctx context.Context, dir string, buildFlags ...string) (Tools, error) {
	program := filepath.Join(dir, executable("tagsync"))
	build := exec.CommandContext(ctx, "go", append(append([]string{"build", "-o", program}, buildFlags...), ".")...)
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return Tools{}, fmt.Errorf("build tagsync: %w\n%s", err, output)
	}
	tools := Tools{Program: program, Plugins: filepath.Join(dir, "plugins")}
	if output, err := exec.CommandContext(ctx, program, "install", "--dir", tools.Plugins).CombinedOutput(); err != nil {
		return tools, fmt.Errorf("install the provider: %w\n%s", err, output)
	}
	var err error
	tools.Terraform, err = Terraform(ctx)
	return tools, err
}

// Terraform returns the CLI in TF_ACC_TERRAFORM_PATH or on PATH, or else fetches one into the repository's bin folder.
func Terraform(ctx context.Context) (string, error) {
	if path := os.Getenv("TF_ACC_TERRAFORM_PATH"); path != "" {
		return path, nil
	}
	if path, err := exec.LookPath("terraform"); err == nil {
		return path, nil
	}
	dir := filepath.Join(testenv.Root(), "bin")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	// Test packages run in parallel, and each may come here.
	lock := flock.New(filepath.Join(dir, "terraform.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if path, err := exec.LookPath(filepath.Join(dir, executable("terraform"))); err == nil {
		return path, nil
	}
	release := releases.ExactVersion{Product: product.Terraform, Version: version.Must(version.NewVersion(fetchedTerraform)), InstallDir: dir}
	path, err := release.Install(ctx)
	if err != nil {
		return "", fmt.Errorf("fetch Terraform: %w; put Terraform 1.11 or later on PATH", err)
	}
	return path, nil
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
