package doctor_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	simcdf "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	simpi "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/cdf"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/cds"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/doctor"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// The keys of the scratch tags, and of one that has values.
const scratch, scratchText, used = "Pad.Number", "Pad.Text", "Boiler7:Flow"

// site is a simulated server with some tags, and an exam of it.
type site struct {
	doctor.Exam
	t       *testing.T
	host    *plant.Host
	target  plant.Target
	pi      *simpi.Server
	limiter *transport.Limiter
	// writes counts the server's, from the first exam on.
	writes func() int64
}

// kinds returns a site of each kind, with the simulator's named quirks.
var kinds = map[string]func(*testing.T, ...string) *site{
	"pi":    func(t *testing.T, quirks ...string) *site { return piSite(t, simpi.Config{Quirks: quirks}) },
	"cdf":   func(t *testing.T, quirks ...string) *site { return cdfSite(t, false, quirks) },
	"space": func(t *testing.T, quirks ...string) *site { return cdfSite(t, true, quirks) },
	"cds":   cdsSite,
}

func newSite(t *testing.T, host *plant.Host, target plant.Target) *site {
	s := &site{t: t, host: host, target: target, limiter: transport.NewLimiter(api.Load{RequestsPerSecond: plant.Unhurried, Concurrency: 4, Channels: 1})}
	s.Endpoint, s.Patience = target.Endpoint(), time.Minute
	return s
}

// noRegister suits a PI to which no Shutdown or Pt Created is copied.
type noRegister struct{}

func (noRegister) NoteWritten(context.Context, []series.Stamp) error { return nil }

func (noRegister) Written(context.Context, []series.Stamp) (map[series.Stamp]bool, error) {
	return nil, nil
}

func piSite(t *testing.T, config simpi.Config) *site {
	config.Generate, config.Every, config.ChannelInterval = 3, 50*time.Millisecond, 20*time.Millisecond
	archive := plant.NewArchiveWith(t, config)
	s := newSite(t, archive.Host, archive)
	s.pi = archive.PI
	for _, point := range []simpi.Point{{Name: used}, {Name: scratch, Compressing: true}, {Name: scratchText, PointType: "String"}} {
		plant.Must(t, s.pi.AddPoint(point))
	}
	plant.Must(t, s.pi.Insert(used, simpi.Event{Time: time.Now().Add(-time.Hour), Value: 1.5}))
	plant.Must(t, s.pi.Insert(scratch, simpi.Event{Time: time.Now().Add(-2 * time.Hour), Value: simpi.SystemState("Pt Created")}))
	plant.Must(t, s.pi.LoadAF(strings.NewReader(`<AF><AFDatabase><Name>Works</Name><AFElement><Name>Boiler7</Name>
		<AFAttribute><Name>Rating</Name><Value type="Double">5</Value></AFAttribute>
		<AFAttribute><Name>Flow</Name><DataReference>PI Point</DataReference><ConfigString>\\CENTRAL\`+used+`</ConfigString></AFAttribute>
		</AFElement><AFElement><Name>Boiler8</Name></AFElement>
		<AFEventFrame><Name>Run</Name><StartTime>2024-01-01T00:00:00Z</StartTime><AFElementRef>Boiler7</AFElementRef><AFElementRef>Boiler8</AFElementRef></AFEventFrame>
		</AFDatabase></AF>`)))
	source, err := pi.New(*s.Endpoint.PI, s.limiter)
	plant.Must(t, err)
	s.Source, s.Destination = source, pi.NewDestination(source, *s.Endpoint.PI, noRegister{})
	s.writes = func() int64 { return s.pi.Stats().Writes }
	return s
}

func cdfSite(t *testing.T, inSpace bool, quirks []string) *site {
	p := plant.NewWith(t, simpi.Config{}, simcdf.Config{Quirks: quirks, Lag: 50 * time.Millisecond})
	var target plant.Target = plant.Project{Plant: p}
	if inSpace {
		target = p.NewSpace()
	}
	s := newSite(t, p.Destination, target)
	var err error
	s.Destination, err = cdf.New(*s.Endpoint.CDF, s.limiter)
	plant.Must(t, err)
	s.seed("name", func() int64 { return p.CDF.Stats().Writes })
	return s
}

func cdsSite(t *testing.T, quirks ...string) *site {
	namespace := plant.NewNamespace(t, quirks...)
	s := newSite(t, namespace.Host, namespace)
	var err error
	s.Destination, err = cds.New(*s.Endpoint.CDS, s.limiter)
	plant.Must(t, err)
	s.seed(api.CDSName, func() int64 { return namespace.CDS.Stats().Writes })
	return s
}

// seed makes the tags with an empty mark, which is none.
func (s *site) seed(name string, writes func() int64) {
	types := s.Endpoint.Rules().Types
	outcomes, err := s.Destination.Create(s.t.Context(), []plan.Object{
		{Key: used, Type: types[series.Float64][0], Properties: map[string]string{name: used + " (raw)"}},
		{Key: scratch, Type: types[series.Float64][0]},
		{Key: scratchText, Type: types[series.String][0]},
	})
	plant.Must(s.t, err)
	events := series.ColumnOf(series.Value{Time: 1e18, Number: 1.5}, series.Value{Time: 1.1e18, Number: 2.5})
	outcomes, err = s.Destination.Write(s.t.Context(), []connector.Item{{Target: connector.Target{ID: outcomes[0].ID, Type: types[series.Float64][0]}, Events: events}})
	plant.Must(s.t, cmp.Or(err, outcomes[0].Err))
	plant.Await(s.t, "the tags to be listed", func() bool { return len(s.target.Keys()) == 3 })
	before := writes()
	s.writes = func() int64 { return writes() - before }
}

func (s *site) useScratch(key string) *site {
	s.Scratch = &doctor.Scratch{Key: key, Allow: func(context.Context) error { return nil }, Claim: func(context.Context, plan.Existing) error { return nil }}
	return s
}

// held returns the events of the tags that can be written to.
func (s *site) held() map[string][]simpi.Event {
	held := map[string][]simpi.Event{}
	for _, key := range s.target.Keys() {
		if held[key] = nil; !strings.HasPrefix(key, "SIM.") {
			held[key] = s.target.Events(key)
		}
	}
	return held
}

// examine fails the test if the report could not be published, or if an exam without a scratch tag writes.
func (s *site) examine() map[string]api.Check {
	s.t.Helper()
	report, err := s.Run(s.t.Context())
	plant.Must(s.t, err)
	encoded, err := json.Marshal(report)
	plant.Must(s.t, err)
	plant.NoSecretIn(s.t, "the report", encoded)
	private := regexp.MustCompile(`(?i)127\.0\.0\.1|\bsvc\b|central|boiler7|pad\.|SIM\.|AF01|\bworks\b|\bdemo\b|acme|plants|simulated-client`)
	if name := private.Find(encoded); name != nil {
		s.t.Errorf("the report names %s: %s", name, encoded)
	}
	if s.Scratch == nil {
		plant.Equal(s.t, "writes", s.writes(), 0)
	}
	checks := map[string]api.Check{}
	for _, check := range report.Checks {
		if checks[check.Name] = check; check.Seen == "" || (check.Outcome == api.CheckFailed) != (check.Means != "" && check.Next != "") {
			s.t.Errorf("%+v does not explain itself", check)
		}
	}
	return checks
}

func (s *site) want(checks map[string]api.Check, outcome string, names ...string) {
	s.t.Helper()
	checks = maps.Clone(checks)
	maps.DeleteFunc(checks, func(_ string, check api.Check) bool { return check.Outcome != outcome })
	if !slices.Equal(slices.Sorted(maps.Keys(checks)), slices.Sorted(slices.Values(names))) {
		s.t.Errorf("%s: %+v, want %q", outcome, checks, names)
	}
}

// A fault answers in the server's place. body is the request's.
type fault func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler)

// on applies a fault to the requests whose method, address and body match a pattern.
func on(pattern string, f fault) func(*site) {
	matches := regexp.MustCompile(pattern)
	return func(s *site) {
		s.host.Intercept(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); matches.MatchString(r.Method + " " + r.RequestURI + " " + string(body)) {
				f(w, r, body, s.host.Server)
			} else {
				s.host.Server.ServeHTTP(w, r)
			}
		})
	}
}

// talkative is an error that names what no report may.
const talkative = `{"Errors":["svc may not use CENTRAL"],"Error":"not in acme","error":{"message":"not in demo"}}`

func answer(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refuse(status int) fault { return answer(status, talkative) }

// when applies a fault where is says so.
func when(is func(*http.Request) bool, f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
		if is(r) {
			f(w, r, body, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// inRequest replaces text in the query and the body.
func inRequest(pattern, with string) fault {
	old := regexp.MustCompile(pattern)
	return func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
		r.URL.RawQuery, r.Body = old.ReplaceAllString(r.URL.RawQuery, with), io.NopCloser(bytes.NewReader(old.ReplaceAll(body, []byte(with))))
		server.ServeHTTP(w, r)
	}
}

func inReply(pattern, with string) fault {
	old := regexp.MustCompile(pattern)
	return func(w http.ResponseWriter, r *http.Request, body []byte, server http.Handler) {
		reply := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		server.ServeHTTP(reply, r)
		answer(reply.Code, old.ReplaceAllString(reply.Body.String(), with))(w, r, body, server)
	}
}
