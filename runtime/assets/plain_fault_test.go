package assets_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cds"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// plainSite is a fixture whose destination has no AF.
type plainSite struct {
	*fixture
	read func() map[string]held
	host *plant.Host
	// oneAsset says that a tag can be on only one asset, and everyAsset that it is on each that names it.
	oneAsset, everyAsset bool
}

var plainKinds = []string{"CDF", "a CDF space", "CDS"}

func newPlainSite(t *testing.T, kind string, quirks ...string) *plainSite {
	s := &plainSite{oneAsset: kind == "CDF", everyAsset: kind == "CDS"}
	s.fixture, s.read = newPlainFixture(t, func(f *fixture) (api.Endpoint, func() map[string]held) {
		if kind == "CDS" {
			namespace := plant.NewNamespace(t, quirks...)
			s.host = namespace.Host
			return assetsIn(namespace)
		}
		project := plant.NewWith(t, pi.Config{}, cdf.Config{Quirks: quirks})
		if f.CDF, f.Destination, s.host = project.CDF, project.Destination, project.Destination; s.oneAsset {
			return classicAssets(f)
		}
		return nodeAssets(f)
	})
	return s
}

func eachPlainSite(t *testing.T, test func(*testing.T, *plainSite)) {
	t.Parallel()
	for _, kind := range plainKinds {
		t.Run(kind, func(t *testing.T) { test(t, newPlainSite(t, kind)) })
	}
}

// followsReshaping checks the assets and their tags before and after the scripted edits.
func (s *plainSite) followsReshaping(apply func()) {
	s.t.Helper()
	s.sync.DeleteRemoved = new(api.Manual)
	apply()
	before, want := s.read(), map[string]string{"North": "3 4", `North\P-1`: "1 5", `North\P-2`: "2", "South": "", `South\Inlet`: ""}
	if s.everyAsset {
		want[`South\Inlet`] = "1"
	}
	plant.Equal(s.t, "assets and their tags", tagsByPath(before), want)
	reshape(s.model)
	apply()
	after := s.read()
	plant.Equal(s.t, "assets and their tags", tagsByPath(after), map[string]string{"South": "", `South\Inlet`: "3 4", `South\P-1`: "1", "West": "", `West\P-2`: "2 5"})
	plant.Equal(s.t, "the moved pump's id", after[`Acme\A\West\P-2`].id, before[`Acme\A\North\P-1`].id)
}

var plainWrite = regexp.MustCompile(`^(POST|PUT|DELETE) .*/(Assets/[^/]+|assets|assets/update|assets/delete|timeseries/update|instances|instances/delete)$`)

// cutAtFirstWrite lets the destination take one write, whose reply is lost, and nothing after it.
func (s *plainSite) cutAtFirstWrite() {
	var mu sync.Mutex
	cut := false
	s.host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if !cut && !plainWrite.MatchString(r.Method+" "+r.URL.Path) {
			s.host.Server.ServeHTTP(w, r)
			return
		}
		if !cut {
			s.host.Server.ServeHTTP(httptest.NewRecorder(), r)
		}
		cut = true
		w.WriteHeader(http.StatusTeapot) // which no client tries again
	})
}

func TestRunsWithoutAFThatAreCutPartWayConverge(t *testing.T) {
	eachPlainSite(t, func(t *testing.T, s *plainSite) {
		s.followsReshaping(func() {
			cuts := 0
			for plan := s.plan(); plan.Pending(); plan = s.plan() {
				plant.Equal(t, "conflicts", plan.Names.Conflicts, map[string]string{})
				s.cutAtFirstWrite()
				_, err := s.runtime.TryApplyAssets(s.sync, plan)
				if s.host.Restore(); err != nil {
					cuts++
				}
				if cuts > 50 {
					t.Fatalf("no end in sight: %v", err)
				}
			}
			if cuts < 4 {
				t.Fatalf("only %d runs were cut", cuts)
			}
		})
	})
}

func TestDestinationsWithoutAFWithAllTheirQuirks(t *testing.T) {
	t.Parallel()
	quirks := map[string][]string{}
	// The lags would hide the assets from this test's own lists.
	for _, q := range cdf.Quirks() {
		if q.Name != "list-lags" {
			quirks["CDF"] = append(quirks["CDF"], q.Name)
		}
	}
	for _, q := range cds.Quirks() {
		quirks["CDS"] = append(quirks["CDS"], q.Name)
	}
	quirks["a CDF space"] = quirks["CDF"]
	for _, kind := range plainKinds {
		t.Run(kind, func(t *testing.T) {
			s := newPlainSite(t, kind, quirks[kind]...)
			s.followsReshaping(func() { s.apply() })
		})
	}
}

func TestTwoSitesThatArePlannedTogetherShareTheirUpperAssets(t *testing.T) {
	eachPlainSite(t, func(t *testing.T, s *plainSite) {
		first, second := s.sync, s.sync
		second.Name, second.DestinationPath, second.Patterns = "second", `Acme\B`, nil
		second.DeleteRemoved = new(api.Manual)
		s.sync = second
		plan := s.plan()
		s.sync = first
		s.apply()
		before := tagsByPath(s.read())
		record, err := s.runtime.TryApplyAssets(second, plan)
		plant.Must(t, err)
		plant.Equal(t, "warnings", record.Warnings, nil)
		plant.Equal(t, "the second site has its pump", s.read()[`Acme\B\North\P-1`].id != "", true)

		s.model.Delete("North")
		s.sync = second
		plant.Equal(t, "deletions", s.apply().Assets.DeleteCount, 3)
		plant.Equal(t, "the first site", tagsByPath(s.read()), before)
	})
}

func TestTwoBranchesUnderOnePathDoNotTakeATagFromEachOther(t *testing.T) {
	eachPlainSite(t, func(t *testing.T, s *plainSite) {
		north, south := s.sync, s.sync
		north.SourcePath, south.SourcePath, south.Name = north.SourcePath+`\North`, south.SourcePath+`\South`, "south"
		s.model.Unlink(`South\P-2`)
		s.sync = north
		s.apply()
		s.sync = south
		conflicts, inlet := s.apply().Counts.Conflicts, tagsByPath(s.read())[`South\Inlet`]
		plant.Equal(t, "a conflict, and a second link", []bool{conflicts == 1, inlet == "1"}, []bool{s.oneAsset, !s.oneAsset})
		s.sync = north
		plant.Equal(t, "what the first has to do", s.plan().Changes.Sentence(), "Nothing to do.")
	})
}

func TestATagThatItsAttributeNoLongerNamesLeavesTheAsset(t *testing.T) {
	eachPlainSite(t, func(t *testing.T, s *plainSite) {
		stored, err := s.runtime.Patterns().Get(t.Context(), s.sync.Patterns[0])
		plant.Must(t, err)
		pattern := stored.Spec
		pattern.Queries = []api.Query{{Name: "model", Assets: &api.AssetFilter{Path: plant.ExampleDatabase}}}
		s.runtime.Apply(pattern)
		s.apply()
		s.model.Delete(`North|Levels`)
		// The second pump's tag is orphaned too, but is still that pump's.
		pattern.Exclude = []string{"*2"}
		plant.Equal(t, "orphaned tags", s.runtime.Apply(pattern).Changes.OrphanCount, 3)
		s.apply()
		tags := tagsByPath(s.read())
		plant.Equal(t, "the tags", []string{tags["North"], tags[`North\P-2`]}, []string{"", "2"})
	})
}

func TestTagsFollowTheModelToAnotherPath(t *testing.T) {
	eachPlainSite(t, func(t *testing.T, s *plainSite) {
		s.sync.DestinationPath = "Trial"
		s.apply()
		s.sync.DestinationPath = `Acme\A`
		plant.Equal(t, "conflicts", s.apply().Names.Conflicts, map[string]string{})
		plant.Equal(t, "the pump's tags", tagsByPath(s.read())[`North\P-1`], "1 5")
	})
}

func TestAnAttributeWhoseNameChangesCaseIsHeldOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind   string
		quirks []string
	}{"CDF": {"CDF", nil}, "CDF with keys in lower case": {"CDF", []string{"metadata-keys-lowercased"}}, "CDS": {"CDS", nil}} {
		t.Run(name, func(t *testing.T) {
			s := newPlainSite(t, c.kind, c.quirks...)
			s.model.Add("South", "attributes", `{"Name":"size","Type":"Int32","IsConfigurationItem":true}`)
			s.apply()
			s.model.Edit("South|size", `{"Name":"Size"}`)
			s.model.Call(http.MethodPut, "South|Size", "value", `{"Value":7}`)
			s.apply()
			var sizes []string
			for name, value := range s.read()[`Acme\A\South`].metadata {
				if strings.EqualFold(name, "size") {
					sizes = append(sizes, value)
				}
			}
			plant.Equal(t, "the values", fmt.Sprint(sizes), "[7]")
		})
	}
}
