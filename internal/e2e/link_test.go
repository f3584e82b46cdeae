package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// kind is one sort of destination.
type kind struct {
	name string
	open func(*link) plant.Target
	// key is what the default mapping makes of a point of PISRV01.
	key func(id int, name string) string
}

func byName(_ int, name string) string      { return name }
func byPrefix(_ int, name string) string    { return "pi:" + name }
func byServerAndID(id int, _ string) string { return fmt.Sprint("PI_PISRV01_", id) }

var (
	toPI     = kind{"PI", func(l *link) plant.Target { return plant.NewArchive(l.t) }, byName}
	toPI2018 = kind{"PI 2018 SP1", func(l *link) plant.Target { return plant.NewArchive(l.t, "version-2018") }, byName}
	toCDS    = kind{"CDS", func(l *link) plant.Target { return plant.NewNamespace(l.t) }, byServerAndID}
	toStage  = kind{"stage", func(l *link) plant.Target { return plant.NewStage(l.t, l.Home) }, byName}
	toCDF    = kind{"CDF", func(l *link) plant.Target { return plant.Project{Plant: l.source} }, byPrefix}
	toNodes  = kind{"CDF nodes", func(l *link) plant.Target { return l.source.NewSpace() }, byPrefix}
)

// link is a plant, a destination, and a runtime in the test's process that has the endpoints of both.
type link struct {
	t *testing.T
	*plant.Runtime
	source  *plant.Plant
	target  plant.Target
	pattern api.Pattern
}

func newLink(t *testing.T, to kind, tags ...string) *link {
	t.Helper()
	l := &link{t: t, Runtime: plant.NewRuntime(t), source: plant.New(t, tags...), pattern: plant.Pattern()}
	l.target = to.open(l)
	l.pattern.Destination, l.pattern.Mapping = l.target.Endpoint().Name, new(mapping.Spec)
	l.connect()
	return l
}

func (l *link) connect() {
	l.t.Helper()
	destination := l.target.Endpoint()
	destination.Limits = &api.Limits{RequestsPerSecond: new(float64(plant.Unhurried))}
	l.PutEndpoint(l.source.SourceEndpoint())
	l.PutEndpoint(destination)
}

// useFreshRuntime goes on with a runtime that knows no pair.
func (l *link) useFreshRuntime() {
	l.t.Helper()
	l.Stop()
	l.Runtime = plant.NewRuntime(l.t)
	l.connect()
}

func forEach(t *testing.T, kinds []kind, test func(*testing.T, kind)) {
	t.Parallel()
	for _, to := range kinds {
		t.Run(to.name, func(t *testing.T) {
			t.Parallel()
			test(t, to)
		})
	}
}

// wantSettled fails unless a plan finds that many tags, and has nothing to do.
func (l *link) wantSettled(tags int) {
	l.t.Helper()
	plan := l.Plan(l.pattern)
	plant.Equal(l.t, "counts of the next plan", plan.Counts, api.Counts{Total: tags, Found: tags})
	plant.Equal(l.t, "changes pending", plan.Changes.Pending(), false)
}

// wantConflict fails unless the tag is the plan's one conflict, for a reason that says all the parts.
func wantConflict(t *testing.T, plan api.Preview, tag string, parts ...string) {
	t.Helper()
	plant.Equal(t, "conflicts", slices.Collect(maps.Keys(plan.Names.Conflicts)), []string{tag})
	plant.Contains(t, plan.Names.Conflicts[tag], parts...)
}

// awaitNumbers waits until a destination tag has as many numbers as are wanted, and compares them.
func awaitNumbers(t *testing.T, target plant.Target, key string, want ...float64) {
	t.Helper()
	var got []float64
	plant.Await(t, "the values of "+key, func() bool {
		got = nil
		for _, e := range target.Events(key) {
			if number, is := e.Value.(float64); is {
				got = append(got, number)
			}
		}
		return len(got) >= len(want)
	})
	plant.Equal(t, "values of "+key, got, want)
}

// addDigital adds a digital point, whose set gets the states in their order.
func addDigital(t *testing.T, archive *pi.Server, name, set string, states ...string) {
	t.Helper()
	plant.Must(t, archive.AddPoint(pi.Point{Name: name, PointType: "Digital", DigitalSetName: set}))
	for i, state := range states {
		plant.Must(t, archive.Insert(name, pi.Event{Time: time.Now().Add(time.Duration(i-len(states)) * time.Minute), Value: state}))
	}
}
