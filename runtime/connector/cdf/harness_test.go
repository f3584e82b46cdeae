package cdf

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const clientSecret = "right-secret"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.AllowUnexported(event{})); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func simulate(t *testing.T, config sim.Config) *sim.Server {
	t.Helper()
	config.ClientID, config.ClientSecret, config.Projects = "tagsync", clientSecret, []string{"demo"}
	server, err := sim.New(config)
	must(t, err)
	return server
}

func settingsFor(url string) api.CDF {
	return api.CDF{URL: url, Project: "demo", OAuth: api.OAuth{TokenURL: url + "/token", ClientID: "tagsync", ClientSecret: new(clientSecret)}}
}

func serve(t *testing.T, h http.Handler) string {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func open(t *testing.T, settings api.CDF) *Destination {
	t.Helper()
	d, err := New(settings, transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 5}))
	must(t, err)
	return d
}

func openOn(t *testing.T, h http.Handler) *Destination {
	t.Helper()
	return open(t, settingsFor(serve(t, h)))
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// diverting sends the requests whose path holds part to other.
func diverting(usual http.Handler, part string, other http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			other.ServeHTTP(w, r)
		} else {
			usual.ServeHTTP(w, r)
		}
	})
}

func newSeries(t *testing.T, d *Destination, key string) connector.Target {
	t.Helper()
	outcomes, err := d.Create(t.Context(), []plan.Object{{Key: key, Type: api.CDFNumeric, SourceID: "archive/1"}})
	must(t, err)
	must(t, outcomes[0].Err)
	return connector.Target{ID: outcomes[0].ID, Type: api.CDFNumeric, SourceType: series.Float64}
}

func oneValue(target connector.Target) connector.Item {
	return connector.Item{Target: target, Events: series.ColumnOf(series.Value{Time: 1000 * millisecond, Number: 1.5})}
}
