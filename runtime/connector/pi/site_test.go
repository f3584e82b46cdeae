package pi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

type siteConfig struct {
	quirks   []string
	maxItems int
	buffered bool
	wrap     func(http.Handler) http.Handler
}

// site is a simulated server and a destination that writes to it.
type site struct {
	*Destination
	sim      *sim.Server
	quirks   []string
	settings api.PI
	sources  int32
	written  register

	mu sync.Mutex
	// meddle, if set, answers in the server's place.
	meddle func(w http.ResponseWriter, r *http.Request, body string)
}

// register is a connector.Register in memory.
type register struct{ sync.Map }

func (r *register) NoteWritten(_ context.Context, events []series.Stamp) error {
	for _, e := range events {
		r.Store(e, true)
	}
	return nil
}

func (r *register) Written(_ context.Context, events []series.Stamp) (map[series.Stamp]bool, error) {
	written := map[series.Stamp]bool{}
	for _, e := range events {
		_, written[e] = r.Load(e)
	}
	return written, nil
}

func newSite(t *testing.T, config siteConfig) *site {
	t.Helper()
	server, err := sim.New(sim.Config{Quirks: config.quirks, MaxItems: config.maxItems, RateLimit: 1_000_000})
	must(t, err)
	s := &site{sim: server, quirks: config.quirks}
	var h http.Handler = s
	if config.wrap != nil {
		h = config.wrap(h)
	}
	s.settings = serve(t, h)
	s.settings.BufferedWrites = &config.buffered
	s.restart(t)
	return s
}

// restart replaces the destination by one that remembers only what is in its register.
func (s *site) restart(t *testing.T) {
	t.Helper()
	s.Destination = NewDestination(open(t, s.settings), s.settings, &s.written)
	s.bufferWait = 50 * time.Millisecond
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	meddle := s.meddle
	s.mu.Unlock()
	if meddle == nil {
		s.sim.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	meddle(w, r, string(body))
}

func (s *site) intercept(meddle func(w http.ResponseWriter, r *http.Request, body string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meddle = meddle
}

// onWrites hands the writes of values to answer, and all else to the server.
func (s *site) onWrites(answer func(w http.ResponseWriter, r *http.Request, body string)) {
	s.intercept(func(w http.ResponseWriter, r *http.Request, body string) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "streamsets") {
			answer(w, r, body)
		} else {
			s.sim.ServeHTTP(w, r)
		}
	})
}

// apply has the server carry out a request, and drops its reply.
func (s *site) apply(r *http.Request) { s.sim.ServeHTTP(httptest.NewRecorder(), r) }

func (s *site) requestsOf(do func()) int64 {
	before := s.sim.Stats().Requests
	do()
	return s.sim.Stats().Requests - before
}

var modes = []series.DigitalState{{Code: 0, Name: "Manual"}, {Code: 1, Name: "Auto"}, {Code: 2, Name: "Cascade"}}

// object maps a source tag, with the default mapping unless properties are given.
func (s *site) object(t *testing.T, tag series.Tag, properties map[string]string) plan.Object {
	t.Helper()
	s.sources++
	tag.ID = series.NewTagID("3d792d9c-d1bd-11e5-80c2-000c2908d5b2", s.sources)
	if tag.Span == 0 {
		tag.Span = 100
	}
	mapper, faults := mapping.Compile(mapping.Spec{Properties: properties}, &api.PIRules)
	equal(t, faults, nil)
	d := mapper.Map(&tag)
	return plan.Object{
		Kind: plan.Tag, SourceID: string(tag.ID), Name: tag.Name, SourceType: string(tag.Type),
		Key: d.Key, Type: d.Types[0], Properties: d.Properties, States: tag.States,
	}
}

// create makes a point through the destination.
func (s *site) create(t *testing.T, o plan.Object) connector.Target {
	t.Helper()
	outcomes, err := s.Create(t.Context(), []plan.Object{o})
	must(t, err)
	must(t, outcomes[0].Err)
	return connector.Target{ID: outcomes[0].ID, Type: o.Type, SourceType: series.Type(o.SourceType)}
}

func (s *site) existing(t *testing.T, name string, properties ...string) *plan.Existing {
	t.Helper()
	found, err := s.Match(t.Context(), "name", []string{name}, properties)
	must(t, err)
	if len(found[name]) == 0 {
		return nil
	}
	return &found[name][0]
}

// adopt adds a point as the site's administrator would.
func (s *site) adopt(t *testing.T, spec sim.Point, events ...sim.Event) connector.Target {
	t.Helper()
	if spec.PointType == "" {
		spec.PointType = "Float64"
	}
	must(t, s.sim.AddPoint(spec))
	must(t, s.sim.Insert(spec.Name, events...))
	return connector.Target{ID: s.existing(t, spec.Name).ID, Type: spec.PointType, SourceType: series.Type(spec.PointType)}
}

func (s *site) spec(t *testing.T, name string) (spec sim.Point) {
	t.Helper()
	must(t, s.sim.EditPoint(name, func(p *sim.Point) { spec = *p }))
	return spec
}

// write fits and writes once. It returns the reasons for the losses, and either error.
func (s *site) write(t *testing.T, target connector.Target, events ...series.Value) (reasons []string, err error) {
	t.Helper()
	fitted := s.Fit(target, series.ColumnOf(events...), func(l connector.Loss) { reasons = append(reasons, l.Reason) })
	outcomes, err := s.Write(t.Context(), []connector.Item{{Target: target, Events: fitted}})
	if err != nil {
		return reasons, err
	}
	return reasons, outcomes[0].Err
}

// deliverAll writes as the engine does, again after ErrRefit, and returns the reasons for the losses.
func (s *site) deliverAll(t *testing.T, target connector.Target, events ...series.Value) []string {
	t.Helper()
	reasons, err := s.write(t, target, events...)
	if errors.Is(err, connector.ErrRefit) {
		reasons, err = s.write(t, target, events...)
	}
	must(t, err)
	return reasons
}

// holds checks the values of all of a point's events, by the server's own account.
func (s *site) holds(t *testing.T, name string, want ...any) {
	t.Helper()
	var got []any
	for _, e := range s.sim.Events(name) {
		got = append(got, e.Value)
	}
	equal(t, got, want)
}

func reading(second int, n float64) series.Value { return series.Value{Time: at(second), Number: n} }

func outage(second int, name string) series.Value {
	return series.Value{Time: at(second), Kind: series.SystemState, Text: name, Quality: series.Bad}
}
