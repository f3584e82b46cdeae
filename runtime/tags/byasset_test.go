package tags_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// newAssetFixture selects the whole example model.
func newAssetFixture(t *testing.T, config pi.Config) (*fixture, plant.Modeller) {
	config.Generate = plant.ExampleTags + 1
	f := newFixtureWith(t, config)
	f.LoadExampleModel()
	f.pattern.Queries = []api.Query{{Name: "model", Assets: &api.AssetFilter{Path: plant.ExampleDatabase}}}
	return f, f.Model(plant.ExampleDatabase)
}

// generated returns the default keys of the generated tags with these numbers.
func generated(numbers ...int) keys {
	all := keys{}
	for _, n := range numbers {
		all[fmt.Sprintf("SIM.%07d", n)] = fmt.Sprintf("pi:SIM.%07d", n)
	}
	return all
}

func TestSelectionByAsset(t *testing.T) {
	f, model := newAssetFixture(t, pi.Config{})
	model.Add(`South\Inlet`, "attributes", `{"Name":"Mean","DataReferencePlugIn":"PI Point","ConfigString":"|Feed;TimeRangeMethod=Average"}`)
	model.Add(`South\Inlet`, "attributes", `{"Name":"Off","DataReferencePlugIn":"PI Point","ConfigString":"SIM.0000006","IsExcluded":true}`)
	for name, c := range map[string]struct {
		filter api.AssetFilter
		mask   *string
		want   []int
	}{
		"a database gives each point once, and none that is excluded": {want: []int{1, 2, 3, 4, 5}},
		"a branch includes its own root":                              {filter: api.AssetFilter{Path: `\north\`, ElementName: new("N*")}, want: []int{3, 4}},
		"a branch includes what it only refers to":                    {filter: api.AssetFilter{Path: `\South`}, want: []int{1, 2}},
		"a template includes those derived from it":                   {filter: api.AssetFilter{Template: new("machine")}, want: []int{1, 2, 5}},
		"a category can come from a template":                         {filter: api.AssetFilter{Category: new("Rotating")}, want: []int{1, 2, 5}},
		"filters all apply":                                           {filter: api.AssetFilter{Category: new("Critical"), AttributeCategory: new("Measured")}, want: []int{1}},
		"a nested attribute fits by its path":                         {filter: api.AssetFilter{AttributeName: new("Flow|*")}, want: []int{5}},
		"a reference to an attribute gives its point":                 {filter: api.AssetFilter{AttributeName: new("Mean")}, want: []int{1}},
		"the query's masks narrow it":                                 {mask: new("*[24]"), want: []int{2, 4}},
	} {
		c.filter.Path = plant.ExampleDatabase + c.filter.Path
		f.pattern.Queries[0].Assets, f.pattern.Queries[0].NameMask = &c.filter, c.mask
		plant.Equal(t, name, f.runtime.Plan(f.pattern).Changes.Create, generated(c.want...))
	}
}

func TestSelectionByAssetHoldsUnderEveryQuirk(t *testing.T) {
	for _, quirks := range []string{
		"", "af-substitutes-nothing af-omits-points", "af-omits-points", "af-substitutes-all", "af-bulk-omits-hidden af-substitutes-nothing",
		"af-bulk-omits-nested", "af-bulk-includes-root", "af-pages-capped shuffle-sets reply-echoes-webid-form unknown-params-rejected",
	} {
		t.Run(quirks, func(t *testing.T) {
			f, model := newAssetFixture(t, pi.Config{Quirks: strings.Fields(quirks), MaxItems: 30})
			model.Add("South", "attributes", `{"Name":"Secret","IsHidden":true,"DataReferencePlugIn":"PI Point","ConfigString":"SIM.0000006"}`)
			for i := range 25 {
				model.Add("South", "elements", fmt.Sprintf(`{"Name":"Spare %d"}`, i))
			}
			plan := f.plans(outcome{Counts: api.Counts{Total: 6, Missing: 6}, Create: generated(1, 2, 3, 4, 5, 6)})
			plant.Contains(t, warning(plan.Warnings, "queries.0.assets"), "(1)", `\\AF01\Plant\South\Inlet|Temperature: \\PISRV01\South.Inlet.Temperature does not exist`)
		})
	}
}

func TestSelectionFollowsTheModel(t *testing.T) {
	f, model := newAssetFixture(t, pi.Config{})
	f.apply()
	f.AddTags("South.Inlet.Temperature")
	f.converges(outcome{Counts: api.Counts{Total: 6, Found: 5, Missing: 1}, Create: keys{"South.Inlet.Temperature": "pi:South.Inlet.Temperature"}})

	// The inlet still names the first of the pump's two tags.
	model.Delete(`North\P-1`)
	f.converges(outcome{Counts: api.Counts{Total: 5, Found: 5}, Orphan: generated(5)})

	model.Edit(`North|Levels`, `{"ConfigString":"\\\\OTHER\\SIM.0000003"}`)
	plan := f.plans(outcome{Counts: api.Counts{Total: 3, Found: 3}, Orphan: generated(3, 4)})
	plant.Contains(t, warning(plan.Warnings, "queries.0.assets"), `\\OTHER\SIM.0000003 is on another archive`)

	model.Edit("ElementTemplates[Pump]|Flow Tag", `{"DataReferencePlugIn":"Formula"}`)
	plan = f.plans(outcome{Counts: api.Counts{Total: 2, Found: 2}})
	plant.Contains(t, warning(plan.Warnings, "queries.0.assets"), "no pair is orphaned", `P-2|Flow`)
}

func TestAPartialReadOfAssetsOrphansNothing(t *testing.T) {
	const none = `{"Items":[]}`
	for name, c := range map[string]struct {
		route, reply string
		status       int
		// times is how many replies are spoiled, or zero for all.
		times int32
		fails bool
	}{
		"a failure":                       {route: "/elementattributes", status: http.StatusForbidden, fails: true},
		"a failure after 200":             {route: "/elementattributes", reply: `{"Items":[],"WebException":{"StatusCode":500,"Errors":["lost"]}}`, fails: true},
		"a cut body":                      {route: "/elementattributes", reply: `{"Items":[{"WebId":`, fails: true},
		"a reply without items":           {route: "/elements", reply: `{}`, fails: true},
		"templates that are missing":      {route: "/elementtemplates", reply: none, fails: true},
		"attributes without elements":     {route: "/elements", reply: none, fails: true},
		"elements that are missing once":  {route: "/elements", reply: none, times: 1},
		"attributes that are never shown": {route: "/elementattributes", reply: none},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := newAssetFixture(t, pi.Config{})
			f.apply()
			var spoiled atomic.Int32
			f.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
				if !strings.HasSuffix(r.URL.Path, c.route) || (spoiled.Add(1) > c.times && c.times > 0) {
					f.PI.ServeHTTP(w, r)
					return
				}
				w.WriteHeader(max(c.status, http.StatusOK))
				_, _ = io.WriteString(w, c.reply)
			})
			if !c.fails {
				f.plans(outcome{Counts: api.Counts{Total: 5, Found: 5}})
				return
			}
			_, err := f.runtime.TryPlan(f.pattern)
			plant.WantError(t, err, api.EndpointFailed, "source", plant.ExampleDatabase)
		})
	}
}

func TestAListThatShiftsIsReadAgain(t *testing.T) {
	f, model := newAssetFixture(t, pi.Config{Quirks: []string{"af-pages-capped"}})
	for i := range 999 {
		model.Add("South", "attributes", fmt.Sprintf(`{"Name":"A%03d"}`, i))
	}
	model.Add("South", "attributes", `{"Name":"AZ"}`)
	model.Add("South", "attributes", `{"Name":"AZZ","DataReferencePlugIn":"PI Point","ConfigString":"SIM.0000006"}`)
	var shifted atomic.Bool
	f.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		f.PI.ServeHTTP(reply, r)
		if strings.HasSuffix(r.URL.Path, "/elementattributes") && !shifted.Swap(true) {
			model.Delete("South|A000")
			model.Delete("South|A001")
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	f.plans(outcome{Counts: api.Counts{Total: 6, Missing: 6}, Create: generated(1, 2, 3, 4, 5, 6)})
}

func TestAssetTokens(t *testing.T) {
	f, model := newAssetFixture(t, pi.Config{})
	f.pattern.Tags = []string{"SIM.0000002", "SIM.0000006"}
	f.key("[element.parent]/[element.name]/[attribute.name][attribute.index]")
	want := keys{"SIM.0000001": "North/P-1/Flow", "SIM.0000002": "North/P-2/Flow", "SIM.0000003": "/North/Levels1", "SIM.0000004": "/North/Levels2", "SIM.0000005": "North/P-1/Backup"}
	plan := f.plans(outcome{Counts: api.Counts{Total: 6, Missing: 5, Conflicts: 1}, Create: want})
	plant.Contains(t, plan.Names.Conflicts["SIM.0000006"], "no query finds it by asset")

	f.key("[attribute.path] [element.template] [attribute.uom]")
	plant.Equal(t, "a key", f.runtime.Plan(f.pattern).Changes.Create["SIM.0000001"], `\\AF01\Plant\North\P-1|Flow Pump cubic meter per second`)
	model.Edit("South", `{"Name":"east"}`)
	f.key("[element.path]|[attribute.name][attribute.index]")
	plant.Equal(t, "the key by the path that now sorts first", f.runtime.Plan(f.pattern).Changes.Create["SIM.0000001"], `\\AF01\Plant\east\Inlet|Feed`)

	f.pattern.Queries = nil
	_, err := f.runtime.TryPlan(f.pattern)
	plant.WantError(t, err, api.Invalid, "mapping", "add a query with assets")
}

func TestMistakesInAnAssetFilterAreNamed(t *testing.T) {
	f, _ := newAssetFixture(t, pi.Config{})
	for says, filter := range map[string]api.AssetFilter{
		"[AF01]":                    {Path: `\\AF02\Plant`},
		"It has: [Plant]":           {Path: `\\AF01\Plants`},
		"West does not exist":       {Path: `\\AF01\Plant\West`},
		"[Machine, Pump, Trip]":     {Path: plant.ExampleDatabase, Template: new("Pumps")},
		"in HCL each is doubled":    {Path: `\AF01\Plant`},
		"add the database":          {Path: `\\AF01`},
		"no wildcard, attribute or": {Path: `\\AF01\Plant\North|Levels`},
	} {
		f.pattern.Queries[0].Assets = &filter
		_, err := f.runtime.TryPlan(f.pattern)
		plant.Contains(t, fmt.Sprint(err), says)
	}
}

func TestExploringAssets(t *testing.T) {
	f, _ := newAssetFixture(t, pi.Config{})
	explore := func(search api.AssetSearch) (found api.Assets, names []string) {
		search.Source = "plant"
		found, err := f.runtime.Assets(t.Context(), api.AssetRequest{Search: search})
		plant.Must(t, err)
		for _, e := range found.Elements {
			names = append(names, e.Name)
		}
		return found, names
	}
	found, _ := explore(api.AssetSearch{AssetFilter: api.AssetFilter{Path: `\\AF01`}})
	plant.Equal(t, "databases", found.Databases, []string{"Plant"})
	found, names := explore(api.AssetSearch{AssetFilter: api.AssetFilter{Path: plant.ExampleDatabase}, Depth: new(1), RowLimit: api.RowLimit{Limit: new(1)}})
	plant.Equal(t, "a cut level", []any{names, found.Total, found.Truncated}, []any{[]string{"North"}, 2, true})
	found, names = explore(api.AssetSearch{AssetFilter: api.AssetFilter{Path: plant.ExampleDatabase, AttributeName: new("[LT]*")}})
	plant.Equal(t, "elements with such attributes", names, []string{"North", "P-1", "P-2", "Inlet"})
	plant.Equal(t, "tags", found.Tags, []string{"SIM.0000003", "SIM.0000004"})
	plant.Equal(t, "a static value", found.Elements[1].Attributes[0].Value, "55.5")
	plant.Equal(t, "unresolved", slices.Collect(maps.Keys(found.Unresolved)), []string{`\\AF01\Plant\South\Inlet|Temperature`})
}

func TestTheVendorsModelSelectsItsOnePoint(t *testing.T) {
	path := testenv.Shared(t, "data", "af-database.xml")
	f := newFixture(t, "SINUSOID", "OTHER")
	f.LoadModel(path)
	f.pattern.Queries = []api.Query{{Name: "boilers", Assets: &api.AssetFilter{Path: `\\AF01\NuGreen`, Template: new("Unit")}}}
	f.converges(outcome{Counts: api.Counts{Total: 1, Missing: 1}, Create: keys{"SINUSOID": "pi:SINUSOID"}})
}
