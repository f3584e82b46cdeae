package pi

import (
	"net/http"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// fewItems is a cap on items that the suite can exceed quickly.
const fewItems = 1000

func (s *site) target() connectortest.Target {
	target := connectortest.Target{
		Destination: s.Destination, Rules: &api.PIRules, TagsPerRequest: 8, ValuesPerRequest: fewItems, LongText: 300,
		NoSubstituted: true, TimeError: 7700,
		CannotHold: func(pointType string, v series.Value) bool {
			stateless := slices.Contains(s.quirks, "system-states-rejected") || (pointType == "String" && !slices.Contains(s.quirks, "state-objects-accepted"))
			return v.Quality&series.Bad != 0 && (stateless || v.Kind == series.Number || v.Kind == series.Text)
		},
		Delete: func(t *testing.T, id string) {
			t.Helper()
			tags, err := s.pointsByID(t.Context(), []string{id})
			must(t, err)
			must(t, s.sim.DeletePoint(tags[id].Name))
		},
	}
	if slices.Contains(s.quirks, "version-2018") {
		target.Unwritable = append([]string{plan.MarkProperty, "zero", "span"}, costlyProperties...)
	}
	return target
}

func TestConformance(t *testing.T) {
	t.Parallel()
	connectortest.Run(t, func(t *testing.T) connectortest.Target {
		t.Helper()
		return newSite(t, siteConfig{wrap: func(h http.Handler) http.Handler { return spectest.PIIfPresent(t, h) }}).target()
	})
}

func TestConformanceThroughABuffer(t *testing.T) {
	t.Parallel()
	connectortest.Run(t, func(t *testing.T) connectortest.Target {
		t.Helper()
		return newSite(t, siteConfig{buffered: true, quirks: []string{"buffer-swallows-errors"}}).target()
	})
}

// unmet matches the quirks of what a destination never uses: other logins, listings, searches, current values, channels and NoReplace.
var unmet = regexp.MustCompile(`kerberos|listings|unordered-points|mask|search|value-stamped|channel|heartbeat|websockets|upgrade|no-replace|maxcount-zero`)

func TestConformanceWithQuirks(t *testing.T) {
	t.Parallel()
	servers := [][]string{
		{"version-2018", "207-lists-failures-only", "grid-rounds-down", "pt-created-gives-way", "nonfinite-rejected", "bad-id-fails-set", "cap-on-product"},
		{"maxcount-keeps-end", "twins-reordered", "shuffle-sets", "remove-needs-value", "state-objects-accepted", "set-write-gives-200", "attribute-names-mixed-case"},
	}
	// The race detector makes the suite ten times as slow, and finds nothing more for each further quirk.
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		for _, quirk := range sim.Quirks() {
			if !unmet.MatchString(quirk.Name) {
				servers = append(servers, []string{quirk.Name})
			}
		}
	}
	for _, quirks := range servers {
		t.Run(strings.Join(quirks, "+"), func(t *testing.T) {
			t.Parallel()
			connectortest.Run(t, func(t *testing.T) connectortest.Target {
				t.Helper()
				return newSite(t, siteConfig{quirks: quirks, maxItems: fewItems}).target()
			})
		})
	}
}
