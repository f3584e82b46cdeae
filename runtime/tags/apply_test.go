package tags_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func isCreate(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/timeseries") }

func TestNextPlanShowsWhatAFailedApplyLeft(t *testing.T) {
	const total, perRequest = 1005, 1000
	f := newFixture(t)
	for i := range total {
		f.AddTags(fmt.Sprintf("T%04d", i))
	}
	serial := f.DestinationEndpoint()
	serial.Limits = &api.Limits{Concurrency: new(1)}
	f.runtime.PutEndpoint(serial)
	var creates atomic.Int32
	f.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if isCreate(r) && creates.Add(1) > 1 {
			http.Error(w, `{"error":{"code":500,"message":"broken"}}`, http.StatusInternalServerError)
			return
		}
		f.CDF.ServeHTTP(w, r)
	})
	failed := f.runtime.Plan(f.pattern)
	_, err := f.runtime.TryApply(f.pattern, failed)
	plant.WantError(t, err, api.EndpointFailed, "destination", "broken", "plan again")
	plant.Equal(t, "series made", f.CDF.Stats().Series, perRequest)

	f.Destination.Restore()
	_, err = f.runtime.TryApply(f.pattern, failed)
	plant.WantError(t, err, api.Conflict, "", "plan again")
	rest := f.runtime.Apply(f.pattern)
	plant.Equal(t, "counts", rest.Counts, api.Counts{Total: total, Found: perRequest, Missing: total - perRequest})
	f.plans(outcome{Counts: api.Counts{Total: total, Found: total}})
}

func TestWritesOfAFailedApplyAreRecordedAsItsOwn(t *testing.T) {
	for _, test := range []struct {
		name, route string
		// reachable says that the failed apply can still look at what it wrote.
		reachable bool
		want      map[string]int
	}{
		{"creates, by the apply itself", "/timeseries", true, map[string]int{"create": 2, "update": 1}},
		{"creates, by the next plan", "/timeseries", false, map[string]int{"create": 2, "update": 1}},
		{"updates, by the apply itself", "/timeseries/update", true, map[string]int{"create": 1, "update": 1}},
		{"updates, by the next plan", "/timeseries/update", false, map[string]int{"create": 1, "update": 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "A")
			f.apply()
			f.EditSeries("pi:A", `{"name": {"set": "theirs"}}`)
			f.AddTags("B")
			planned := f.runtime.Plan(f.pattern)
			var landed atomic.Bool
			f.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, test.route) {
					f.CDF.ServeHTTP(httptest.NewRecorder(), r)
					landed.Store(true)
				} else if !landed.Load() || test.reachable {
					f.CDF.ServeHTTP(w, r)
					return
				}
				http.Error(w, `{"error":{"code":403,"message":"refused"}}`, http.StatusForbidden)
			})
			_, err := f.runtime.TryApply(f.pattern, planned)
			plant.WantError(t, err, api.EndpointFailed, "destination", "refused")

			f.Destination.Restore()
			rest := f.runtime.Plan(f.pattern).Changes
			plant.Equal(t, "the rest", [3]int{rest.CreateCount, rest.UpdateCount, rest.AdoptCount}, [3]int{2 - test.want["create"], 0, 0})
			got := map[string]int{}
			for _, entry := range f.audit(api.AuditFilter{}) {
				got[entry.Action]++
				plant.Equal(t, "trigger", entry.Trigger, "apply")
			}
			plant.Equal(t, "the audit trail", got, test.want)
		})
	}
}

func TestCreateWhoseReplyIsLostStillPairs(t *testing.T) {
	f := newFixture(t, "A")
	f.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if isCreate(r) {
			f.Destination.Restore()
			f.CDF.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		f.CDF.ServeHTTP(w, r)
	})
	f.apply()
	f.plans(outcome{Counts: api.Counts{Total: 1, Found: 1}})
}

func TestApplyLeavesAloneWhatChangedSinceThePlan(t *testing.T) {
	theirs := plant.Series{ExternalID: "pi:A", Name: "theirs"}
	for _, test := range []struct {
		name   string
		exists bool
		change func(*fixture)
		says   string
	}{
		{"somebody takes the key", false, func(f *fixture) { f.CreateSeries(theirs) }, "already exists"},
		{"the series to adopt is deleted", true, func(f *fixture) { f.DeleteSeries("pi:A") }, "no longer exists"},
		{"the series to adopt is marked by another", true, func(f *fixture) {
			f.EditSeries("pi:A", `{"metadata": {"add": {"`+mapping.MarkKey+`": "another/1"}}}`)
		}, "mark has changed"},
		{"another pattern makes the tag", false, func(f *fixture) {
			other := plant.Pattern()
			other.Name, other.Queries, other.Tags = "other", nil, []string{"A"}
			f.runtime.Apply(other)
		}, `fed by pattern "other"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "A", "GOOD")
			if test.exists {
				f.CreateSeries(theirs)
			}
			reviewed := f.runtime.Plan(f.pattern)
			test.change(f)
			before := f.Series()["pi:A"]
			record, err := f.runtime.TryApply(f.pattern, reviewed)
			plant.Must(t, err)
			plant.Contains(t, warning(record.Warnings, "destination"), " A: ", test.says)
			plant.Equal(t, "the series", f.Series()["pi:A"], before)
			plant.Equal(t, "the other tag's name", f.Series()["pi:GOOD"].Name, "GOOD")
		})
	}
}

func TestApplyNeedsThePlanOfItsVerySettings(t *testing.T) {
	for _, test := range []struct {
		name   string
		change func(*fixture, *api.Preview)
	}{
		{"no digest", func(_ *fixture, p *api.Preview) { p.Changes.Digest = "" }},
		{"an edited pattern", func(f *fixture, _ *api.Preview) { f.pattern.Tags = []string{"A"} }},
		{"an edited endpoint", func(f *fixture, _ *api.Preview) {
			e := f.DestinationEndpoint()
			e.CDF.Project = "other"
			f.runtime.PutEndpoint(e)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "A")
			reviewed := f.runtime.Plan(f.pattern)
			test.change(f, &reviewed)
			_, err := f.runtime.TryApply(f.pattern, reviewed)
			plant.WantError(t, err, api.Conflict, "", "plan again")
			plant.Equal(t, "writes", f.CDF.Stats().Writes, 0)
		})
	}
}
