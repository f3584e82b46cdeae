package tags_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// webID asks the PI simulator, as another client would.
func (f *fixture) webID(tag, form string) string {
	f.t.Helper()
	r := httptest.NewRequest(http.MethodGet, "/piwebapi/points?"+url.Values{"path": {`\\PISRV01\` + tag}, "webIdType": {form}}.Encode(), nil)
	r.SetBasicAuth(plant.Username, plant.Password)
	w := httptest.NewRecorder()
	f.PI.ServeHTTP(w, r)
	var point struct{ WebID string }
	plant.Must(f.t, json.Unmarshal(w.Body.Bytes(), &point))
	return point.WebID
}

func (f *fixture) addBoilerHouse() {
	f.add(
		pi.Point{Name: "BA:LEVEL", Descriptor: "Drum level", PointSource: "OPC", InstrumentTag: "plc1.level"},
		pi.Point{Name: "BA:PHASE", Descriptor: "Drum phase", PointSource: "OPC", InstrumentTag: "plc2.phase", PointType: "Digital", DigitalSetName: "Phases"},
		pi.Point{Name: "BA:TEMP", Descriptor: "Steam", PointSource: "R", InstrumentTag: "plc1.temp", PointType: "Float64"},
		pi.Point{Name: "Sinusoid", Descriptor: "Drum wave", PointSource: "R"},
	)
	plant.Must(f.t, f.PI.LoadPoints(strings.NewReader(`[{"Name": "CALC", "PointType": "Int32", "PointClass": "base"}]`)))
}

func TestEachQueryFieldNarrowsOnEveryVersion(t *testing.T) {
	all := api.Query{
		NameMask: new("ba:*"), PointType: new("float*"), PointClass: new("CLASSIC"),
		PointSource: new("opc"), InstrumentTag: new("PLC1.*"), Description: new("drum*"),
	}
	for version, quirks := range map[string][]string{"current": nil, "2018": {"version-2018"}, "case-sensitive": {"case-sensitive-names"}} {
		t.Run(version, func(t *testing.T) {
			f := newFixtureWith(t, pi.Config{Quirks: quirks})
			f.addBoilerHouse()
			for _, test := range []struct {
				name  string
				query api.Query
				want  string
			}{
				{"name mask", api.Query{NameMask: all.NameMask}, "BA:LEVEL BA:PHASE BA:TEMP"},
				{"name mask with a set", api.Query{NameMask: new("?a:[!l]*")}, "BA:PHASE BA:TEMP"},
				{"point type", api.Query{PointType: all.PointType}, "BA:LEVEL BA:TEMP Sinusoid"},
				{"point class", api.Query{PointClass: new("Base")}, "CALC"},
				{"point source", api.Query{PointSource: all.PointSource}, "BA:LEVEL BA:PHASE"},
				{"instrument tag", api.Query{InstrumentTag: all.InstrumentTag}, "BA:LEVEL BA:TEMP"},
				{"description", api.Query{Description: all.Description}, "BA:LEVEL BA:PHASE Sinusoid"},
				{"a mask fits the whole text", api.Query{Description: new("drum")}, ""},
				{"all must fit", all, "BA:LEVEL"},
				{"two that exclude each other", api.Query{PointSource: new("R"), PointType: new("Digital")}, ""},
			} {
				test.query.Name = test.name
				f.pattern.Queries = []api.Query{test.query}
				preview := f.runtime.Plan(f.pattern)
				plant.Equal(t, test.name, preview.Names.Missing, strings.Fields(test.want))
				plant.Equal(t, test.name+": warned of", warning(preview.Warnings, "queries.0") != "", test.want == "")
			}
		})
	}
}

func TestWebIDs(t *testing.T) {
	f := newFixture(t, "A", "B", "C", "GONE", "OTHER")
	gone := f.webID("GONE", "IDOnly")
	plant.Must(t, f.PI.DeletePoint("GONE"))
	f.pattern.Queries, f.pattern.Tags = nil, []string{"a"}
	f.pattern.WebIDs = []string{f.webID("A", "Full"), f.webID("B", "IDOnly"), " " + f.webID("C", "PathOnly"), gone}
	plant.Contains(t, warning(f.runtime.Plan(f.pattern).Warnings, "web_ids"), "do not exist on PISRV01", "(1): "+gone)
	f.converges(outcome{Counts: api.Counts{Total: 3, Missing: 3}, Create: keys{"A": "pi:A", "B": "pi:B", "C": "pi:C"}})
}

func TestFirstToFindATagOwnsIt(t *testing.T) {
	f := newFixture(t)
	f.addBoilerHouse()
	owners := func() keys {
		owners := keys{}
		for name, pair := range f.pairs() {
			owners[name] = pair.Query
		}
		return owners
	}
	batch, random := api.Query{Name: "batch", NameMask: new("BA:*")}, api.Query{Name: "random", PointSource: new("R")}
	f.pattern.Tags, f.pattern.Exclude = []string{"ba:level", "CALC"}, []string{"calc", "*:ph?se"}
	f.pattern.Queries = []api.Query{batch, random, {Name: "late", NameMask: new("BA:TEMP")}}
	preview := f.runtime.Apply(f.pattern)
	plant.Equal(t, "counts", preview.ByQuery, map[string]int{"batch": 1, "random": 1, "late": 0})
	plant.Equal(t, "warnings", preview.Warnings, nil)
	plant.Equal(t, "owners", owners(), keys{"BA:LEVEL": "", "BA:TEMP": "batch", "Sinusoid": "random"})

	f.pattern.Queries = []api.Query{random, batch}
	f.converges(outcome{Counts: api.Counts{Total: 3, Found: 3}})
	plant.Equal(t, "owners in another order", owners(), keys{"BA:LEVEL": "", "BA:TEMP": "random", "Sinusoid": "random"})
	record, err := f.runtime.Patterns().Get(t.Context(), f.pattern.Name)
	plant.Must(t, err)
	plant.Equal(t, "stored counts", record.Status.ByQuery, map[string]int{"batch": 0, "random": 2})

	f.pattern.Exclude = append(f.pattern.Exclude, "SINUSOID")
	f.converges(outcome{Counts: api.Counts{Total: 2, Found: 2}, Orphan: keys{"Sinusoid": "pi:Sinusoid"}})
}

func TestAttributesAreReadOnlyWhereUsed(t *testing.T) {
	const total = 30
	exdesc := &mapping.Spec{Metadata: keys{"a": "[tag.exdesc]", "b": "[tag.attribute.location1]"}}
	f := newFixtureWith(t, pi.Config{Generate: total, Quirks: []string{"version-2018"}})
	var reads, requests atomic.Int64
	f.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if n := strings.Count(r.URL.Path+string(body), "/attributes"); n > 0 {
			reads.Add(int64(n))
			requests.Add(1)
		}
		f.PI.ServeHTTP(w, r)
	})
	for _, test := range []struct {
		name  string
		edit  func(*api.Pattern)
		reads int64
	}{
		{"the default mapping needs none", func(*api.Pattern) {}, 0},
		{"nor do the fields of a listing", func(p *api.Pattern) {
			p.Queries[0].PointType, p.Queries[0].PointClass, p.Queries[0].Description = new("Float*"), new("c*"), new("*")
		}, 0},
		{"a query reads those that its name mask leaves", func(p *api.Pattern) { p.Queries[0].NameMask, p.Queries[0].PointSource = new("*1?"), new("R") }, 10},
		{"a mapping reads each tag once", func(p *api.Pattern) { p.Mapping = exdesc }, total},
		{"a trial reads only its own", func(p *api.Pattern) { p.Mapping, p.TestTagCount = exdesc, new(4) }, 4},
	} {
		pattern := plant.Pattern()
		test.edit(&pattern)
		f.runtime.Plan(pattern)
		plant.Equal(t, test.name, reads.Swap(0), test.reads)
		plant.Equal(t, test.name+": in batches", requests.Swap(0) <= (test.reads+9)/10, true)
	}
}

func TestTrialTakesTheFirstTagsAndOrphansNothing(t *testing.T) {
	f := newFixture(t, "D", "C", "B", "A")
	f.pattern.Tags, f.pattern.TestTagCount = []string{"D"}, new(2)
	f.converges(outcome{Counts: api.Counts{Total: 2, Missing: 2}, Create: keys{"A": "pi:A", "D": "pi:D"}})
	f.pattern.TestTagCount = nil
	f.converges(outcome{Counts: api.Counts{Total: 4, Found: 2, Missing: 2}, Create: keys{"B": "pi:B", "C": "pi:C"}})

	plant.Must(t, f.PI.DeletePoint("C"))
	f.pattern.TestTagCount = new(1)
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}})
	f.runtime.PutTask(plant.Task())
	f.flows("B", "pi:B")
}

func TestTrialReplacesNoPair(t *testing.T) {
	f := newFixture(t, "A")
	f.apply()
	plant.Must(t, f.PI.DeletePoint("A"))
	f.AddTags("A")
	f.pattern.TestTagCount = new(1)
	plant.Contains(t, f.plans(outcome{Counts: api.Counts{Total: 1, Conflicts: 1}}).Names.Conflicts["A"], "test_tag_count")
}

func TestPageSizeChangesOnlyTheRequests(t *testing.T) {
	f := newFixtureWith(t, pi.Config{Generate: 20, Quirks: []string{"unordered-points"}})
	want := f.runtime.Plan(f.pattern)
	var last int64
	for _, size := range []int{100_000, 10, 3} {
		before := f.PI.Stats().Requests
		f.pattern.PageSize = &size
		plant.Equal(t, fmt.Sprint("the plan with pages of ", size), f.runtime.Plan(f.pattern), want)
		requests := f.PI.Stats().Requests - before
		plant.Equal(t, fmt.Sprint("more requests with pages of ", size), requests > last, true)
		last = requests
	}
}
