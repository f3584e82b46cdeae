package assets_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	central = `\\AF01\Central`
	siteA   = central + `\Site A`
)

// fixture runs an asset sync through the runtime's API, between two simulated PI Systems.
type fixture struct {
	t *testing.T
	*plant.Plant
	archive      *plant.Archive
	runtime      *plant.Runtime
	sync         api.AssetSync
	model, there plant.Modeller
	// compared is the destination as converges last read it.
	compared map[string]dumped
}

func newFixture(t *testing.T, quirks ...string) *fixture {
	t.Parallel()
	source := plant.NewWith(t, pi.Config{Generate: plant.ExampleTags, Quirks: quirks, PlugIns: []string{"Weather"}, RateLimit: plant.Unhurried}, cdf.Config{})
	f := &fixture{t: t, Plant: source, archive: plant.NewArchive(t, quirks...), runtime: plant.NewRuntime(t), sync: plant.AssetSync()}
	f.LoadExampleModel()
	f.model, f.there = f.Model(plant.ExampleDatabase), f.archive.Model(central)
	f.sync.EventFramesFrom = new("2024-01-01T00:00:00Z")
	f.connect(f.SourceEndpoint())
	f.connect(f.archive.Endpoint())
	return f
}

func (f *fixture) connect(e api.Endpoint) {
	plant.Must(f.t, json.Unmarshal(fmt.Appendf(nil, `{"limits":{"requests_per_second":%d}}`, plant.Unhurried), &e))
	f.runtime.PutEndpoint(e)
}

// plan checks that planning writes nothing.
func (f *fixture) plan() api.Preview {
	f.t.Helper()
	before := f.archive.PI.Stats().Writes
	plan, err := f.runtime.TryPlanAssets(f.sync)
	plant.Must(f.t, err)
	plant.Equal(f.t, "writes by the plan", f.archive.PI.Stats().Writes-before, 0)
	return plan
}

// apply carries a plan out in full, and checks that nothing is then left to do.
func (f *fixture) apply() api.Preview {
	f.t.Helper()
	plan := f.plan()
	record, err := f.runtime.TryApplyAssets(f.sync, plan)
	plant.Must(f.t, err)
	if record.Warnings != nil {
		f.t.Errorf("the apply warns: %s", record.Warnings)
	}
	if next := f.plan(); next.Pending() {
		f.t.Fatalf("after the apply, the plan is %+v %+v", next.Changes, next.Assets)
	}
	return plan
}

// converges applies a plan, and compares the two databases.
func (f *fixture) converges() api.Preview {
	f.t.Helper()
	plan := f.apply()
	want, got := dump(f.t, f.PI, f.sync.SourcePath), dump(f.t, f.archive.PI, f.sync.DestinationPath)
	f.compared = maps.Clone(got)
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if got[path].fields != want[path].fields {
			f.t.Errorf("%s\n got %s\nwant %s", path, got[path].fields, want[path].fields)
		}
		delete(got, path)
	}
	plant.Equal(f.t, "what only the destination has", slices.Sorted(maps.Keys(got)), nil)
	return plan
}

func (f *fixture) copies() map[string]dumped { return dump(f.t, f.archive.PI, f.sync.DestinationPath) }

// short lists a map's paths without the source's database.
func short[V any](byPath map[string]V) (paths []string) {
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		paths = append(paths, strings.TrimPrefix(path, plant.ExampleDatabase+`\`))
	}
	return paths
}

func warnings(p api.Preview) string { return fmt.Sprint(p.Warnings) }

type dumped struct{ id, fields string }

type object = map[string]any

// walker reads a model one object at a time, and shares no code with the connector.
type walker struct {
	t      *testing.T
	server *pi.Server
	root   string
	found  map[string]dumped
}

// dump returns all that is below a root, and its database's definitions, by paths that leave the root out.
func dump(t *testing.T, server *pi.Server, root string) map[string]dumped {
	w := walker{t, server, root, map[string]dumped{}}
	steps := strings.Split(root, `\`)
	database := w.get("assetdatabases?path=" + url.QueryEscape(strings.Join(steps[:4], `\`)))
	for _, list := range strings.Fields("elementcategories attributecategories tablecategories enumerationsets tables elementtemplates eventframes") {
		w.list(list, "assetdatabases", database, list)
	}
	if len(steps) == 4 {
		w.list("", "assetdatabases", database, "elements")
	} else {
		w.list("", "elements", w.get("elements?path="+url.QueryEscape(root)), "elements")
	}
	return w.found
}

func (w walker) get(route string) (reply object) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, "http://pi/piwebapi/"+route, http.NoBody)
	plant.Must(w.t, err)
	recorder := httptest.NewRecorder()
	request.SetBasicAuth(plant.Username, plant.Password)
	if w.server.ServeHTTP(recorder, request); recorder.Code != http.StatusOK {
		w.t.Fatalf("GET %s: %s", route, recorder.Body)
	}
	plant.Must(w.t, json.Unmarshal(recorder.Body.Bytes(), &reply))
	return reply
}

var (
	listsBelow = map[string]string{
		"enumerationsets": "enumerationvalues", "elementtemplates": "attributetemplates", "attributetemplates": "attributetemplates",
		"elements": "elements attributes", "attributes": "attributes", "eventframes": "eventframes attributes",
	}
	embeddedIDs = regexp.MustCompile(`\?[\w-]+`)
)

func (w walker) list(path, kind string, parent object, list string) {
	parameters := map[string]string{"attributes": "&showHidden=true&showExcluded=true", "eventframes": "&startTime=2024-01-01"}
	reply := w.get(fmt.Sprintf("%s/%s/%s?webIdType=IDOnly%s", kind, parent["WebId"], list, parameters[list]))
	for _, item := range reply["Items"].([]any) {
		o := item.(object)
		at := strings.TrimPrefix(path+"/"+o["Name"].(string), "/")
		for _, below := range strings.Fields(listsBelow[list]) {
			if below != list || o["HasChildren"] != false {
				w.list(at, list, o, below)
			}
		}
		switch {
		case list == "tables":
			o["data"] = w.get(fmt.Sprintf("tables/%s/data", o["WebId"]))
		case list == "attributes" && o["DataReferencePlugIn"] == "":
			o["value"] = w.get(fmt.Sprintf("attributes/%s/value", o["WebId"]))["Value"]
		case list == "elements":
			o["primary"] = strings.TrimPrefix(o["Path"].(string), w.root)
		case list == "eventframes":
			for i, id := range o["RefElementWebIds"].([]any) {
				o["RefElementWebIds"].([]any)[i] = w.get(fmt.Sprintf("elements/%s", id))["Name"]
			}
		}
		id := o["Id"].(string)
		for _, own := range []string{"Id", "WebId", "Path", "Links"} {
			delete(o, own)
		}
		fields, err := json.Marshal(o)
		plant.Must(w.t, err)
		w.found[at] = dumped{id, embeddedIDs.ReplaceAllString(string(fields), "")}
	}
}
