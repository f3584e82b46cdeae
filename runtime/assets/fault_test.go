package assets_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// cutAfter lets the destination take so many writes. The reply to the last is lost, and nothing later
// arrives, so the runtime's store is left as a kill at that moment would leave it.
func (f *fixture) cutAfter(writes int) {
	var mu sync.Mutex
	f.archive.Host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if writes <= 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		body, _ := io.ReadAll(r.Body)
		var batch map[string]map[string]any
		if r.Method == http.MethodPut {
			writes--
		} else if json.Unmarshal(body, &batch) == nil {
			maps.DeleteFunc(batch, func(_ string, part map[string]any) bool {
				if part["Method"] != http.MethodGet {
					writes--
				}
				return writes < 0
			})
			body, _ = json.Marshal(batch)
		}
		if r.Body = io.NopCloser(bytes.NewReader(body)); writes <= 0 {
			w.WriteHeader(http.StatusForbidden)
			w = httptest.NewRecorder()
		}
		f.archive.PI.ServeHTTP(w, r)
	})
}

// isCutAfter applies a plan, and reports whether that was cut.
func (f *fixture) isCutAfter(writes int) bool {
	f.t.Helper()
	plan := f.plan()
	plant.Equal(f.t, "conflicts", plan.Names.Conflicts, map[string]string{})
	f.cutAfter(writes)
	defer f.archive.Host.Restore()
	_, err := f.runtime.TryApplyAssets(f.sync, plan)
	return err != nil
}

// stumble applies until it is through, with every attempt cut after a few writes.
func (f *fixture) stumble(writes int) (cuts int) {
	f.t.Helper()
	for ; cuts < 200; cuts++ {
		if !f.isCutAfter(writes) {
			return cuts
		}
	}
	f.t.Fatalf("no end in sight: %+v", f.plan().Changes)
	return cuts
}

func TestRunsThatAreCutPartWayConverge(t *testing.T) {
	for _, writes := range []int{1, 4} {
		t.Run(fmt.Sprint("after ", writes, " writes"), func(t *testing.T) {
			f := newFixture(t)
			f.sync.DeleteRemoved = new(api.Manual)
			if cuts := f.stumble(writes); cuts < 5 {
				t.Fatalf("only %d runs were cut", cuts)
			}
			f.converges()
			pump := f.copies()["North/P-1"].id
			reshape(f.model)
			// A move takes three writes, and starts again if it is cut.
			f.stumble(writes + 3)
			f.converges()
			plant.Equal(t, "the pump's id", f.copies()["West/P-2"].id, pump)
		})
	}
}

func TestRandomEditsConverge(t *testing.T) {
	for name, seed := range map[string]uint64{
		"an own value equals a default that changes":           59,
		"a template has a new attribute's name in passing":     66,
		"a template has a removed attribute's name in passing": 81,
		"the same, in another case":                            86,
	} {
		t.Run(name, func(t *testing.T) {
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
			f.sync.DeleteRemoved = new(api.Manual)
			// It would read otherwise under the destination's root, once its element is at the top.
			f.model.Delete(`South\Inlet|Temperature`)
			for round := 0; round < 8 && !t.Failed(); round++ {
				f.converges()
				for range 12 {
					f.editAtRandom(random)
				}
			}
		})
	}
}

// elementPaths returns the source's database, and every path to an element in it.
func (f *fixture) elementPaths() []string {
	w, paths := walker{t: f.t, server: f.PI}, []string{plant.ExampleDatabase}
	database := w.get("assetdatabases?path=" + url.QueryEscape(plant.ExampleDatabase))
	for _, element := range w.get(fmt.Sprintf("assetdatabases/%s/elements?searchFullHierarchy=true&associations=Paths&selectedFields=Items.Paths", database["WebId"]))["Items"].([]any) {
		for _, path := range element.(object)["Paths"].([]any) {
			paths = append(paths, path.(string))
		}
	}
	slices.Sort(paths)
	return paths
}

// editAtRandom draws from few names, so that they collide. What the source refuses is no edit.
func (f *fixture) editAtRandom(random *rand.Rand) {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	elements := f.elementPaths()
	element, other, name := pick(elements...), pick(elements...), pick("A", "B", "a")
	template := plant.ExampleDatabase + `\ElementTemplates[` + pick("Pump", "Machine", "A", "B") + "]"
	attribute, reference := "|"+pick("A", "B", "Maker", "Flow"), "referencedelements?referencedElementWebId=<"+element+">"
	call := func(method, path, below, body string) bool {
		return (path != plant.ExampleDatabase || below != "") && f.PI.EditAsset(method, path, below, body) == nil
	}
	named, place := `{"Name":"`+name+`"}`, pick("E", "e", "P-1", "North")
	switch random.IntN(14) {
	case 0, 1, 2:
		call(http.MethodPost, element, "elements", `{"Name":"`+place+`","TemplateName":"`+pick("", "Pump", "Machine", "A")+`"}`)
	case 3:
		call(http.MethodPatch, element, "", `{"Name":"`+place+`"}`)
	case 4:
		call(http.MethodPatch, pick(template, element+attribute, template+attribute), "", named)
	case 5, 6:
		if call(http.MethodPost, other, reference, "") {
			call(http.MethodDelete, element[:strings.LastIndex(element, `\`)], reference, "")
		}
	case 7:
		call(http.MethodPost, other, reference+"&referenceType=Weak+Reference", "")
	case 8:
		call(http.MethodDelete, pick(element, element+attribute, template+attribute), "", "")
	case 9:
		call(http.MethodPost, pick(element, element+attribute), "attributes", named)
	case 10:
		call(http.MethodPost, template, "attributetemplates", `{"Name":"`+name+`","DefaultValue":`+pick("1", "2")+`}`)
	case 11:
		call(http.MethodPatch, element+attribute, "", `{"IsExcluded":`+pick("true", "false")+`}`)
	case 12:
		call(http.MethodPatch, element, "", `{"TemplateName":"`+pick("", "Pump", "A")+`"}`)
	case 13:
		call(http.MethodPost, plant.ExampleDatabase, "elementtemplates", `{"Name":"`+name+`","AllowElementToExtend":true,"BaseTemplate":"`+pick("", "Machine")+`"}`)
	}
}
