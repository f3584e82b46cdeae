package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

var tools rig.Tools

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tagsync-e2e-")
	if err == nil {
		tools, err = rig.Build(context.Background(), dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		// Cognite's client logs in with these.
		_ = os.Setenv("CDF_CLIENT_ID", plant.ClientID)
		_ = os.Setenv("CDF_CLIENT_SECRET", plant.ClientSecret)
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

const preamble = `
terraform {
  required_providers {
    tagsync = { source = "` + api.ProviderAddress + `" }
  }
}
variable "pi_password" { ephemeral = true }
variable "cdf_secret" { ephemeral = true }
`

// site is a user's working folder, with a plant of its own and the embedded runtime.
type site struct {
	t *testing.T
	*rig.Site
	*plant.Plant
	config plant.Config
	// text, if set, is the whole of main.tf in place of config.
	text string
}

func newSite(t *testing.T, tags ...string) *site {
	t.Helper()
	s := &site{t: t, Plant: plant.New(t, tags...)}
	var err error
	s.Site, err = tools.NewSite(t.TempDir(), "")
	plant.Must(t, err)
	t.Cleanup(func() { plant.Must(t, s.Close()) })
	s.Env = append(s.Env, "TF_CLI_ARGS=-no-color", "TF_VAR_pi_password="+plant.Password, "TF_VAR_cdf_secret="+plant.ClientSecret)
	s.config = s.Config()
	s.config.Source.PI.Basic.Password, s.config.Destination.CDF.OAuth.ClientSecret = new("${var.pi_password}"), new("${var.cdf_secret}")
	s.writeConfig()
	plant.Must(t, s.Init(t.Context()))
	return s
}

func (s *site) writeConfig() {
	plant.Must(s.t, os.WriteFile(filepath.Join(s.Dir, "main.tf"), []byte(cmp.Or(s.text, preamble+s.config.HCL())), 0o600))
}

func (s *site) useHome(dir home.Dir) {
	s.Home, s.Env = dir, append(s.Env, home.Variable+"="+string(dir))
}

// run returns a program's output, and ends the test unless it exits with the code.
func (s *site) run(code int, program string, args ...string) string {
	s.t.Helper()
	s.writeConfig()
	cmd := s.Command(s.t.Context(), program, args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%s %q: %v, want exit code %d\n%s", filepath.Base(program), args, err, code, output)
	}
	return string(output)
}

func (s *site) terraform(args ...string) string {
	s.t.Helper()
	return s.run(0, s.Terraform, args...)
}

func (s *site) apply() string { s.t.Helper(); return s.terraform("apply", "-auto-approve") }

func (s *site) plansNothing() { s.t.Helper(); s.terraform("plan", "-detailed-exitcode") }

// shown returns the pattern as a saved plan shows it.
func (s *site) shown(file string) (status api.PatternStatus) {
	s.t.Helper()
	var plan struct {
		Resources []struct {
			Address string
			Change  struct{ After api.PatternStatus }
		} `json:"resource_changes"`
	}
	plant.Must(s.t, json.Unmarshal([]byte(s.terraform("show", "-json", file)), &plan))
	for _, r := range plan.Resources {
		if r.Address == plant.PatternAddress {
			status = r.Change.After
		}
	}
	return status
}

func (s *site) runtime() api.Runtime {
	s.t.Helper()
	runtime, err := s.Client().Runtime(s.t.Context())
	plant.Must(s.t, err)
	return runtime
}
