package server_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

// refusal posts a body that the client could not, and returns why the runtime refuses it.
func refusal(t *testing.T, r *plant.Runtime, route, body string) string {
	t.Helper()
	raw := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return client.DialSocket(ctx, r.Home.Socket())
	}}}
	response, err := raw.Post("http://runtime"+route, "application/json", strings.NewReader(body))
	plant.Must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	plant.Must(t, err)
	plant.NoSecretIn(t, "the reply", reply)
	var refusal api.Error
	plant.Must(t, json.Unmarshal(reply, &refusal))
	plant.Equal(t, "status", response.StatusCode, http.StatusUnprocessableEntity)
	return refusal.Error()
}

func TestFilterIsNeverIgnored(t *testing.T) {
	r := plant.NewRuntime(t)
	for _, test := range []struct{ name, route, body, says string }{
		{"an unknown field", api.RoutePairs, `{"pattern":"a","colour":"red"}`, "colour: unexpected property"},
		{"a filter in the URL", api.RoutePairs + "?type=Digital", `{"pattern":"a"}`, "query.type"},
		{"an unknown field of the audit trail", api.RouteAudit, `{"caller":"me"}`, "caller: unexpected property"},
		{"a page of pairs that was never given", api.RoutePairs, `{"pattern":"a","after":"SINUSOID"}`, "after: "},
		{"one of the audit trail", api.RouteAudit, `{"after":"SINUSOID"}`, "after: "},
		{"one of values", api.RouteValues, `{"pattern":"a","tag":"A","after":"*-1d"}`, "after: "},
	} {
		t.Run(test.name, func(t *testing.T) { plant.Contains(t, refusal(t, r, test.route, test.body), test.says) })
	}
}

func TestBadRequestIsRefusedWithoutRepeatingIt(t *testing.T) {
	r := plant.NewRuntime(t)
	const valid = `{"spec":{"name":"plant","pi":{"url":"https://pi.example.com","data_archive":"A","basic":{"username":"svc","password_wo":"SECRET"}}}}`
	with := func(old, replacement string) string { return strings.Replace(valid, old, replacement, 1) }
	for _, test := range []struct{ name, query, body, says string }{
		{"cut JSON", "", valid[:len(valid)-3], "JSON"},
		{"a secret without quotes", "", with(`"SECRET"`, "SECRET"), "JSON"},
		{"a secret of the wrong type", "", with(`"SECRET"`, `["SECRET"]`), "password_wo"},
		{"an unknown field", "", with("password_wo", "password"), "unexpected property"},
		{"a missing field", "", with(`"username":"svc",`, ""), "username"},
		{"text for an object", "", `{"spec":"SECRET"}`, "expected object"},
		{"a secret in the URL", "", with("https://", "https://svc:SECRET@"), "use the login attributes"},
		{"a secret in the user name", "", with(`"svc"`, `"svc:SECRET"`), "password_wo"},
		{"an unknown parameter", "?password=SECRET", valid, "query.password"},
		{"no body", "", "", "body is required"},
	} {
		t.Run(test.name, func(t *testing.T) {
			secret := strings.NewReplacer("SECRET", plant.Password).Replace
			plant.Contains(t, refusal(t, r, api.KindEndpoint.Route()+secret(test.query), secret(test.body)), test.says)
		})
	}
	plant.NoSecretUnder(t, string(r.Home))
}
