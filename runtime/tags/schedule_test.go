package tags_test

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// addClock adds a pattern whose runs show that time has passed. It sorts first, and shares no destination.
func (f *fixture) addClock() {
	elsewhere := f.DestinationEndpoint()
	elsewhere.Name, elsewhere.CDF.Project = "elsewhere", "elsewhere"
	f.runtime.PutEndpoint(elsewhere)
	f.runtime.Apply(api.Pattern{Name: "a clock", Source: "plant", Destination: elsewhere.Name, Tags: []string{}, Policies: api.Policies{Schedule: new("1s")}})
}

func TestRunsThatFellDueWhileDownAreMadeOnce(t *testing.T) {
	f := newFixture(t)
	f.pattern.CreateMissing, f.pattern.Schedule = new(api.Auto), new("1h")
	f.apply()
	f.addClock()
	f.AddTags("A")
	f.whileDown(func(s *store.Store) {
		patterns := store.Resources[api.Pattern, map[string]any]{Store: s}
		r, err := patterns.Get(t.Context(), f.pattern.Name)
		plant.Must(t, err)
		r.State["last_run_at"] = time.Now().Add(-5 * time.Hour)
		plant.Must(t, patterns.SaveState(t.Context(), r))
	})
	plant.AwaitStatus(t, f.runtime.Client, "the run", func(s api.Status) bool { return s.Patterns[1].Counts.Found == 1 })

	f.AddTags("B")
	f.whileDown(func(*store.Store) {})
	f.scheduledRun()
	f.WantKeys("pi:A")
}

func TestRunsNeverOverlap(t *testing.T) {
	f := newFixture(t)
	f.pattern.CreateMissing, f.pattern.Schedule = new(api.Auto), new("1s")
	f.apply()
	f.addClock()
	var creates atomic.Int32
	held, release := context.WithCancel(t.Context())
	defer release()
	f.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if isCreate(r) {
			creates.Add(1)
			<-held.Done()
		}
		f.CDF.ServeHTTP(w, r)
	})
	f.AddTags("A")
	plant.Await(t, "a run to begin", func() bool { return creates.Load() > 0 })
	reviewed, synced := f.runtime.Plan(f.pattern), make(chan error, 1)
	go func() {
		_, err := f.runtime.Sync(t.Context(), api.SyncRequest{Pattern: f.pattern.Name, Digest: reviewed.Changes.Digest})
		synced <- err
	}()
	f.scheduledRun()
	plant.Equal(t, "runs under way", creates.Load(), 1)
	release()
	plant.Must(t, <-synced)
	f.plans(outcome{Counts: api.Counts{Total: 1, Found: 1}})
	plant.Equal(t, "creates on record", len(f.audit(api.AuditFilter{Action: "create"})), 1)
}

func TestScheduleHasLimitsThatAnApplyLacks(t *testing.T) {
	names := func(prefix string, n int) (all []string) {
		for i := range n {
			all = append(all, prefix+strconv.Itoa(i))
		}
		return all
	}
	old := names("OLD", 101)
	f := newFixture(t, old...)
	f.pattern.CreateMissing, f.pattern.Schedule = new(api.Auto), new("1s")
	f.apply()
	f.whileDown(func(*store.Store) {
		f.AddTags(names("NEW", 1001)...)
		for _, name := range old {
			plant.Must(t, f.PI.DeletePoint(name))
		}
	})
	status := plant.AwaitStatus(t, f.runtime.Client, "the refusal", func(s api.Status) bool { return s.Patterns[0].Error != "" })
	plant.Contains(t, status.Patterns[0].Error, "1001, more than the limit of 1000", "101, more than the limit of 100")
	changes := f.runtime.Plan(f.pattern).Changes
	plant.Equal(t, "left to create and orphan", []int{changes.CreateCount, changes.OrphanCount}, []int{1001, 101})
}
