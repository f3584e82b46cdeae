package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/certificate"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// serve runs a command that serves the site's home until the test ends. It logs to the home, as an embedded runtime does.
func (s *site) serve(program string, args ...string) (running api.Runtime) {
	s.t.Helper()
	plant.Must(s.t, s.Home.Prepare())
	log, err := os.Create(s.Home.Log())
	plant.Must(s.t, err)
	cmd := s.Command(s.t.Context(), program, args...)
	cmd.Stderr = log
	plant.Must(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	plant.Await(s.t, "the runtime to start", func() bool {
		running, err = s.Client().Runtime(s.t.Context())
		return err == nil
	})
	return running
}

func (s *site) newToken(name string, role api.Role) string {
	s.t.Helper()
	var made struct{ Token string }
	plant.Must(s.t, json.Unmarshal([]byte(s.run(0, s.Program, "token", "create", name, "--role", string(role), "--json")), &made))
	return made.Token
}

// with returns the site as a job with further variables sees it.
func (s *site) with(env ...string) *site {
	job, place := *s, *s.Site
	place.Env, job.Site = slices.Concat(s.Env, env), &place
	return &job
}

const pipelineData = `
data "tagsync_preview" "now" { pattern = "boilers" }
data "tagsync_endpoint" "plant" { name = tagsync_endpoint.plant.name }
data "tagsync_pairs" "all" { pattern = "boilers" }
output "reachable" { value = data.tagsync_endpoint.plant.reachable }
output "pairs" { value = length(data.tagsync_pairs.all.pairs) }
output "missing" { value = data.tagsync_preview.now.missing }
`

func TestAPipelinePlansWithOneTokenAndAppliesWithAnother(t *testing.T) {
	t.Parallel()
	s, pair, dir := newSite(t, "A"), certificate.New(t), t.TempDir()
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	plant.Must(t, os.WriteFile(cert, []byte(pair.PEM), 0o600))
	plant.Must(t, os.WriteFile(key, []byte(pair.KeyPEM), 0o600))
	applyToken := s.newToken("main", api.RoleApply)
	address := s.serve(s.Program, "serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key).Address
	planToken := s.newToken("pull-requests", api.RolePlan)
	// A job is on another machine, so it has no way to the socket.
	job := func(token string) *site {
		return s.with("TAGSYNC_HOME="+dir, "TAGSYNC_ADDRESS="+address, "TAGSYNC_TOKEN="+token, "TAGSYNC_CA_FILE="+cert)
	}
	plant.Contains(t, job(applyToken).with("TAGSYNC_CA_FILE=").run(1, s.Terraform, "plan"), "unknown authority", "ca_certificate")
	plant.Contains(t, job("").run(1, s.Terraform, "plan"), "needs a token")
	plant.Contains(t, job(planToken).run(1, s.Terraform, "plan"), "plan this change with an apply token")
	s.config.Provider["ca_certificate"] = pair.PEM
	job(applyToken).with("TAGSYNC_CA_FILE=").apply()
	plant.Contains(t, job(planToken).with("TF_VAR_pi_password=guess").terraform("plan", "-detailed-exitcode"), "cannot show a rotation")

	s.config.Source.PI.Basic.Password, s.config.Destination.CDF.OAuth.ClientSecret = nil, nil
	s.config.Source.Description, s.config.Extra = new("edited"), pipelineData
	s.AddTags("REVIEWED")
	output := job(planToken).with("TF_LOG=trace").terraform("plan", "-out=reviewed")
	plant.Equal(t, "the plan", s.shown("reviewed").Changes.Create, map[string]string{"REVIEWED": "pi:REVIEWED"})
	plant.Contains(t, s.terraform("show", "reviewed"), "missing = 1", "pairs = 1")
	s.AddTags("LATE")
	plant.Contains(t, job(planToken).terraform("plan"), "pi:LATE")
	output += job(applyToken).with("TF_LOG=trace").terraform("apply", "reviewed")
	plant.Equal(t, "the endpoint answers", strings.TrimSpace(s.terraform("output", "reachable")), "true")

	var audit []api.AuditEntry
	plant.Must(t, json.Unmarshal([]byte(job(planToken).run(0, s.Program, "audit", "--kind=tag", "--json")), &audit))
	var made []string
	for _, entry := range audit {
		made = append(made, entry.Tag+" by "+entry.Caller)
	}
	plant.Equal(t, "the audit trail", made, []string{"REVIEWED by token main", "A by token main"})
	plant.Contains(t, job(planToken).run(1, s.Terraform, "apply", "-auto-approve"), "token pull-requests has the role plan", "needs the role apply")

	output += s.run(0, s.Program, "token", "list") + s.run(0, s.Program, "token", "revoke", "pull-requests")
	plant.Contains(t, job(planToken).run(1, s.Program, "status"), "revoked")
	plant.Must(t, s.Close())
	s.holdsNone(output, "reviewed", map[string]string{"the plan token": planToken, "the apply token": applyToken})
}
