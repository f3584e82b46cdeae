package tags_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestEstablishedPairKeepsFlowingThroughAConflict(t *testing.T) {
	for _, test := range []struct {
		name        string
		spoil       func(*fixture)
		tag, reason string
	}{
		{"a second source on its key", func(f *fixture) { f.add(pi.Point{Name: "B", Descriptor: "a"}) }, "B", `"A" maps to the same destination tag`},
		{"a second source on the key that it has kept", func(f *fixture) {
			f.edit("A", func(p *pi.Point) { p.Descriptor = "other" })
			f.add(pi.Point{Name: "B", Descriptor: "a"})
		}, "B", `"A" maps to the same destination tag`},
		{"a second source that matches it", func(f *fixture) {
			f.pattern.Mapping.AdditionalMatches = map[string][]string{"externalId": {"a"}}
			f.add(pi.Point{Name: "B", Descriptor: "b"})
		}, "B", `"A" maps to the same destination tag, "a"`},
		{"another pattern", func(f *fixture) { f.pattern.Name = "second" }, "A", `fed by pattern "boilers"; select the tag in only one of the two, or move it with takes_over_from`},
		{"another pattern with another source", func(f *fixture) {
			f.add(pi.Point{Name: "B", Descriptor: "a"})
			f.pattern.Name, f.pattern.Exclude = "second", []string{"A"}
		}, "B", `fed by pattern "boilers", from "A"; use another mapping.key`},
		{"its key becomes illegal", func(f *fixture) { f.edit("A", func(p *pi.Point) { p.Descriptor = "" }) }, "A", "its key is empty"},
		{"a neighbour of the wrong type", func(f *fixture) {
			f.add(pi.Point{Name: "B", Descriptor: "b", PointType: "String"})
			f.CreateSeries(plant.Series{ExternalID: "b"})
		}, "B", "cannot hold String values"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.add(pi.Point{Name: "A", Descriptor: "a"})
			f.key("[tag.description]")
			f.apply()
			f.runtime.PutTask(plant.Task())
			test.spoil(f)
			conflicts := f.runtime.Apply(f.pattern).Names.Conflicts
			plant.Equal(t, "tags in conflict", slices.Collect(maps.Keys(conflicts)), []string{test.tag})
			plant.Contains(t, conflicts[test.tag], test.reason)
			if test.tag == "B" {
				f.Record("B", 2*time.Hour, 8, 9)
			}
			f.flows("A", "a")
		})
	}
}

func TestMarksOfARebuiltArchiveAreTakenOnlyUnderReview(t *testing.T) {
	f := newFixture(t, "A", "LATE")
	f.apply()
	oldMark, lateMark := f.mark("pi:A"), f.mark("pi:LATE")
	rebuilt := plant.NewWith(t, pi.Config{Archive: "PISRV02"}, cdf.Config{}, "A")
	source := rebuilt.SourceEndpoint()
	source.PI.DataArchive = "PISRV02"
	f.runtime.PutEndpoint(source)
	f.pattern.Mapping, f.pattern.AdoptExisting = &mapping.Spec{KeepInSync: []string{}}, new(api.Auto)
	both := keys{"A": "pi:A", "LATE": "pi:LATE"}
	refused := f.plans(outcome{Counts: api.Counts{Total: 1, Conflicts: 1}, Orphan: both})
	plant.Contains(t, refused.Names.Conflicts["A"], oldMark, "take_over_marks_from")

	guid, _, _ := strings.Cut(oldMark, "/")
	f.pattern.TakeOverMarksFrom, f.pattern.Schedule = []string{strings.ToUpper(guid)}, new("1s")
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}, Orphan: both, Adopt: keys{"A": "pi:A"}})
	plant.Equal(t, "the mark's change", f.audit(api.AuditFilter{Action: "adopt"})[0].Changes, map[string]plan.Edit{mapping.MarkKey: {Old: oldMark, New: f.mark("pi:A")}})

	rebuilt.AddTags("LATE")
	plant.Equal(t, "counts of the schedule", f.scheduledRun().Counts, api.Counts{Total: 2, Found: 1, Conflicts: 1})
	plant.Equal(t, "mark after the schedule", f.mark("pi:LATE"), lateMark)
	f.converges(outcome{Counts: api.Counts{Total: 2, Found: 2}, Adopt: keys{"LATE": "pi:LATE"}})

	f.pattern.TakeOverMarksFrom = nil
	f.converges(outcome{Counts: api.Counts{Total: 2, Found: 2}})
	rebuilt.Record("A", time.Hour, 1)
	f.runtime.PutTask(plant.Task())
	f.AwaitValues(1)
}
