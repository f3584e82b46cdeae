package state_test

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

func TestMain(m *testing.M) { os.Exit(postgres.Run(m)) }

var quiet = slog.New(slog.DiscardHandler)

// testKey is in the configuration, so that a home can be lost without it.
const testKey = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// site copies a plant's tags to a destination, and knows what that should hold.
type site struct {
	t *testing.T
	*plant.Runtime
	plant   *plant.Plant
	pattern api.Pattern
	// target looks at the destination.
	target func() plant.Target
	want   map[string][]float64
	last   time.Time
}

func toArchive(t *testing.T, _ home.Dir) func() plant.Target {
	archive := plant.NewArchive(t)
	return func() plant.Target { return archive }
}

// toStage opens the file afresh each time, as a restore may have replaced it.
func toStage(t *testing.T, dir home.Dir) func() plant.Target {
	return func() plant.Target {
		stage := plant.NewStage(t, dir)
		stage.DB.SetMaxIdleConns(0)
		return stage
	}
}

func newSite(t *testing.T, database string, to func(*testing.T, home.Dir) func() plant.Target) *site {
	s := &site{t: t, plant: plant.New(t), pattern: plant.Pattern(), want: map[string][]float64{}}
	s.Runtime = plant.NewRuntimeWith(t, service.Config{Database: database, Keys: service.Keys{Current: testKey}})
	s.target = to(t, s.Home)
	for _, e := range []api.Endpoint{s.plant.SourceEndpoint(), s.target().Endpoint()} {
		e.Limits = &api.Limits{RequestsPerSecond: new(float64(plant.Unhurried))}
		s.PutEndpoint(e)
		s.pattern.Destination = e.Name
	}
	s.addTag("OLD")
	// With no history and no verification, only the cursors stand between a value and its loss.
	task := plant.Task()
	task.HistoryStart, task.VerifyValuesPerSecond = "*", new(0)
	s.PutTask(task)
	s.awaitStart()
	return s
}

func (s *site) place() state.Place { return state.Place{Home: s.Home, Database: s.Config.Database} }

func (s *site) addTag(name string) {
	plant.Must(s.t, s.plant.PI.AddPoint(pi.Point{Name: name}))
	s.want[name] = nil
	s.Apply(s.pattern)
}

func (s *site) awaitStart() {
	plant.AwaitStatus(s.t, s.Client, "every tag to have started", func(status api.Status) bool {
		return status.Tasks[0].Tags == len(s.want) && status.Tasks[0].Waiting == 0
	})
}

// record gives each tag a new value. It has the time of the call, and a millisecond of its own.
func (s *site) record() {
	time.Sleep(time.Until(s.last.Add(2 * time.Millisecond)))
	s.last = time.Now()
	for name, values := range s.want {
		s.want[name] = append(values, float64(len(values)))
		plant.Must(s.t, s.plant.PI.Insert(name, pi.Event{Time: s.last, Value: float64(len(values))}))
	}
}

// awaitValues checks that the destination has each value once, and no other tag.
func (s *site) awaitValues() {
	s.t.Helper()
	target := s.target()
	for name, want := range s.want {
		var got []float64
		plant.Await(s.t, "the values of "+name, func() bool {
			got = nil
			for _, e := range target.Events(name) {
				if number, is := e.Value.(float64); is {
					got = append(got, number)
				}
			}
			return len(got) >= len(want)
		})
		plant.Equal(s.t, "the values of "+name, got, want)
	}
	plant.Equal(s.t, "tags at the destination", len(target.Keys()), len(s.want))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	plant.Contains(t, err.Error(), parts...)
}

func newHome(t *testing.T) home.Dir { return home.Dir(t.TempDir()) }
