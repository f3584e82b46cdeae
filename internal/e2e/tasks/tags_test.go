package tasks

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// listed returns the names that `tagsync tags` prints.
func (s *site) listed(flags ...string) (names []string) {
	s.t.Helper()
	for _, t := range decoded[[]api.TagState](s, 0, append([]string{"tags", "feed"}, flags...)...) {
		names = append(names, t.Tag)
	}
	return names
}

func TestTagsSaysWhichHaveStoppedAndWhy(t *testing.T) {
	s := newSite(t, "a_1", "A%2", "AB3", "NO.POINT", "NO.SERIES")
	s.addPoint(pi.Point{Name: "HUGE", PointType: "Float64"})
	s.insert("HUGE", s.ago(time.Hour), math.MaxFloat64)
	s.fill("AB3", 2*time.Hour, time.Hour)
	s.fill("NO.SERIES", time.Hour)
	s.follow()
	plant.Must(t, s.PI.DeletePoint("NO.POINT"))
	s.DeleteSeries("pi:NO.SERIES")
	plant.Contains(t, s.awaitTag("NO.POINT", stopped).Error, "read the source")
	plant.Contains(t, s.awaitTag("NO.SERIES", stopped).Error, "no longer exists")
	plant.Contains(t, s.tagsync(0, "tags", "feed"), "AB3 current "+stamp(s.ago(time.Hour))+" 0s 0s 2", "NO.POINT stopped", "stored as Bad")
	plant.Contains(t, s.tagsync(0, "status"), "NO.SERIES - - ")

	all := []string{"A%2", "AB3", "a_1", "HUGE", "NO.POINT", "NO.SERIES"}
	for flags, want := range map[string][]string{
		"":                            all,
		"--limit 2":                   all[:2],
		"--state stopped":             {"NO.POINT", "NO.SERIES"},
		"--state stopped --name *ies": {"NO.SERIES"},
		"--rejected":                  {"HUGE"},
		"--name A_?":                  {"a_1"},
		"--name A%*":                  {"A%2"},
		"--name A[B]? --limit 1":      {"AB3"},
		"--name NONE":                 nil,
	} {
		plant.Equal(t, "tags "+flags, s.listed(strings.Fields(flags)...), want)
	}
	var paged []string
	for filter := (api.TagFilter{Task: "feed", Page: api.Page{Limit: 4}}); paged == nil || filter.After != ""; {
		page, err := s.runtime.Tags(t.Context(), filter)
		plant.Must(t, err)
		for _, tag := range page.Items {
			paged = append(paged, tag.Tag)
		}
		filter.After = page.Next
	}
	plant.Equal(t, "pages", paged, all)
	plant.Equal(t, "CSV rows", len(s.table(0, "tags", "feed")), 1+len(all))
	plant.Contains(t, s.tagsync(1, "tags", "feed", "--state", "broken"), "stopped")
	plant.Contains(t, s.tagsync(1, "tags", "feed", "--limit=-1"), "--limit")
}
