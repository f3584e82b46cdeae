// Package plant gives a test a simulated PI System, a simulated CDF project, and the means to replicate one to the other.
package plant

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// The logins that the simulators accept. The secrets are distinct enough to search for.
const (
	Username     = "svc"
	Password     = "marked-pi-password-7f3a"
	ClientID     = "tagsync"
	ClientSecret = "marked-cdf-secret-91c4"
	ProjectName  = "demo"
)

// Unhurried is a limit on requests a second that no test reaches.
const Unhurried = 100_000

// Plant is both simulators, each behind a loopback address. Its methods end the test when they fail.
type Plant struct {
	t                   testing.TB
	PI                  *pi.Server
	CDF                 *cdf.Server
	Source, Destination *Host
	clientSecret        string
}

// New returns a plant whose archive has the named tags. Whatever the test
// does, it fails if the source is written to or a destination tag is deleted.
func New(t testing.TB, tags ...string) *Plant {
	t.Helper()
	return NewWith(t, pi.Config{}, cdf.Config{}, tags...)
}

// NewWith is New with settings for the simulators. It fills in their logins.
func NewWith(t testing.TB, source pi.Config, destination cdf.Config, tags ...string) *Plant {
	t.Helper()
	p := &Plant{t: t, clientSecret: ClientSecret}
	source.Username, source.Password = Username, Password
	destination.ClientID, destination.ClientSecret = ClientID, ClientSecret
	var err error
	p.PI, err = pi.New(source)
	Must(t, err)
	p.CDF, err = cdf.New(destination)
	Must(t, err)
	t.Cleanup(func() { Equal(t, "writes to the source", p.PI.Stats().Writes, 0) })
	p.Source = NewHost(t, p.PI)
	p.Destination = NewHost(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/timeseries/delete") {
			t.Error("tagsync asked to delete a destination tag")
		}
		p.CDF.ServeHTTP(w, r)
	}))
	p.AddTags(tags...)
	return p
}

// AddTags adds numeric source tags.
func (p *Plant) AddTags(names ...string) {
	p.t.Helper()
	for _, name := range names {
		Must(p.t, p.PI.AddPoint(pi.Point{Name: name}))
	}
}

// Record gives a source tag the values, a minute apart, the first of them that long ago.
func (p *Plant) Record(tag string, ago time.Duration, values ...float64) {
	p.t.Helper()
	start := time.Now().Add(-ago).Truncate(time.Second)
	for i, value := range values {
		Must(p.t, p.PI.Insert(tag, pi.Event{Time: start.Add(time.Duration(i) * time.Minute), Value: value}))
	}
}

// AwaitValues waits until the destination holds exactly that many values.
func (p *Plant) AwaitValues(count int64) {
	p.t.Helper()
	Await(p.t, "the values to arrive", func() bool { return p.CDF.Stats().DatapointsStored >= count })
	Equal(p.t, "values at the destination", p.CDF.Stats().DatapointsStored, count)
}

// SourceEndpoint leads to the PI simulator.
func (p *Plant) SourceEndpoint() api.Endpoint { return piEndpoint("plant", p.Source, "PISRV01") }

func piEndpoint(name string, host *Host, archive string) api.Endpoint {
	return api.Endpoint{Name: name, PI: &api.PI{
		URL: host.URL + "/piwebapi", DataArchive: archive, Basic: &api.Basic{Username: Username, Password: new(Password)},
	}}
}

// DestinationEndpoint leads to the CDF simulator.
func (p *Plant) DestinationEndpoint() api.Endpoint {
	return api.Endpoint{Name: "cloud", CDF: &api.CDF{
		URL: p.Destination.URL, Project: ProjectName,
		OAuth: api.OAuth{TokenURL: p.Destination.URL + "/token", ClientID: ClientID, ClientSecret: new(ClientSecret)},
	}}
}

// Pattern selects every tag, and lets an apply create those that are missing.
func Pattern() api.Pattern {
	return api.Pattern{
		Name: "boilers", Source: "plant", Destination: "cloud",
		Queries:  []api.Query{{Name: "all", NameMask: new("*")}},
		Policies: api.Policies{CreateMissing: new(api.Manual)},
	}
}

// Task copies a day of Pattern's values, and polls as often as is allowed.
func Task() api.Task {
	return api.Task{Name: "feed", Pattern: "boilers", HistoryStart: "*-1d", PollInterval: new("100ms")}
}

// PollingTask is Task for a test that counts the values sent. A poll that overlaps a write from the live feed repeats it.
func PollingTask() api.Task {
	task := Task()
	task.LiveFeed = new(false)
	return task
}
