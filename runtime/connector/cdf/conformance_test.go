package cdf

import (
	"net/http"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
)

func target(t *testing.T, h http.Handler) connectortest.Target {
	t.Helper()
	d := openOn(t, h)
	return connectortest.Target{
		Destination: d, Rules: &api.CDFRules, TagsPerRequest: 1000, ValuesPerRequest: 100_000,
		Delete: func(t *testing.T, id string) {
			t.Helper()
			must(t, d.command(t.Context(), d.postJSON("/timeseries/delete", items[reference]{Items: []reference{byID(id)}})))
		},
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	connectortest.Run(t, func(t *testing.T) connectortest.Target {
		t.Helper()
		var h http.Handler = simulate(t, sim.Config{})
		if !connectortest.SendsBadInput(t) {
			h = spectest.CDFIfPresent(t, h)
		}
		return target(t, h)
	})
}

func TestConformanceWithEachQuirk(t *testing.T) {
	t.Parallel()
	for _, quirk := range sim.Quirks() {
		t.Run(quirk.Name, func(t *testing.T) {
			t.Parallel()
			connectortest.Run(t, func(t *testing.T) connectortest.Target {
				t.Helper()
				return target(t, simulate(t, sim.Config{Quirks: []string{quirk.Name}, Lag: 30 * time.Millisecond}))
			})
		})
	}
}
