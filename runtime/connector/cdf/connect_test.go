package cdf

import (
	"encoding/pem"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

func blames(t *testing.T, err error, setting, text string) {
	t.Helper()
	blamed, ok := errors.AsType[*connector.SettingError](err)
	if !ok {
		t.Fatalf("Connect = %v, want it to blame %s", err, setting)
	}
	if got := strings.Join(blamed.Path, "."); got != setting || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "-secret") {
		t.Errorf("Connect blames %s: %v\nwant %s, %q and no secret", got, err, setting, text)
	}
}

func TestConnectBlamesTheSetting(t *testing.T) {
	t.Parallel()
	// A server that hangs up stands in for a closed port, which another test could come to use.
	dead := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for _, test := range []struct {
		name          string
		edit          func(*api.CDF)
		path          string
		answer        http.Handler
		setting, text string
	}{
		{name: "wrong secret", edit: func(s *api.CDF) { s.OAuth.ClientSecret = new("wrong-secret") }, setting: "oauth.client_secret_wo", text: "invalid_client"},
		{name: "wrong project", edit: func(s *api.CDF) { s.Project = "other" }, setting: "project", text: "[demo]"},
		{name: "token URL inside the API", edit: func(s *api.CDF) { s.OAuth.TokenURL = s.URL + "/api/v1/token" }, setting: "oauth.token_url", text: "401"},
		{name: "token URL not found", path: "/token", answer: http.NotFoundHandler(), setting: "oauth.token_url", text: "404"},
		{name: "token URL is a page", path: "/token", answer: reply(200, "<html>"), setting: "oauth.token_url", text: "get a token"},
		{name: "token URL unreachable", edit: func(s *api.CDF) { s.OAuth.TokenURL = dead }, setting: "oauth.token_url", text: "get a token"},
		{name: "unknown tenant", path: "/token", answer: oauthError("invalid_request"), setting: "oauth.token_url", text: "tenant"},
		{name: "unknown scope", path: "/token", answer: oauthError("invalid_scope"), setting: "oauth.scopes", text: "invalid_scope"},
		{name: "unknown client", path: "/token", answer: oauthError("unauthorized_client"), setting: "oauth.client_id", text: "unauthorized_client"},
		{name: "another cluster", path: "/api/", answer: reply(401, ""), setting: "url", text: "secret is right"},
		{name: "a web page", path: "/api/", answer: reply(200, "<html>"), setting: "url", text: "not a CDF cluster"},
		{name: "another API", path: "/api/", answer: reply(200, "{}"), setting: "url", text: "not a CDF cluster"},
		{name: "a path after the cluster", edit: func(s *api.CDF) { s.URL += "/api/v1" }, setting: "url", text: "not a CDF cluster"},
		{name: "cluster down", path: "/api/", answer: reply(500, ""), setting: "url", text: "not working"},
		{name: "cluster unreachable", edit: func(s *api.CDF) { s.URL = dead }, setting: "url", text: "cannot reach"},
		{name: "no right to time series", path: "/byids", answer: reply(403, ""), setting: "oauth.client_id", text: "timeSeriesAcl"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var h http.Handler = simulate(t, sim.Config{})
			if test.answer != nil {
				h = diverting(h, test.path, test.answer)
			}
			settings := settingsFor(serve(t, h))
			if test.edit != nil {
				test.edit(&settings)
			}
			blames(t, open(t, settings).Connect(t.Context()), test.setting, test.text)
		})
	}
}

func oauthError(code string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", jsonType)
		reply(http.StatusBadRequest, `{"error":"`+code+`"}`)(w, r)
	})
}

func TestConnectNeedsATrustedCertificate(t *testing.T) {
	t.Parallel()
	cluster := simulate(t, sim.Config{})
	server := httptest.NewUnstartedServer(cluster)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	settings := settingsFor(server.URL)
	blames(t, open(t, settings).Connect(t.Context()), "ca_certificate", "not trusted")

	settings.CACertificate = new(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	must(t, open(t, settings).Connect(t.Context()))
	if writes := cluster.Stats().Writes; writes != 0 {
		t.Errorf("Connect made %d writes", writes)
	}
}
