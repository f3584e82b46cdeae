package cds

import (
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cds"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// conform gives the suite only our own types, since it creates each that it is given; agent_test.go has
// the others. Its unit is in no catalogue, so TestUnits has those. Small requests keep it quick.
func conform(t *testing.T, quirks ...string) {
	t.Helper()
	rules := api.CDSRules
	rules.Types = map[series.Type][]string{}
	for source, types := range api.CDSRules.Types {
		rules.Types[source] = types[:1]
	}
	connectortest.Run(t, func(t *testing.T) connectortest.Target {
		t.Helper()
		s := newSite(t, quirks...)
		s.d.eventsPerRead, s.d.bytesPerWrite = 600, 16<<10
		s.d.idsPerLookup.Store(10)
		return connectortest.Target{
			Destination: s.d, Rules: &rules, TagsPerRequest: 10, ValuesPerRequest: 600, Unwritable: []string{api.CDSUom},
			Delete: func(_ *testing.T, id string) { s.send("DELETE", streamPath(id), "") },
		}
	})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conform(t)
}

func TestConformanceWithEachQuirk(t *testing.T) {
	t.Parallel()
	for _, quirk := range sim.Quirks() {
		t.Run(quirk.Name, func(t *testing.T) {
			t.Parallel()
			conform(t, quirk.Name)
		})
	}
}
