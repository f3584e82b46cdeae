package cds

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

func TestConnectBlamesTheSetting(t *testing.T) {
	const discovery = "openid-configuration"
	for _, test := range []struct {
		name       string
		spoil      func(*site)
		path, text string
	}{
		{"a wrong secret", func(s *site) { s.settings.OAuth.ClientSecret = new("wrong") }, "oauth.client_secret_wo", "invalid_client"},
		{"a wrong tenant", func(s *site) { s.settings.Tenant = "other" }, "tenant", "403"},
		{"a token that the tenant refuses", func(s *site) { s.answer(always, "/Tenants/other", 401, ""); s.settings.Tenant = "other" }, "tenant", "401"},
		{"a wrong namespace", func(s *site) { s.settings.Namespace = "other" }, "namespace", `no namespace "other"`},
		{"a path in the address", func(s *site) { s.settings.URL += "/api/v1" }, "url", "address alone"},
		{"a web site", func(s *site) { s.answer(always, discovery, 200, "<html>") }, "url", "not an OpenID configuration"},
		{"maintenance", func(s *site) { s.answer(always, discovery, 503, "") }, "url", "Try again later"},
		{"a wrong token URL", func(s *site) { s.settings.OAuth.TokenURL = new(s.settings.URL + "/token") }, "oauth.token_url", "404"},
		{"no right to streams", func(s *site) { s.answer(always, "/Streams", 403, "") }, "oauth.client_id", "Give the client a role"},
		{"another region", func(s *site) {
			s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.RawQuery != "" {
					w.WriteHeader(http.StatusNotFound)
				} else if r.Header.Get("Authorization") != "" {
					r.Host = "euno.example.com"
				}
				return r.URL.RawQuery != ""
			})
		}, "url", "use http://euno.example.com"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			test.spoil(s)
			s.reopen()
			s.blames(test.path, test.text)
		})
	}
}

func (s *site) blames(path, text string) {
	s.Helper()
	err := s.d.Connect(s.Context())
	s.fails(err, text)
	if blamed, ok := errors.AsType[*connector.SettingError](err); !ok || blamed.Path.String() != path {
		s.Fatalf("%#v does not blame %s", err, path)
	}
}

func TestTheSecretGoesToAnotherOriginOnlyIfNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var asked atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		s.sim.ServeHTTP(w, r)
	}))
	defer other.Close()
	tokenURL := other.URL + "/identity/connect/token"
	s.answer(always, "openid-configuration", http.StatusOK, `{"token_endpoint":"`+tokenURL+`"}`)
	s.blames("oauth.token_url", other.URL)
	s.Equal(asked.Load(), int64(0))

	s.settings.OAuth.TokenURL = &tokenURL
	s.reopen()
	s.Must(s.d.Connect(t.Context()))
	s.Equal(asked.Load(), int64(1))
}
