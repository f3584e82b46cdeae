package pi

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestACreatedPointIsAsMappedAndLeftAloneByTheArchive(t *testing.T) {
	s := newSite(t, siteConfig{})
	o := s.object(t, series.Tag{Name: "FI-1", Type: series.Float32, Description: "Flow", Zero: -20, Span: 30, Future: true, DisplayDigits: 2},
		map[string]string{"descriptor": "[tag.description]", "pointsource": "TS", "instrumenttag": "[tag.name]", "exdesc": "Loop 7", "ptsecurity": "ops: A(r)"})
	s.create(t, o)
	equal(t, s.existing(t, "fi-1", costlyProperties[:4]...).Properties, o.Properties)
	spec := s.spec(t, "FI-1")
	equal(t, []any{spec.Compressing, spec.NoShutdown, spec.ExDesc}, []any{false, true, "Loop 7 [tagsync_source=" + o.SourceID + "]"})
}

func TestAnInterruptedCreateIsFinishedByRepeatingIt(t *testing.T) {
	t.Parallel()
	for name, quirks := range map[string][]string{"current": nil, "2018": {"version-2018"}} {
		t.Run(name, func(t *testing.T) {
			// Each round lets one more batch of commands take effect before its reply is lost.
			for cut, finished := int32(1), false; !finished; cut++ {
				s := newSite(t, siteConfig{quirks: quirks})
				objects := []plan.Object{
					s.object(t, series.Tag{Name: "MODE", Type: series.Digital, DigitalSet: "Modes", States: modes, Step: true}, nil),
					s.object(t, series.Tag{Name: "FLOW", Type: series.Float32, Description: "Flow", Zero: 200, Span: 10}, nil),
				}
				var batches atomic.Int32
				s.intercept(func(w http.ResponseWriter, r *http.Request, body string) {
					if !strings.Contains(body, `"Content"`) || batches.Add(1) != cut {
						s.sim.ServeHTTP(w, r)
						return
					}
					s.apply(r)
					w.WriteHeader(http.StatusForbidden)
				})
				_, err := s.Create(t.Context(), objects)
				finished = err == nil
				s.intercept(nil)
				s.restart(t)
				for _, o := range objects {
					// As a plan does, create only what is not found.
					if s.existing(t, o.Key) == nil {
						s.create(t, o)
					}
					got, spec := s.existing(t, o.Key, plan.MarkProperty), s.spec(t, o.Key)
					if quirks == nil {
						equal(t, []any{got.Mark, got.Properties, spec.Compressing, spec.NoShutdown}, []any{o.SourceID, o.Properties, false, true})
					}
					equal(t, spec.Descriptor, o.Properties["descriptor"])
				}
				sets, err := s.setsOf(t.Context())
				must(t, err)
				states, err := s.source.DigitalSets(t.Context(), s.server.Load().archive, []string{"Modes"})
				must(t, err)
				equal(t, []any{len(sets), states["MODES"]}, []any{2, modes})
			}
		})
	}
}

func TestCreateLeavesSomeoneElsesPointAlone(t *testing.T) {
	s := newSite(t, siteConfig{})
	s.adopt(t, sim.Point{Name: "FI-1", Compressing: true})
	before := s.spec(t, "FI-1")
	outcomes, err := s.Create(t.Context(), []plan.Object{s.object(t, series.Tag{Name: "fi-1", Type: series.Float64}, nil)})
	must(t, err)
	equal(t, errors.Is(outcomes[0].Err, connector.ErrExists), true)
	equal(t, s.spec(t, "FI-1"), before)
}

func TestAFloat16PointNeverHasTheWrongScale(t *testing.T) {
	for _, test := range []struct {
		name, quirk, wantType string
		firstFails            bool
	}{
		{name: "it is given the source's", quirk: "no-gzip", wantType: "Float16"},
		{name: "it becomes a Float32 where that cannot be written", quirk: "version-2018", wantType: "Float32"},
		{name: "a server that ignores the scale is found out", quirk: "attribute-writes-ignored", wantType: "Float32", firstFails: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, siteConfig{quirks: []string{test.quirk}})
			outcomes, err := s.Create(t.Context(), []plan.Object{s.object(t, series.Tag{Name: "FIRST", Type: series.Float16, Span: 500}, nil)})
			must(t, err)
			equal(t, errors.Is(outcomes[0].Err, errNotScaled), test.firstFails)
			s.deliverAll(t, s.create(t, s.object(t, series.Tag{Name: "A", Type: series.Float16, Span: 500}, nil)), reading(0, 500))
			equal(t, []any{s.spec(t, "A").PointType, s.sim.Events("A")[0].Value}, []any{test.wantType, 500.0})
		})
	}
}

func TestAMarkIsAddedToTheTextThatIsThere(t *testing.T) {
	s := newSite(t, siteConfig{})
	id := s.adopt(t, sim.Point{Name: "A", ExDesc: "Loop 7"}).ID
	for _, step := range []struct {
		change plan.Change
		want   string
	}{
		{plan.Change{SetMark: true, Object: plan.Object{SourceID: "a/1"}}, "Loop 7 [tagsync_source=a/1]"},
		{plan.Change{SetMark: true, Object: plan.Object{SourceID: "b/2"}}, "Loop 7 [tagsync_source=b/2]"},
		{plan.Change{Edits: map[string]plan.Edit{"exdesc": {New: "Loop 8"}}}, "Loop 8 [tagsync_source=b/2]"},
	} {
		step.change.DestinationID = id
		outcomes, err := s.Update(t.Context(), []plan.Change{step.change})
		must(t, errors.Join(err, outcomes[0].Err))
		equal(t, s.spec(t, "A").ExDesc, step.want)
	}
}

func TestAttributesAreReadOnlyOnRequest(t *testing.T) {
	s := newSite(t, siteConfig{})
	s.adopt(t, sim.Point{Name: "A"})
	equal(t, s.requestsOf(func() { s.existing(t, "A", "descriptor", "zero", "span", "future") }), 1)
	equal(t, s.requestsOf(func() { s.existing(t, "A", plan.MarkProperty, "pointsource") }), 3)
}

func TestRescalingKeepsTheTypicalValueInRange(t *testing.T) {
	for _, test := range []struct {
		name, zero, span string
		want             []scaleStep
	}{
		{"a wider span takes one step", "", "500", []scaleStep{{"span", 500}}},
		{"a narrow span moves the typical value first", "0", "10", []scaleStep{{"typicalvalue", 5}, {"span", 10}}},
		{"a higher range is reached through one that holds both", "200", "10", []scaleStep{{"span", 210}, {"typicalvalue", 205}, {"zero", 200}, {"span", 10}}},
		{"and so is a lower one", "-20", "30", []scaleStep{{"span", 120}, {"zero", -20}, {"typicalvalue", -5}, {"span", 30}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := rescaling(newPointAttributes, map[string]string{"zero": test.zero, "span": test.span})
			if !slices.Equal(got, test.want) {
				t.Errorf("steps %v, want %v", got, test.want)
			}
		})
	}
}
