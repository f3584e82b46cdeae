package tags_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestSelection(t *testing.T) {
	f := newFixture(t, "BA:LEVEL", "SINUSOID")
	plant.Must(t, f.PI.AddPoint(pi.Point{Name: "BA:TEMP", PointSource: "R"}))
	plant.Must(t, f.PI.AddPoint(pi.Point{Name: "CDT158", PointSource: "R"}))
	query := func(name, source *string) []api.Query {
		return []api.Query{{Name: "q", NameMask: name, PointSource: source}}
	}
	for _, test := range []struct {
		name            string
		tags            []string
		queries         []api.Query
		want            []string
		warnsOn, saying string
	}{
		{name: "fixed tags ignore case, spaces and repeats", tags: []string{"sinusoid", " SINUSOID "}, want: []string{"SINUSOID"}},
		{name: "a mask ignores case", queries: query(new("ba:*"), nil), want: []string{"BA:LEVEL", "BA:TEMP"}},
		{name: "a point source alone selects", queries: query(nil, new("r")), want: []string{"BA:TEMP", "CDT158"}},
		{name: "a tag must fit all of a query", queries: query(new("BA:*"), new("R")), want: []string{"BA:TEMP"}},
		{name: "tags and queries are united", tags: []string{"BA:TEMP", "CDT158"}, queries: query(new("BA:*"), nil), want: []string{"BA:LEVEL", "BA:TEMP", "CDT158"}},
		{name: "an unknown tag is named, and holds up no other", tags: []string{"NOPE", "CDT158"}, want: []string{"CDT158"}, warnsOn: "tags", saying: "NOPE"},
		{name: "an empty query is named", queries: query(new("Z*"), nil), warnsOn: "queries.0", saying: `"q" matches no tag`},
	} {
		t.Run(test.name, func(t *testing.T) {
			pattern := plant.Pattern()
			pattern.Tags, pattern.Queries = test.tags, test.queries
			preview, err := f.runtime.TryPlan(pattern)
			plant.Must(t, err)
			plant.Equal(t, "selected", preview.Names.Missing, test.want)
			plant.Equal(t, "has warnings", preview.Warnings != nil, test.warnsOn != "")
			plant.Contains(t, warning(preview.Warnings, test.warnsOn), test.saying)
		})
	}
}

func TestPreviewLimitCutsOnlyTheNames(t *testing.T) {
	f := newFixture(t, "A", "B", "C")
	f.pattern.PreviewLimit = new(1)
	f.converges(outcome{Counts: api.Counts{Total: 3, Missing: 3}, Create: keys{"A": "pi:A"}})
	f.WantKeys("pi:A", "pi:B", "pi:C")
}

func TestBadListingOrphansNothing(t *testing.T) {
	for _, test := range []struct {
		name string
		// answer gets the true reply.
		answer func(w http.ResponseWriter, whole string)
		fails  bool
	}{
		{"an error fails the plan", func(w http.ResponseWriter, _ string) { http.Error(w, `{"Errors":["no"]}`, http.StatusNotFound) }, true},
		{"a cut reply fails the plan", func(w http.ResponseWriter, whole string) { _, _ = w.Write([]byte(whole[:len(whole)/2])) }, true},
		{"a reply without items fails the plan", func(w http.ResponseWriter, _ string) { _, _ = w.Write([]byte(`{}`)) }, true},
		{"tags that a listing skips are looked up", func(w http.ResponseWriter, _ string) { _, _ = w.Write([]byte(`{"Items":[]}`)) }, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "A", "B")
			f.apply()
			spoiled := make(chan struct{}, 100)
			f.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasSuffix(r.URL.Path, "/points") || !strings.Contains(r.URL.Path, "/dataservers/") {
					f.PI.ServeHTTP(w, r)
					return
				}
				whole := httptest.NewRecorder()
				r.Header.Del("Accept-Encoding")
				f.PI.ServeHTTP(whole, r)
				spoiled <- struct{}{}
				test.answer(w, whole.Body.String())
			})
			if test.fails {
				_, err := f.runtime.TryPlan(f.pattern)
				plant.WantError(t, err, api.EndpointFailed, "source", `query "all"`)
				f.Source.Restore()
			}
			f.plans(outcome{Counts: api.Counts{Total: 2, Found: 2}})
			plant.Equal(t, "a listing was spoiled", len(spoiled) > 0, true)
		})
	}
}

func TestPreviewOfNoParticularPattern(t *testing.T) {
	f := newFixture(t, "A", "B")
	f.apply()
	f.edit("B", func(p *pi.Point) { p.Name = "B2" })
	f.apply()
	for _, test := range []struct {
		name    string
		mapping *mapping.Spec
		want    api.Counts
	}{
		{"with the same key it has a pattern's pairs, renamed ones too", nil, api.Counts{Total: 2, Found: 2}},
		{"with another key it does not", &mapping.Spec{Key: new("copy:[tag.name]")}, api.Counts{Total: 2, Missing: 2}},
		{"a tag that it matches is found whoever feeds it", &mapping.Spec{
			Key: new("copy:[tag.name]"), AdditionalMatches: map[string][]string{"externalId": {"pi:[tag.name]"}},
		}, api.Counts{Total: 2, Found: 1, Missing: 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			pattern := plant.Pattern()
			pattern.Name, pattern.Mapping = "", test.mapping
			preview, err := f.runtime.Preview(t.Context(), api.PreviewRequest{Pattern: pattern})
			plant.Must(t, err)
			plant.Equal(t, "counts", preview.Counts, test.want)
		})
	}
}
