package control_test

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestStoredSecretServesOnlyItsSettings(t *testing.T) {
	t.Parallel()
	p, r := connectedShared(t, "A")
	planner := r.As(api.RolePlan)
	elsewhere := plant.NewHost(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("other settings were tried with a stored secret") }))
	_, authority := p.Source.Secure(t)
	other, _ := url.Parse(elsewhere.URL)
	closed, _ := url.Parse(plant.ClosedURL(t))
	port := func(u *url.URL) *int { return new(int(netip.MustParseAddrPort(u.Host).Port())) }
	kerberos := p.SourceEndpoint()
	kerberos.Name, kerberos.PI.Basic = "domain", nil
	kerberos.PI.Kerberos = &api.Kerberos{Username: "svc", Realm: "PLANT.TEST", Password: new(plant.Password), KDCs: []string{closed.Host}}
	postgres := api.Endpoint{Name: "tables", Stage: &api.Stage{Postgres: &api.Postgres{
		Host: closed.Hostname(), Port: port(closed), Database: "plant", Username: "svc", Password: new(plant.Password),
	}}}
	r.PutEndpoint(kerberos)
	r.PutEndpoint(postgres)
	const password, clientSecret = "pi.basic.password_wo", "cdf.oauth.client_secret_wo"
	for _, test := range []struct {
		name     string
		endpoint api.Endpoint
		edit     func(*api.Endpoint)
		needs    string
	}{
		{"url", p.SourceEndpoint(), func(e *api.Endpoint) { e.PI.URL = elsewhere.URL }, password},
		{"user name", p.SourceEndpoint(), func(e *api.Endpoint) { e.PI.Basic.Username = "other" }, password},
		{"trusted authority", p.SourceEndpoint(), func(e *api.Endpoint) { e.PI.CACertificate = &authority }, password},
		{"proxy", p.SourceEndpoint(), func(e *api.Endpoint) { e.PI.Proxy = &api.Proxy{URL: elsewhere.URL} }, password},
		{"plain http", p.SourceEndpoint(), func(e *api.Endpoint) { e.PI.AllowHTTP = new(true) }, password},
		{"KDC", kerberos, func(e *api.Endpoint) { e.PI.Kerberos.KDCs = []string{other.Host} }, "pi.kerberos.password_wo"},
		{"service principal", kerberos, func(e *api.Endpoint) { e.PI.Kerberos.SPN = new("HTTP/other") }, "pi.kerberos.password_wo"},
		{"database port", postgres, func(e *api.Endpoint) { e.Stage.Postgres.Port = port(other) }, "stage.postgres.password_wo"},
		{"database encryption", postgres, func(e *api.Endpoint) { e.Stage.Postgres.SSLMode = new(api.SSLRequire) }, "stage.postgres.password_wo"},
		{"cluster", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.URL = elsewhere.URL }, clientSecret},
		{"token url", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.OAuth.TokenURL = elsewhere.URL }, clientSecret},
		{"scopes", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.OAuth.Scopes = []string{"wider"} }, clientSecret},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := test.endpoint.WithSecrets(nil)
			test.edit(&e)
			check := api.EndpointCheck{Endpoint: e, Stored: e.Name}
			preview := api.PreviewRequest{Pattern: plant.Pattern(), Endpoints: []api.EndpointCheck{check}}
			preview.Pattern.Destination = e.Name
			_, checkErr := r.CheckEndpoint(t.Context(), check)
			_, previewErr := r.Preview(t.Context(), preview)
			_, putErr := r.Endpoints().Put(t.Context(), e.Name, api.Write[api.Endpoint]{Spec: e})
			for _, err := range []error{checkErr, previewErr, putErr} {
				plant.WantError(t, err, api.Invalid, test.needs, "never sent to other settings")
			}
			_, checkErr = planner.CheckEndpoint(t.Context(), check)
			_, previewErr = planner.Preview(t.Context(), preview)
			for _, err := range []error{checkErr, previewErr} {
				plant.WantError(t, err, api.Forbidden, e.Type(), "apply token")
			}
		})
	}
}

func TestSecretsAreInNoReplyAndNoFile(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	ctx := t.Context()
	clean := func(reply any, err error) {
		t.Helper()
		encoded, encodeErr := json.Marshal([]any{reply, err})
		plant.Must(t, encodeErr)
		plant.NoSecretIn(t, "a reply", encoded)
	}
	clean(r.Apply(plant.Pattern()), nil)
	r.PutTask(plant.Task())
	for _, e := range []api.Endpoint{p.SourceEndpoint(), p.DestinationEndpoint()} {
		clean(r.Endpoints().Put(ctx, e.Name, api.Write[api.Endpoint]{Spec: e}))
		clean(r.Endpoints().Get(ctx, e.Name))
	}

	p.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, `{"Errors":["echo `+password+" "+r.Header.Get("Authorization")+`"]}`, http.StatusBadRequest)
	})
	_, err := r.TryPlan(plant.Pattern())
	plant.WantError(t, err, api.EndpointFailed, "source", "echo")
	clean(nil, err)
	clean(plant.AwaitTask(t, r.Client, api.TaskFailing), nil)
	if read := plant.NoSecretUnder(t, string(r.Home)); !slices.Contains(read, "tagsync.db") || !slices.Contains(read, "runtime.log") {
		t.Errorf("searched only %v", read)
	}
}
