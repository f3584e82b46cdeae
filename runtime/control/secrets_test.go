package control_test

import (
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestStoredSecretServesOnlyItsSettings(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	elsewhere := plant.NewHost(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("other settings were tried with a stored secret") }))
	_, authority := p.Source.Secure(t)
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
		{"cluster", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.URL = elsewhere.URL }, clientSecret},
		{"token url", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.OAuth.TokenURL = elsewhere.URL }, clientSecret},
		{"scopes", p.DestinationEndpoint(), func(e *api.Endpoint) { e.CDF.OAuth.Scopes = []string{"wider"} }, clientSecret},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := test.endpoint.WithSecrets(nil)
			test.edit(&e)
			check := api.EndpointCheck{Endpoint: e, Stored: e.Name}
			_, checkErr := r.CheckEndpoint(t.Context(), check)
			_, previewErr := r.Preview(t.Context(), api.PreviewRequest{Pattern: plant.Pattern(), Endpoints: []api.EndpointCheck{check}})
			_, putErr := r.Endpoints().Put(t.Context(), e.Name, api.Write[api.Endpoint]{Spec: e})
			for _, err := range []error{checkErr, previewErr, putErr} {
				plant.WantError(t, err, api.Invalid, test.needs, "never sent to other settings")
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

func TestSecretsOutliveARestartButNotTheKey(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	r.Stop()
	r.Start()
	r.Plan(plant.Pattern())

	r.Stop()
	plant.Must(t, os.Remove(r.Home.File("secret.key")))
	r.Start()
	_, err := r.TryPlan(plant.Pattern())
	plant.WantError(t, err, api.EndpointFailed, "source", "cannot be decrypted", "apply the endpoint with its secret")
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	r.Plan(plant.Pattern())
}
