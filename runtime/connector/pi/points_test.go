package pi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (p *plant) find(t *testing.T, text string) []series.Tag {
	t.Helper()
	mask, err := series.ParseMask(text)
	must(t, err)
	tags, err := p.Search(t.Context(), p.archive, connector.Search{Name: mask})
	must(t, err)
	return tags
}

// findsAll lists n generated points, and looks them up by name and by id.
func findsAll(t *testing.T, p *plant, n int) {
	t.Helper()
	names := make([]string, n)
	for i := range n {
		names[i] = fmt.Sprintf("SIM.%07d", i+1)
	}
	byName, err := p.ByName(t.Context(), p.archive, names)
	must(t, err)
	ids := make([]series.TagID, len(byName))
	for i, tag := range byName {
		ids[i] = tag.ID
	}
	byID, err := p.ByID(t.Context(), p.archive, ids)
	must(t, err)
	for how, tags := range map[string][]series.Tag{"Search": p.find(t, "*"), "ByName": byName, "ByID": byID} {
		if !slices.Equal(sortedNames(tags), names) {
			t.Errorf("%s found %d tags, want each of %d once", how, len(tags), n)
		}
	}
}

func TestThousandsOfPoints(t *testing.T) {
	t.Parallel()
	// 3000 ends on a full page, and on a full wave of pages.
	for _, n := range []int{3000, 3001} {
		findsAll(t, newPlant(t, sim.Config{Generate: n, Quirks: []string{"unordered-points"}}, direct), n)
	}
}

func TestPointsUnderALowItemCap(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{Generate: 50, MaxItems: 20}, func(t *testing.T, p *plant) { findsAll(t, p, 50) })
}

func TestSearchStopsIfPagesRepeat(t *testing.T) {
	t.Parallel()
	p := newPlant(t, sim.Config{Generate: 40, MaxItems: 20}, func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.RawQuery, _, _ = strings.Cut(r.URL.RawQuery, "&startIndex")
			h.ServeHTTP(w, r)
		})
	})
	mask, _ := series.ParseMask("*")
	if tags, err := p.Search(t.Context(), p.archive, connector.Search{Name: mask}); err == nil {
		t.Errorf("Search found %d of 40 tags, and no error", len(tags))
	}
}

func TestMasks(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		for _, name := range []string{"BA:A1", "BA:B1", "BA:C10", "XBA:A1", "Tank 1+2&Süd"} {
			p.add(t, sim.Point{Name: name, Descriptor: "BA:"})
		}
		want := map[string][]string{
			"BA:*": {"BA:A1", "BA:B1", "BA:C10"}, "BA:?1": {"BA:A1", "BA:B1"}, "BA:[AC]*": {"BA:A1", "BA:C10"}, "BA:[!A]1": {"BA:B1"},
			"BA:": nil, `BA:\*`: nil, "Tank 1+2&Sü?": {"Tank 1+2&Süd"}, "ba:a*": {"BA:A1"},
		}
		got := map[string][]string{}
		for mask := range want {
			got[mask] = sortedNames(p.find(t, mask))
		}
		equal(t, got, want)
	})
}

func TestRefreshShowsNewPoints(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		equal(t, p.find(t, "*"), nil)
		p.add(t, sim.Point{Name: "NEW"})
		_, err := p.Refresh(t.Context())
		must(t, err)
		equal(t, sortedNames(p.find(t, "*")), []string{"NEW"})
	})
}

func TestByName(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		known := []string{"%Open+50&a=b#1", "BA:LEVEL.1", "Sinusoid", "Unit 1/Pump 2, inlet", "_100%25", "Água 流量", strings.Repeat("流", 1016)}
		for _, name := range known {
			p.add(t, sim.Point{Name: name})
		}
		unknown := []string{"Nothing", "", "BA:*", "Sinusoid|Value", `PISRV01\Sinusoid`, "{a,b}", "a\x00", strings.Repeat("x", 20_000)}
		tags, err := p.ByName(t.Context(), p.archive, slices.Concat(unknown, known))
		must(t, err)
		equal(t, sortedNames(tags), known)

		if !p.has("case-sensitive-names") {
			tags, err = p.ByName(t.Context(), p.archive, []string{"SINUSOID", "água 流量"})
			must(t, err)
			equal(t, sortedNames(tags), []string{"Sinusoid", "Água 流量"})
		}
	})
}

func TestByIDFollowsARenameButNotAName(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		renamed := p.add(t, sim.Point{Name: "OLD", Descriptor: "Vazão", EngineeringUnits: "m³/h", PointType: "Int32", Step: true})
		deleted := p.add(t, sim.Point{Name: "REMADE"})
		must(t, p.sim.EditPoint("OLD", func(spec *sim.Point) { spec.Name = "NEW" }))
		must(t, p.sim.DeletePoint("REMADE"))
		p.add(t, sim.Point{Name: "REMADE"})
		tags, err := p.ByID(t.Context(), p.archive, []series.TagID{deleted.ID, renamed.ID})
		must(t, err)
		equal(t, tags, []series.Tag{{
			ID: renamed.ID, Name: "NEW", Server: "PISRV01", Description: "Vazão", Unit: "m³/h", Class: "classic", Type: series.Int32, Span: 100, Step: true, DisplayDigits: -5,
		}})
	})
}

func TestAttributes(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		p.addMixed(t)
		classic := p.add(t, sim.Point{Name: "A", PointSource: "R", InstrumentTag: "FT", Compressing: true, Created: start}).ID
		deleted, base := p.add(t, sim.Point{Name: "B"}).ID, p.find(t, "Base")[0].ID
		must(t, p.sim.DeletePoint("B"))
		for _, test := range []struct{ rule, names, classic, base string }{
			{"values come in the order of the names", "step,pointsource,exdesc,span,step", "0,R,,100,0", "0,Lab,,100,0"},
			{"one that the class lacks is empty", "instrumenttag,pointsource,location1", "FT,R,0", ",Lab,"},
			{"one that no point has is empty", "colour,[*,pointsource", ",,R", ",,Lab"},
		} {
			before := p.sim.Stats().Requests
			got, err := p.Attributes(t.Context(), []series.TagID{deleted, classic, base}, strings.Split(test.names, ","))
			must(t, err)
			equal(t, got, map[series.TagID][]string{classic: strings.Split(test.classic, ","), base: strings.Split(test.base, ",")})
			if requests := p.sim.Stats().Requests - before; requests > 4 {
				t.Errorf("%s: %d requests, want a batch and one for each point", test.rule, requests)
			}
		}
		got, err := p.Attributes(t.Context(), []series.TagID{classic}, []string{"compressing", "pointid", "creationdate"})
		must(t, err)
		equal(t, got[classic], []string{"1", "1000005", "2024-03-01T00:00:00Z"})
	})
}

func TestDigitalSets(t *testing.T) {
	t.Parallel()
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		for _, set := range []string{"Vendor:Off/On", "Unwanted"} {
			p.add(t, sim.Point{Name: set, PointType: "Digital", DigitalSetName: set}, spaced("Off", "Läuft")...)
		}
		equal(t, p.find(t, "Vendor*")[0].DigitalSet, "Vendor:Off/On")
		sets, err := p.DigitalSets(t.Context(), p.archive, []string{"vendor:off/on", "Vendor:Off/On", "Unknown"})
		must(t, err)
		equal(t, sets, map[string][]series.DigitalState{"VENDOR:OFF/ON": {{Code: 0, Name: "Off"}, {Code: 1, Name: "Läuft"}}})
	})
}
