package cds

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cds"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// site is a destination on a simulator, between which a test can put a fault.
type site struct {
	connectortest.Checks
	d        *Destination
	sim      *sim.Server
	settings api.CDS
	fault    atomic.Pointer[fault]
}

// A fault reports whether it has answered the request.
type fault func(http.ResponseWriter, *http.Request) bool

func newSite(t testing.TB, quirks ...string) *site {
	t.Helper()
	s := &site{Checks: connectortest.Checks{TB: t}}
	var err error
	s.sim, err = sim.New(sim.Config{ClientID: "tagsync", ClientSecret: "right", Tenant: "acme", Namespace: "plant", Quirks: quirks})
	s.Must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := s.fault.Load(); f == nil || !(*f)(w, r) {
			s.sim.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.settings = api.CDS{URL: server.URL, Tenant: "acme", Namespace: "plant", OAuth: api.CDSOAuth{ClientID: "tagsync", ClientSecret: new("right")}}
	s.reopen()
	return s
}

func (s *site) reopen() {
	var err error
	s.d, err = New(s.settings, transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 4}))
	s.Must(err)
}

func (s *site) intercept(f fault) { s.fault.Store(&f) }

// answer replies in the simulator's place, that many times, to requests whose method and address hold part.
func (s *site) answer(times int64, part string, status int, body string) {
	var seen atomic.Int64
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.Method+" "+strings.TrimPrefix(r.RequestURI, "/api/v1/Tenants/acme/Namespaces/plant"), part) || seen.Add(1) > times {
			return false
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	})
}

const always = 1000

// fails wants an error that holds part.
func (s *site) fails(err error, part string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		s.Fatalf("error %v, want one with %q", err, part)
	}
}

// send makes a call as another client would.
func (s *site) send(method, path, body string) (reply string) {
	s.Helper()
	r := s.d.request(method, path)
	r.Body = []byte(body)
	s.Must(s.d.do(s.Context(), r, func(r transport.Reply) error {
		reply = string(r.Body)
		return nil
	}, http.StatusOK, http.StatusCreated, http.StatusNoContent))
	return reply
}

// requests counts those that do makes, once the login is done.
func (s *site) requests(do func()) int {
	s.Must(s.d.Connect(s.Context()))
	before := s.sim.Stats().Requests
	do()
	return int(s.sim.Stats().Requests - before)
}

// agentStream makes a stream as AVEVA's agent does. edit changes the text of its type.
func (s *site) agentStream(id, typeID string, valueCode int, edit ...string) {
	s.Helper()
	definition := fmt.Sprintf(`{"Id":%q,"SdsTypeCode":1,"Properties":[{"Id":"Timestamp","IsKey":true,"SdsType":{"SdsTypeCode":16}}`, typeID)
	for i, name := range []string{"Value", "IsQuestionable", "IsSubstituted", "IsAnnotated", "SystemStateCode", "DigitalStateName"} {
		definition += fmt.Sprintf(`,{"Id":%q,"SdsType":{"SdsTypeCode":%d}}`, name, []int{valueCode, 3, 3, 3, 109, 18}[i])
	}
	s.send("POST", "/Types/"+typeID, strings.NewReplacer(edit...).Replace(definition)+"]}")
	s.send("POST", streamPath(id), fmt.Sprintf(`{"Id":%q,"TypeId":%q}`, id, typeID))
}

func (s *site) namedStream(id, name string) {
	s.Helper()
	s.Must(s.d.ensureType(s.Context(), api.CDSNumber))
	body, _ := json.Marshal(map[string]string{"Id": id, "TypeId": api.CDSNumber, "Name": name})
	s.send("POST", streamPath(id), string(body))
}

func object(key string, properties map[string]string) plan.Object {
	return plan.Object{Key: key, Type: api.CDSNumber, SourceID: "archive/" + key, Properties: properties}
}

func (s *site) create(keys ...string) (targets []connector.Target) {
	s.Helper()
	for _, key := range keys {
		s.Succeed(s.d.Create(s.Context(), []plan.Object{object(key, nil)}))
		targets = append(targets, connector.Target{ID: key, Type: api.CDSNumber})
	}
	return targets
}

func (s *site) existing(id string) plan.Existing {
	s.Helper()
	found, err := s.d.ByID(s.Context(), []string{id}, []string{plan.MarkProperty})
	s.Must(err)
	return found[id]
}

const second = series.Time(1e9)

// ramp is n events a second apart, whose numbers start at zero.
func ramp(target connector.Target, n int) connector.Item {
	item := connector.Item{Target: target}
	for i := range n {
		item.Events.Append(series.Value{Time: series.Time(i) * second, Number: float64(i)})
	}
	return item
}

func (s *site) read(target connector.Target) ([]connector.Page, error) {
	return s.d.Read(s.Context(), []connector.Query{{Target: target, Window: series.Range{To: 1e6 * second}, Limit: 1e6}}, new(series.Column))
}

func (s *site) holds(target connector.Target, want []series.Value) {
	s.Helper()
	pages, err := s.read(target)
	s.Must(err)
	s.Must(pages[0].Err)
	s.Equal(pages[0].Events.Values(), want)
}
