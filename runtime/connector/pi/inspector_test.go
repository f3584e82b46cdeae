package pi

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

type traits = map[series.TagID]connector.Traits

func (p *plant) traits(t *testing.T, ids []series.TagID) (traits, error) {
	t.Helper()
	got := traits{}
	return got, p.Traits(t.Context(), p.archive, ids, func(part traits) { maps.Copy(got, part) })
}

// addKinds makes n points, of each combination of traits in turn.
func (p *plant) addKinds(t *testing.T, n int) (ids []series.TagID, want traits) {
	t.Helper()
	want = traits{}
	for i := range n {
		kind := connector.Traits{Compressing: i%2 == 0, Future: i%4 < 2}
		id := p.add(t, sim.Point{Name: fmt.Sprint("tag", p.points), Compressing: kind.Compressing, Future: kind.Future}).ID
		ids, want[id] = append(ids, id), kind
	}
	return ids, want
}

func TestTraitsOfThePointsThatExist(t *testing.T) {
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		for _, n := range []int{4, 24} {
			ids, want := p.addKinds(t, n)
			got, err := p.traits(t, append(ids, series.NewTagID(p.archive.GUID, 999)))
			must(t, err)
			equal(t, got, want)
		}
	})
}

func TestTraitsAreLearnedTheCheaperWay(t *testing.T) {
	for _, test := range []struct {
		name                     string
		others, points, requests int
	}{
		{"a few points are asked about, in one batch", 100_000, 10, 1 + 10},
		{"most of an archive is listed", 0, 2400, 2 * (1 + 2)},
		{"a listing that is too long is only probed", 100_000, 100, 2 + 1 + (1 + 50)},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newPlant(t, sim.Config{Generate: test.others}, direct)
			ids, want := p.addKinds(t, test.points)
			before := p.sim.Stats().Requests
			got, err := p.traits(t, ids)
			must(t, err)
			equal(t, got, want)
			equal(t, int(p.sim.Stats().Requests-before), test.requests)
		})
	}
}

func TestAFaultyListingTeachesNothingWrong(t *testing.T) {
	for name, spoil := range map[string]*strings.Replacer{
		"skipped rows are asked about": strings.NewReplacer("startIndex=0", "startIndex=7"),
		"a refusal is got round":       strings.NewReplacer("Compressing", "Unknown"),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlant(t, sim.Config{}, func(h http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					r.URL.RawQuery = spoil.Replace(r.URL.RawQuery)
					h.ServeHTTP(w, r)
				})
			})
			ids, want := p.addKinds(t, 40)
			got, err := p.traits(t, ids)
			must(t, err)
			equal(t, got, want)
		})
	}
}

func TestAnUnreadablePointHoldsUpNoOtherAndSilenceMeansCompressing(t *testing.T) {
	var batches atomic.Int32
	parts := []string{`403,"Content":{"Errors":["No access"]}`, `200,"Content":{"Items":[]}`}
	p := &plant{Source: open(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply(207, `{"0":{"Status":`+parts[batches.Add(1)-1]+`}}`)(w, r)
	})))}
	p.http.Limiter().Set(api.Load{RequestsPerSecond: 19, Concurrency: 1})
	points := numberedPoints(2)
	got, err := p.traits(t, []series.TagID{points[0].ID, points[1].ID})
	failsWith(t, err, 403, string(points[0].ID))
	equal(t, got, traits{points[1].ID: {Compressing: true}})
}

func TestTraitsLeaveHalfTheRate(t *testing.T) {
	p := newPlant(t, sim.Config{Quirks: []string{"version-2018"}}, direct)
	ids, _ := p.addKinds(t, 150)
	p.http.Limiter().Set(api.Load{RequestsPerSecond: 1000, Concurrency: 4})
	began := time.Now()
	_, err := p.traits(t, ids)
	must(t, err)
	// A burst of 50 is free, and the rest come at 500 a second.
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Errorf("150 questions took only %v", took)
	}
}

func TestCreated(t *testing.T) {
	eachServer(t, sim.Config{}, func(t *testing.T, p *plant) {
		want := map[series.TagID]series.Time{
			p.add(t, sim.Point{Name: "a", Created: second(1)}).ID: at(1),
			p.add(t, sim.Point{Name: "b", Created: second(2)}).ID: at(2),
		}
		got, err := p.Created(t.Context(), p.archive, append(slices.Collect(maps.Keys(want)), series.NewTagID(p.archive.GUID, 999)))
		must(t, err)
		equal(t, got, want)
	})
}
