package pi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// searching takes an empty point source or instrument tag for any.
func searching(t tester, name, source, instrument string) connector.Search {
	t.Helper()
	parse := func(text string) *series.Mask {
		if text == "" {
			return nil
		}
		mask, err := series.ParseMask(text)
		must(t, err)
		return &mask
	}
	return connector.Search{Name: *parse(name), PointSource: parse(source), InstrumentTag: parse(instrument)}
}

// addMixed adds points of three classes. Only the classic ones have an instrument tag.
func (p *plant) addMixed(t *testing.T) {
	t.Helper()
	for _, spec := range []sim.Point{
		{Name: "Flow1", PointSource: "R", InstrumentTag: "FT-1"},
		{Name: "Flow2", PointSource: "RX", InstrumentTag: "FT-10"},
		{Name: "Level", PointSource: "r", InstrumentTag: `ns=2;s="A\B" [1]`, Descriptor: "Flow1"},
		{Name: "Bare", PointSource: "OPC UA"},
	} {
		p.add(t, spec)
	}
	must(t, p.sim.LoadPoints(strings.NewReader(`{"Items":[
		{"Id":1,"Name":"Base","PointClass":"base","PointType":"Float32"},{"Id":2,"Name":"Total","PointClass":"Totalizer","PointType":"Float32"}]}`)))
}

func searchesExactly(t *testing.T, p *plant) {
	p.addMixed(t)
	for _, test := range []struct{ rule, name, source, instrument, want string }{
		{"a point source matches whole, in any case", "*", "R", "", "Flow1 Level"},
		{"a wildcard in a point source", "*", "r*", "", "Flow1 Flow2 Level"},
		{"a question mark is one character", "*", "R?", "", "Flow2"},
		{"a space in a point source", "*", "opc ua", "", "Bare"},
		{"the name is not sought in descriptions", "fLOW*", "R", "", "Flow1"},
		{"an instrument tag matches whole, in any case", "*", "", "ft-1", "Flow1"},
		{"a set in an instrument tag", "*", "", "FT-1[0-9]", "Flow2"},
		{"quotes and escapes are text", "*", "", `ns=2;s="A\\B" \[1]`, "Level"},
		{"query syntax is text", "*", `R" OR tag:="*`, "", ""},
		{"a star includes points that lack an instrument tag", "*", "Lab", "*", "Base Total"},
		{"so do two stars", "B*", "", "**", "Bare Base"},
		{"any other mask excludes them", "*", "", "?*", "Flow1 Flow2 Level"},
		{"all masks must fit", "Flow?", "R*", "*0", "Flow2"},
	} {
		tags, err := p.Search(t.Context(), p.archive, searching(t, test.name, test.source, test.instrument))
		if got := strings.Join(sortedNames(tags), " "); err != nil || got != test.want {
			t.Errorf("%s: found %q, %v, want %q", test.rule, got, err, test.want)
		}
	}
}

func TestSearchByAttributes(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, searchesExactly)
	for _, quirk := range []string{"unknown-params-rejected", "case-sensitive-names"} {
		t.Run("version-2018 and "+quirk, func(t *testing.T) {
			searchesExactly(t, newPlant(t, sim.Config{Quirks: []string{"version-2018", quirk}}, direct))
		})
	}
}

func TestSearchReadsAttributesOnlyWhereItMust(t *testing.T) {
	t.Parallel()
	old := []string{"version-2018"}
	for _, test := range []struct {
		rule                     string
		quirks                   []string
		name, source, instrument string
		reads                    int64
	}{
		{"a name takes none", old, "Flow*", "", "", 0},
		{"nor do masks that fit anything", old, "*", "*", "*", 0},
		{"a current server settles plain masks", nil, "*", "R*", "FT-*", 0},
		{"and narrows the others", nil, "*", "R?", "", 3},
		{"an old one takes a read for each name that fits", old, "Flow*", "R", "FT-1", 2},
		{"but none for a base point's instrument tag", old, "Ba*", "", "FT-1", 1},
	} {
		t.Run(test.rule, func(t *testing.T) {
			var outer atomic.Int64
			p := newPlant(t, sim.Config{Quirks: test.quirks}, func(h http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					outer.Add(1)
					h.ServeHTTP(w, r)
				})
			})
			p.addMixed(t)
			_, err := p.Search(t.Context(), p.archive, searching(t, test.name, test.source, test.instrument))
			must(t, err)
			equal(t, p.sim.Stats().Requests-outer.Load(), test.reads)
		})
	}
}

func TestAnOutageDoesNotWidenASearch(t *testing.T) {
	t.Parallel()
	p, _ := faulty(t, on("/search", always(http.StatusServiceUnavailable, "")))
	_, err := p.Search(t.Context(), p.archive, searching(t, "*", "Lab", ""))
	equal(t, transport.StatusOf(err), http.StatusServiceUnavailable)
}

func TestPageSizeNeverChangesTheResult(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config sim.Config
		sizes  []int
	}{
		"under a low cap":            {sim.Config{Generate: 21, MaxItems: 7}, []int{1, 3, 7, 8, 1 << 30}},
		"under a cap of one":         {sim.Config{Generate: 3, MaxItems: 1}, []int{1, 2}},
		"above the search's ceiling": {sim.Config{Generate: 1001}, []int{1000, 1001, 5000}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlant(t, test.config, direct)
			want := p.find(t, "*")
			equal(t, len(want), test.config.Generate)
			for _, search := range []connector.Search{searching(t, "sim.*", "", ""), searching(t, "*", "SIM", "")} {
				for _, search.PageSize = range test.sizes {
					got, err := p.Search(t.Context(), p.archive, search)
					if err != nil || !slices.Equal(sortedNames(got), sortedNames(want)) {
						t.Errorf("pages of %d found %d of %d tags: %v", search.PageSize, len(got), len(want), err)
					}
				}
			}
		})
	}
}

func TestAPointThatShiftsThePagesRepeatsNoTag(t *testing.T) {
	t.Parallel()
	var p *plant
	p = newPlant(t, sim.Config{Generate: 3}, func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if h.ServeHTTP(w, r); r.URL.Query().Get("startIndex") == "0" {
				must(t, p.sim.AddPoint(sim.Point{Name: "A"}))
			}
		})
	})
	search := searching(t, "*", "", "")
	search.PageSize = 1
	tags, err := p.Search(t.Context(), p.archive, search)
	must(t, err)
	equal(t, sortedNames(tags), []string{"SIM.0000001", "SIM.0000002", "SIM.0000003"})
}

func TestListedTagsShareTheirCommonTexts(t *testing.T) {
	t.Parallel()
	tags := newPlant(t, sim.Config{Generate: 2000}, direct).find(t, "*")
	copies := map[*byte]bool{}
	for _, tag := range tags {
		for _, text := range []string{tag.Server, tag.Class, string(tag.Type), tag.Unit} {
			copies[unsafe.StringData(text)] = true
		}
	}
	// A garbage collection can start a new copy of each.
	if len(copies) > len(tags)/2 {
		t.Errorf("%d tags hold %d copies of their common texts", len(tags), len(copies))
	}
}

func TestByWebID(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		encode := func(path string) string { return webEncoding.EncodeToString([]byte(path)) }
		parts := func(name string) string { return pointKey(pointWebID(p.add(t, sim.Point{Name: name}).ID)) }
		flow, renamed, remade := parts("Vazão"), parts("Old"), parts("Remade")
		must(t, p.sim.EditPoint("Old", func(spec *sim.Point) { spec.Name = "New" }))
		must(t, p.sim.DeletePoint("Remade"))
		parts("Old")
		parts("Remade")
		path, foreign := encode(`PISRV01\VAZÃO`), strings.Repeat("A", guidLength)+flow[guidLength:]
		tests := []struct{ rule, webID, want string }{
			{"full", "F1DP" + flow + path, "Vazão"},
			{"id only", "I1DP" + flow, "Vazão"},
			{"path only", "P1DP" + path, "Vazão"},
			{"version 1.0", "P0" + flow + path, "Vazão"},
			{"a full id follows a rename", "F1DP" + renamed + encode(`PISRV01\OLD`), "New"},
			{"a full id falls back on its path", "F1DP" + remade + encode(`PISRV01\REMADE`), "Remade"},
			{"an id alone does not", "I1DP" + remade, ""},
			{"an unknown path", "P1DP" + encode(`PISRV01\`+strings.Repeat("X", 9000)), ""},
			{"another archive's id", "F1DP" + foreign + path, ""},
			{"another archive's path", "P1DP" + encode(`PISRV02\VAZÃO`), ""},
			{"an AF attribute", "P1AbE" + encode(`AF01\DB\PUMP|FLOW`), ""},
			{"a path that is syntax", "P1DP" + encode(`PISRV01\VAZ*`), ""},
			{"cut short", "F1DP" + flow[:25], ""},
			{"text after its end", "I1DP" + flow + "/../x", ""},
			{"line breaks", "I1DP" + flow[:guidLength] + "AA\n\n\n\n", ""},
			{"empty", "", ""},
		}
		var webIDs []string
		for _, test := range tests {
			webIDs = append(webIDs, test.webID)
		}
		found, err := p.ByWebID(t.Context(), p.archive, webIDs)
		must(t, err)
		for _, test := range tests {
			if tag, ok := found[test.webID]; tag.Name != test.want || ok != (test.want != "") {
				t.Errorf("%s: found %q, want %q", test.rule, tag.Name, test.want)
			}
		}
	})
}

// BenchmarkListing serves pages that were made beforehand, so that it measures the client.
func BenchmarkListing(b *testing.B) {
	const points = 1_000_000
	pages := map[string][]byte{}
	for start := 0; start < points; start += pointsPerPage {
		page := []byte(`{"Items":[`)
		for id := start + 1; id <= start+pointsPerPage; id++ {
			page = fmt.Appendf(page, `{"Id":%d,"Name":"SIM.%07[1]d","Descriptor":"Feed water flow","PointClass":"classic","PointType":"Float32",`+
				`"DigitalSetName":"","EngineeringUnits":"m3/h","Span":100.0,"Zero":0.0,"Step":false},`, id)
		}
		pages[fmt.Sprint(start)] = append(page[:len(page)-1], "]}"...)
	}
	settings := serve(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Query().Get("startIndex")]
		if !ok {
			page = []byte(`{"Items":[]}`)
		}
		_, _ = w.Write(page)
	}))
	s, err := New(settings, transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 8}))
	must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		tags, err := s.Search(b.Context(), series.Archive{GUID: "3d792d9c-d1bd-11e5-80c2-000c2908d5b2"}, searching(b, "*", "", ""))
		must(b, err)
		equal(b, len(tags), points)
	}
}
