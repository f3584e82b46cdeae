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
