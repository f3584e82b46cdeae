package cdf

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

var openers = map[string]func(*testing.T, http.Handler) *Destination{"classic": openOn, "space": openSpace}

// planFor matches, vets and compares one tag, as a plan does. It leaves out a change that would write nothing.
func planFor(t *testing.T, d *Destination, o plan.Object, watched ...string) ([]plan.Change, connector.Verdict) {
	t.Helper()
	found, err := d.Match(t.Context(), "externalId", []string{o.Key}, watched)
	must(t, err)
	o.Properties = maps.Clone(o.Properties)
	w := plan.Wanted{Object: o, Fits: []string{o.Type}, Candidates: found[o.Key]}
	subject := connector.Subject{Object: &w.Object}
	if len(w.Candidates) == 1 {
		subject.Existing = &w.Candidates[0]
	}
	verdicts, err := d.Vet(t.Context(), []connector.Subject{subject})
	must(t, err)
	w.Fault = verdicts[0].Fault
	watched = slices.DeleteFunc(watched, func(name string) bool { return slices.Contains(verdicts[0].Unwritable, name) })
	result := plan.Diff(plan.Input{Wanted: []plan.Wanted{w}, Watched: watched, Allowed: plan.Allowed{Create: true, Update: true, Adopt: true}})
	return slices.DeleteFunc(result.Changes, func(c plan.Change) bool { return c.Action == plan.Adopt && !c.SetMark && c.Edits == nil }), verdicts[0]
}

func carryOut(t *testing.T, d *Destination, changes []plan.Change) {
	t.Helper()
	for _, c := range changes {
		var outcomes []connector.Outcome
		var err error
		if c.Action == plan.Create {
			outcomes, err = d.Create(t.Context(), []plan.Object{c.Object})
		} else {
			outcomes, err = d.Update(t.Context(), []plan.Change{c})
		}
		must(t, err)
		must(t, outcomes[0].Err)
	}
}

// settle maps a property of the tag with that key and applies the plan, after which the next must be empty.
func settle(t *testing.T, d *Destination, key, seriesType, property, value string) (held string, verdict connector.Verdict) {
	t.Helper()
	o := plan.Object{Key: key, SourceID: "archive/1", Type: seriesType, Properties: map[string]string{}}
	if value != "" {
		o.Properties[property] = value
	}
	changes, verdict := planFor(t, d, o, property)
	carryOut(t, d, changes)
	changes, _ = planFor(t, d, o, property)
	equal(t, changes, nil)
	found, err := d.Match(t.Context(), "externalId", []string{key}, []string{property})
	must(t, err)
	return found[key][0].Properties[property], verdict
}

func TestCatalogueUnits(t *testing.T) {
	t.Parallel()
	for mode, open := range openers {
		d := open(t, spectest.CDFIfPresent(t, simulate(t, sim.Config{})))
		for _, test := range []struct{ name, key, seriesType, text, held, warning string }{
			{"an alias becomes its id", "a", api.CDFNumeric, " °C", "temperature:deg_c", ""},
			{"an id is taken as it is", "a", api.CDFNumeric, "pressure:bar", "pressure:bar", ""},
			{"an alias of two units changes nothing", "a", api.CDFNumeric, "F", "pressure:bar", "capacitance:farad or temperature:deg_f"},
			{"no text clears the unit", "a", api.CDFNumeric, "", "", ""},
			{"case counts, and the tag is made all the same", "b", api.CDFNumeric, "KPA", "", "no unit with that id or alias"},
			{"a string series has none", "c", api.CDFString, "bar", "", "only a numeric series"},
		} {
			held, verdict := settle(t, d, test.key, test.seriesType, api.CDFUnit, test.text)
			if held != test.held || verdict.Fault != "" || !strings.Contains(verdict.Warning, test.warning) || (verdict.Warning == "") != (test.warning == "") {
				t.Errorf("%s, %s: it holds %q with %+v, want %q with the warning %q", mode, test.name, held, verdict, test.held, test.warning)
			}
		}
	}
}

func TestDataSets(t *testing.T) {
	t.Parallel()
	d := openOn(t, spectest.CDFIfPresent(t, simulate(t, sim.Config{})))
	send(t, d, "/datasets", `{"items":[{"externalId":"plant"},{"externalId":"lab"}]}`)
	send(t, d, "/timeseries", `{"items":[{"externalId":"in a nameless one","dataSetId":7}]}`)
	for _, key := range []string{"new", "in a nameless one"} {
		for _, name := range []string{"", "plant", "lab", ""} {
			held, verdict := settle(t, d, key, api.CDFNumeric, api.CDFDataSet, name)
			equal(t, []any{held, verdict}, []any{name, connector.Verdict{}})
		}
	}
	var objects []plan.Object
	for i, name := range []string{"typo", "plant", strings.Repeat("x", 256)} {
		objects = append(objects, plan.Object{Key: fmt.Sprint(i), Type: api.CDFNumeric, Properties: map[string]string{api.CDFDataSet: name}})
	}
	if changes, verdict := planFor(t, d, objects[0]); len(changes) > 0 || !strings.Contains(verdict.Fault, `no data set with the external id "typo"`) {
		t.Errorf("an unknown data set gives %+v and %+v", changes, verdict)
	}
	outcomes, err := d.Create(t.Context(), objects)
	must(t, err)
	equal(t, []bool{outcomes[0].Err == nil, outcomes[1].Err == nil, outcomes[2].Err == nil}, []bool{false, true, false})
	found, err := d.ByID(t.Context(), []string{outcomes[1].ID}, []string{api.CDFDataSet})
	must(t, err)
	equal(t, found[outcomes[1].ID].Properties[api.CDFDataSet], "plant")
}

func TestDataSetsNeedNoRightUnlessMapped(t *testing.T) {
	t.Parallel()
	d := openOn(t, diverting(simulate(t, sim.Config{}), "/datasets", reply(403, "")))
	send(t, d, "/timeseries", `{"items":[{"externalId":"a","dataSetId":7}]}`)
	settle(t, d, "a", api.CDFNumeric, "name", "A")
	if _, err := d.Match(t.Context(), "externalId", []string{"a"}, []string{api.CDFDataSet}); !strings.Contains(fmt.Sprint(err), "datasetsAcl READ") {
		t.Errorf("Match = %v, want an error that names the right", err)
	}
}

func TestMatchByName(t *testing.T) {
	t.Parallel()
	for mode, open := range openers {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			cluster := simulate(t, sim.Config{Quirks: []string{"name-filter-ignores-case"}})
			d, checked := open(t, cluster), open(t, spectest.CDFIfPresent(t, cluster))
			var objects []plan.Object
			names := []string{"twin", "twin", "Twin", `"odd" *`}
			for i := range 1100 {
				names = append(names, fmt.Sprint("z", i))
			}
			for i, name := range names {
				objects = append(objects, plan.Object{Key: fmt.Sprint(i), Type: api.CDFNumeric, Properties: map[string]string{"name": name}})
			}
			_, err := d.Create(t.Context(), objects)
			must(t, err)
			for other, open := range openers {
				if other != mode {
					_, err := open(t, cluster).Create(t.Context(), objects[:1])
					must(t, err)
				}
			}
			before := cluster.Stats().Requests
			found, err := d.Match(t.Context(), "name", append(names, "TWIN"), nil)
			must(t, err)
			equal(t, []int{len(found), len(found["twin"]), len(found["Twin"]), len(found[names[3]])}, []int{len(names) - 1, 2, 1, 1})
			if requests := cluster.Stats().Requests - before; requests > 3 {
				t.Errorf("%d requests for %d names", requests, len(names))
			}
			found, err = checked.Match(t.Context(), "name", []string{"Twin"}, nil)
			must(t, err)
			equal(t, []any{len(found), found["Twin"][0].Key}, []any{1, "2"})
		})
	}
}
