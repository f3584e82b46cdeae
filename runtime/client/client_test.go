package client_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

func TestAddress(t *testing.T) {
	for address, valid := range map[string]bool{
		"unix:///run/tagsync.sock":            true,
		"https://tagsync.example.com/":        true,
		"http://127.0.0.1:8080":               true,
		"http://tagsync.example.com":          false,
		"https://me:pass@tagsync.example.com": false,
		"/run/tagsync.sock":                   false,
		"unix://":                             false,
	} {
		_, err := client.New(address, "")
		plant.Equal(t, address+" is taken", err == nil, valid)
	}
}

func TestOnlyTheRuntimeCanSayThatSomethingIsGone(t *testing.T) {
	elsewhere := plant.NewHost(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	for name, answer := range map[string]http.Handler{
		"a proxy's 404": http.NotFoundHandler(),
		"a redirect":    http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
	} {
		t.Run(name, func(t *testing.T) {
			host := plant.NewHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				plant.Equal(t, "login", r.Header.Get("Authorization"), "Bearer token")
				answer.ServeHTTP(w, r)
			}))
			c, err := client.New(host.URL, "token")
			plant.Must(t, err)
			if _, err = c.Tasks().Get(t.Context(), "feed"); err == nil || api.Is(err, api.NotFound) || !strings.Contains(err.Error(), "check that it is a tagsync runtime") {
				t.Errorf("Get = %v, want advice to check the address", err)
			}
		})
	}
}

func TestAPageIsFilledPastShortReplies(t *testing.T) {
	replies := map[api.Page]string{
		{Limit: 2}:             `{"items":[],"next":"a"}`,
		{Limit: 2, After: "a"}: `{"items":[{"source_name":"A"}],"next":"b"}`,
		{Limit: 1, After: "b"}: `{"items":[{"source_name":"B"}],"next":"c"}`,
	}
	host := plant.NewHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var filter api.PairFilter
		_ = json.NewDecoder(r.Body).Decode(&filter) // a bad request gets no reply, which fails the test
		_, _ = io.WriteString(w, replies[filter.Page])
	}))
	c, err := client.New(host.URL, "")
	plant.Must(t, err)
	page, err := c.Pairs(t.Context(), api.PairFilter{Page: api.Page{Limit: 2}})
	plant.Must(t, err)
	plant.Equal(t, "page", page, api.List[api.Pair]{Items: []api.Pair{{SourceName: "A"}, {SourceName: "B"}}, Next: "c"})
}
