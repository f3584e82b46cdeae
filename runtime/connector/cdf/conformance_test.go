package cdf

import (
	"net/http"
	"slices"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// bounded keeps the suite from writing free text to the properties that name something in CDF.
func bounded(rules mapping.Rules) *mapping.Rules {
	rules.Properties = slices.Clone(rules.Properties)
	for i, p := range rules.Properties {
		if p.Name == api.CDFUnit || p.Name == api.CDFDataSet {
			rules.Properties[i].Values = []string{""}
		}
	}
	return &rules
}

func target(t *testing.T, h http.Handler) connectortest.Target {
	t.Helper()
	d := openOn(t, h)
	return connectortest.Target{
		Destination: d, Rules: bounded(api.CDFRules), TagsPerRequest: 1000, ValuesPerRequest: 100_000,
		Delete: func(t *testing.T, id string) {
			t.Helper()
			must(t, d.command(t.Context(), d.postJSON("/timeseries/delete", items[reference]{Items: []reference{byID(id)}})))
		},
	}
}

func spaceTarget(t *testing.T, h http.Handler) connectortest.Target {
	t.Helper()
	d := openSpace(t, h)
	return connectortest.Target{
		Destination: d, Rules: bounded(api.CDFSpaceRules), TagsPerRequest: 1000, ValuesPerRequest: 100_000, KeyBytes: 255,
		Delete: func(t *testing.T, id string) {
			t.Helper()
			deleteNode(t, d, id)
			// Until its series has gone too, CDF itself takes values for it.
			_, err := d.space.awaitDeletions(t.Context(), []string{byID(id).InstanceID.ExternalID})
			must(t, err)
		},
	}
}

var modes = map[string]func(*testing.T, http.Handler) connectortest.Target{"classic": target, "space": spaceTarget}

func TestConformance(t *testing.T) {
	t.Parallel()
	for mode, target := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			connectortest.Run(t, func(t *testing.T) connectortest.Target {
				t.Helper()
				var h http.Handler = simulate(t, sim.Config{})
				if !connectortest.SendsBadInput(t) {
					h = spectest.CDFIfPresent(t, h)
				}
				return target(t, h)
			})
		})
	}
}

// nodeQuirks are those that a classic series never meets.
var nodeQuirks = []string{"bare-nodes-listed", "deleted-series-lingers", "patch-needs-type", "skipped-nodes-listed", "unknown-nodes-refused"}

func TestConformanceWithEachQuirk(t *testing.T) {
	t.Parallel()
	for _, quirk := range sim.Quirks() {
		for mode, target := range modes {
			if mode == "classic" && slices.Contains(nodeQuirks, quirk.Name) {
				continue
			}
			t.Run(quirk.Name+" "+mode, func(t *testing.T) {
				t.Parallel()
				connectortest.Run(t, func(t *testing.T) connectortest.Target {
					t.Helper()
					target := target(t, simulate(t, sim.Config{Quirks: []string{quirk.Name}, Lag: 30 * time.Millisecond}))
					// The large cases take most of the time. Nodes need them only where a quirk is about size,
					// since their datapoints take the path of a classic series'.
					if mode == "space" && quirk.Name != "body-cap" {
						target.TagsPerRequest, target.ValuesPerRequest = 20, 1000
					}
					return target
				})
			})
		}
	}
}
