package pi

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// TestMain makes the properties quick and repeatable. -rapid.checks and -rapid.seed=0 search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "10", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const password = "right-password"

var (
	start   = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	history = series.Range{From: at(0), To: at(86400)}
)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

func at(n int) series.Time { return series.TimeOf(second(n)) }

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func simulate(t *testing.T, config sim.Config) *sim.Server {
	t.Helper()
	config.Username, config.Password, config.RateLimit = "svc", password, 1_000_000
	server, err := sim.New(config)
	must(t, err)
	t.Cleanup(func() {
		if writes := server.Stats().Writes; writes > 0 {
			t.Errorf("the source was written to %d times", writes)
		}
	})
	return server
}

func settingsFor(url string) api.PI {
	return api.PI{URL: url + "/piwebapi", DataArchive: "PISRV01", Basic: &api.Basic{Username: "svc", Password: new(password)}}
}

func serve(t testing.TB, h http.Handler) api.PI {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return settingsFor(server.URL)
}

func open(t tester, settings api.PI) *Source {
	t.Helper()
	s, err := New(settings, transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 4}))
	must(t, err)
	s.batchWait = time.Millisecond
	return s
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// plant is a simulated server and a source that is connected to it.
type plant struct {
	*Source
	sim      *sim.Server
	settings api.PI
	archive  series.Archive
	quirks   []string
	points   int32
}

func newPlant(t *testing.T, config sim.Config, wrap func(http.Handler) http.Handler) *plant {
	t.Helper()
	p := &plant{sim: simulate(t, config), quirks: config.Quirks}
	p.settings = serve(t, wrap(p.sim))
	p.Source = open(t, p.settings)
	var err error
	p.archive, err = p.Connect(t.Context())
	must(t, err)
	return p
}

// eachServer runs a test on the default server, checked against the specification, and then with each quirk.
func eachServer(t *testing.T, config sim.Config, test func(*testing.T, *plant)) {
	t.Helper()
	t.Run("default", func(t *testing.T) {
		test(t, newPlant(t, config, func(h http.Handler) http.Handler { return spectest.PIIfPresent(t, h) }))
	})
	for _, quirk := range sim.Quirks() {
		// This one admits no basic login, which TestConnectBlamesTheSetting covers.
		if quirk.Name != "kerberos-only" {
			t.Run(quirk.Name, func(t *testing.T) {
				config.Quirks = []string{quirk.Name}
				test(t, newPlant(t, config, direct))
			})
		}
	}
}

func direct(h http.Handler) http.Handler { return h }

func (p *plant) has(quirk string) bool { return slices.Contains(p.quirks, quirk) }

// add makes a point with events.
func (p *plant) add(t tester, spec sim.Point, events ...sim.Event) connector.Point {
	t.Helper()
	p.points++
	spec.ID = 1_000_000 + p.points
	if spec.PointType == "" {
		spec.PointType = "Float64"
	}
	must(t, p.sim.AddPoint(spec))
	must(t, p.sim.Insert(spec.Name, events...))
	return connector.Point{ID: series.NewTagID(p.archive.GUID, spec.ID), Type: series.Type(spec.PointType)}
}

func sortedNames(tags []series.Tag) (names []string) {
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	slices.Sort(names)
	return names
}
