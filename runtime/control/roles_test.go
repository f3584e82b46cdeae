package control_test

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

func TestMain(m *testing.M) { os.Exit(postgres.Run(m)) }

// connectedShared is plant.Connected for a runtime that takes tokens.
func connectedShared(t *testing.T, tags ...string) (*plant.Plant, *plant.Runtime) {
	t.Helper()
	p, r := plant.New(t, tags...), plant.NewSharedRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	return p, r
}

func TestAPlanTokenCannotTestASecret(t *testing.T) {
	t.Parallel()
	p, r := connectedShared(t, "A")
	planner := r.As(api.RolePlan)
	p.Source.Intercept(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		plant.Equal(t, "the password that the server gets", password, plant.Password)
		p.PI.ServeHTTP(w, request)
	})
	answers := func(guess, stored string) []any {
		check := api.EndpointCheck{Endpoint: p.SourceEndpoint(), Stored: stored}
		check.Endpoint.PI.Basic.Password = &guess
		verdict, checkErr := planner.CheckEndpoint(t.Context(), check)
		preview, previewErr := planner.Preview(t.Context(), api.PreviewRequest{Pattern: plant.Pattern(), Endpoints: []api.EndpointCheck{check}})
		if stored == "plant" {
			plant.Equal(t, "tags", preview.Counts.Total, 1)
			plant.Contains(t, verdict.Warnings.Err().Error(), "pi.basic.password_wo", "cannot show a rotation")
		} else {
			plant.WantError(t, checkErr, api.Forbidden, "pi", "apply token")
		}
		return []any{verdict, checkErr, preview, previewErr}
	}
	for _, stored := range []string{"plant", "", "cloud"} {
		plant.Equal(t, "the answers to a wrong guess and a right one", answers("wrong-guess", stored), answers(plant.Password, stored))
	}
}

func TestAPlannedRenameDoesNotEscapeTheLockout(t *testing.T) {
	t.Parallel()
	p, r := connectedShared(t, "A")
	planner := r.As(api.RolePlan)
	var logins atomic.Int32
	p.Source.Intercept(func(w http.ResponseWriter, _ *http.Request) {
		logins.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	})
	for _, name := range []string{"a", "b", "c", "d"} {
		e, pattern := p.SourceEndpoint().WithSecrets(nil), plant.Pattern()
		e.Name, pattern.Source = name, name
		_, err := planner.Preview(t.Context(), api.PreviewRequest{Pattern: pattern, Endpoints: []api.EndpointCheck{{Endpoint: e, Stored: "plant"}}})
		plant.WantError(t, err, api.EndpointFailed, "source", "login was refused")
	}
	plant.Equal(t, "logins", logins.Load(), 2)
}

func TestAPlanTokenCannotChangeWhatASavedPlanApplies(t *testing.T) {
	t.Parallel()
	p, r := connectedShared(t, "A")
	planner, applier := r.As(api.RolePlan), r.As(api.RoleApply)
	preview := func(pattern api.Pattern, pin api.Pin) api.Preview {
		got, err := planner.Preview(t.Context(), api.PreviewRequest{Pattern: pattern, Pin: &pin})
		plant.Must(t, err)
		return got
	}
	replaced, saved := preview(plant.Pattern(), api.Pin{Nonce: "known"}), preview(plant.Pattern(), api.Pin{Nonce: "private"})
	p.AddTags("UNREVIEWED")
	rekeyed := plant.Pattern()
	rekeyed.Tags = []string{"UNREVIEWED"}
	other := preview(rekeyed, api.Pin{Nonce: "private", Renew: true})
	_, err := applier.TryApply(plant.Pattern(), other)
	plant.WantError(t, err, api.Conflict, "", "plan again")

	if preview(plant.Pattern(), api.Pin{Nonce: "known", Renew: true}).Changes.Digest == replaced.Changes.Digest {
		t.Error("other changes have the same digest, so Terraform would not stop")
	}
	plant.Equal(t, "the apply's own pass", preview(plant.Pattern(), api.Pin{Nonce: "private"}), saved)
	_, err = applier.TryApply(plant.Pattern(), saved)
	plant.Must(t, err)
	plant.Equal(t, "left to create", slices.Collect(maps.Keys(r.Plan(plant.Pattern()).Changes.Create)), []string{"UNREVIEWED"})
}

func TestAStagePreviewMakesNoFile(t *testing.T) {
	t.Parallel()
	_, r := connectedShared(t, "A")
	planner, pattern := r.As(api.RolePlan), plant.Pattern()
	check := api.EndpointCheck{Endpoint: api.Endpoint{Name: "local", Stage: &api.Stage{}}}
	pattern.Destination = "local"
	_, err := planner.CheckEndpoint(t.Context(), check)
	plant.Must(t, err)
	preview, err := planner.Preview(t.Context(), api.PreviewRequest{Pattern: pattern, Endpoints: []api.EndpointCheck{check}, Pin: &api.Pin{}})
	plant.Must(t, err)
	plant.Equal(t, "tags to create", preview.Changes.CreateCount, 1)
	if _, err := os.Stat(r.Home.File("stage")); !os.IsNotExist(err) {
		t.Errorf("the stage's folder exists: %v", err)
	}
}

func TestAStagePreviewMakesNoTable(t *testing.T) {
	t.Parallel()
	_, r := connectedShared(t, "A")
	database, err := url.Parse(postgres.Database(t))
	plant.Must(t, err)
	stage, pattern := plant.NewPostgresStage(t, database, database.Port()), plant.Pattern()
	r.PutEndpoint(stage.Endpoint())
	pattern.Destination = "local"
	schemas := func() (n int) {
		plant.Must(t, stage.DB.QueryRowContext(t.Context(), `SELECT count(*) FROM pg_namespace WHERE nspname = 'tagsync'`).Scan(&n))
		return n
	}
	plan := r.As(api.RolePlan).Plan(pattern)
	plant.Equal(t, "schemas after the plan", schemas(), 0)
	_, err = r.TryApply(pattern, plan)
	plant.Must(t, err)
	plant.Equal(t, "schemas after the apply", schemas(), 1)
}

func TestATokenExpires(t *testing.T) {
	t.Parallel()
	r := plant.NewSharedRuntime(t)
	token, err := r.CreateToken(t.Context(), api.TokenRequest{Name: "brief", Role: api.RoleRead, ValidFor: new("1s")})
	plant.Must(t, err)
	holder, err := client.New(r.URL(), token.Text+"\r\n")
	plant.Must(t, err)
	plant.Await(t, "the token to expire", func() bool {
		_, err = holder.Status(t.Context())
		return err != nil
	})
	plant.WantError(t, err, api.Unauthenticated, "", `"brief" expired`)
}
