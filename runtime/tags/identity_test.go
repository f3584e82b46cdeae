package tags_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestConflicts(t *testing.T) {
	long := strings.Repeat("x", 300)
	for _, test := range []struct {
		name   string
		setUp  func(*fixture)
		tags   []string
		reason string
	}{
		{"another source's mark", func(f *fixture) {
			f.AddTags("A")
			f.CreateSeries(plant.Series{ExternalID: "pi:A", Metadata: map[string]string{mapping.MarkKey: "11111111-2222-3333-4444-555555555555/2"}})
		}, []string{"A"}, "marked as the copy of another source"},
		{"two sources on one key", func(f *fixture) {
			f.pattern.Mapping = &mapping.Spec{Key: new("pi:[tag.description]")}
			f.edit("GOOD", func(p *pi.Point) { p.Descriptor = "GOOD" })
			plant.Must(f.t, f.PI.AddPoint(pi.Point{Name: "A", Descriptor: "same"}))
			plant.Must(f.t, f.PI.AddPoint(pi.Point{Name: "B", Descriptor: "same"}))
		}, []string{"A", "B"}, "maps to the same destination tag"},
		{"a type clash", func(f *fixture) {
			f.AddTags("A")
			f.CreateSeries(plant.Series{ExternalID: "pi:A", IsString: true})
		}, []string{"A"}, "cannot hold"},
		{"fed by another pattern", func(f *fixture) {
			f.AddTags("A")
			other := plant.Pattern()
			other.Name, other.Queries, other.Tags = "other", nil, []string{"A"}
			f.runtime.Apply(other)
		}, []string{"A"}, `fed by pattern "other"`},
		{"too long a key", func(f *fixture) { f.AddTags(long) }, []string{long}, "longer than 255"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "GOOD")
			test.setUp(f)
			before, n := f.Series(), len(test.tags)
			want := outcome{Counts: api.Counts{Total: 1 + n, Missing: 1, Conflicts: n}, Create: keys{"GOOD": "pi:GOOD"}}
			preview := f.plans(want)
			plant.Equal(t, "tags in conflict", slices.Sorted(maps.Keys(preview.Names.Conflicts)), test.tags)
			plant.Contains(t, warning(preview.Warnings, "destination"), test.tags[0]+": ", test.reason)

			f.converges(want)
			after := f.Series()
			delete(after, "pi:GOOD")
			plant.Equal(t, "the other series", after, before)
		})
	}
}

func TestSourceRenameKeepsThePair(t *testing.T) {
	f := newFixture(t, "OLD")
	f.apply()
	f.edit("OLD", func(p *pi.Point) { p.Name = "NEW" })
	f.converges(outcome{Counts: api.Counts{Total: 1, OutOfSync: 1}, Update: edits{"NEW": {"name": {Old: "OLD", New: "NEW"}}}})
	f.Record("NEW", time.Hour, 1, 2)
	f.runtime.PutTask(plant.Task())
	f.AwaitValues(2)
	f.WantKeys("pi:OLD")
}

func TestNewTagInheritsOnlyOnceTheOldIsGone(t *testing.T) {
	f := newFixture(t, "A")
	f.pattern.Queries, f.pattern.Tags, f.pattern.Mapping = nil, []string{"A"}, &mapping.Spec{KeepInSync: []string{}}
	f.apply()
	oldMark := f.mark("pi:A")
	f.edit("A", func(p *pi.Point) { p.Name = "RETIRED" })
	f.AddTags("A")
	f.plans(outcome{Counts: api.Counts{Total: 1, Conflicts: 1}, Orphan: keys{"A": "pi:A"}})

	plant.Must(t, f.PI.DeletePoint("RETIRED"))
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}, Orphan: keys{"A": "pi:A"}, Adopt: keys{"A": "pi:A"}})
	if mark := f.mark("pi:A"); mark == oldMark || mark == "" {
		t.Errorf("the mark is %q, want that of the new tag", mark)
	}
}

func TestReusedPointID(t *testing.T) {
	for _, test := range []struct {
		name, key string
		want      outcome
	}{
		{"it is a new tag", "pi:[tag.name]", outcome{Counts: api.Counts{Total: 1, Missing: 1}, Create: keys{"STRANGER": "pi:STRANGER"}}},
		{"it never takes over a key made from the id", "pi:[tag.id]", outcome{Counts: api.Counts{Total: 1, Conflicts: 1}, Orphan: keys{"A": "pi:7"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.pattern.Mapping = &mapping.Spec{Key: &test.key}
			plant.Must(t, f.PI.AddPoint(pi.Point{ID: 7, Name: "A"}))
			f.apply()
			before := f.Series()
			plant.Must(t, f.PI.DeletePoint("A"))
			plant.Must(t, f.PI.AddPoint(pi.Point{ID: 7, Name: "STRANGER", Created: time.Now().Add(time.Minute)}))
			f.converges(test.want)
			after := f.Series()
			delete(after, "pi:STRANGER")
			plant.Equal(t, "the old tag's copy", after, before)
		})
	}
}

func TestDeletedSeriesIsMadeAndFilledAgain(t *testing.T) {
	f := newFixture(t, "A")
	f.Record("A", time.Hour, 1, 2, 3)
	f.apply()
	f.runtime.PutTask(plant.Task())
	plant.AwaitTask(t, f.runtime.Client, api.TaskFollowing)
	f.DeleteSeries("pi:A")
	_, err := f.runtime.TryApply(f.pattern, f.plans(outcome{Counts: api.Counts{Total: 1, Missing: 1}, Create: keys{"A": "pi:A"}}))
	plant.Must(t, err)
	f.AwaitValues(3)
}

func TestOrphanStopsMovingValuesUntilItIsSelectedAgain(t *testing.T) {
	f := newFixture(t, "A", "B")
	f.apply()
	f.pattern.Queries, f.pattern.Tags = nil, []string{"A"}
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}, Orphan: keys{"B": "pi:B"}})
	f.Record("A", time.Hour, 1)
	f.Record("B", time.Hour, 2, 3)
	f.runtime.PutTask(plant.Task())
	plant.AwaitTask(t, f.runtime.Client, api.TaskFollowing)
	f.AwaitValues(1)
	f.WantKeys("pi:A", "pi:B")

	f.pattern.Tags = []string{"A", "B"}
	_, err := f.runtime.TryApply(f.pattern, f.plans(outcome{Counts: api.Counts{Total: 2, Found: 2}, Adopt: keys{"B": "pi:B"}}))
	plant.Must(t, err)
	f.AwaitValues(3)
}

func TestRecreatingResendsNothingAndLeavesNoGap(t *testing.T) {
	for _, name := range []string{"boilers", "under another name"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "A")
			task := plant.PollingTask()
			f.Record("A", time.Hour, 1, 2, 3)
			f.apply()
			f.runtime.PutTask(task)
			plant.AwaitTask(t, f.runtime.Client, api.TaskFollowing)
			plant.Must(t, f.runtime.Tasks().Delete(t.Context(), task.Name))
			plant.Must(t, f.runtime.Patterns().Delete(t.Context(), f.pattern.Name))

			f.Record("A", 30*time.Minute, 4)
			f.pattern.Name, task.Pattern = name, name
			f.apply()
			f.runtime.PutTask(task)
			plant.AwaitTask(t, f.runtime.Client, api.TaskFollowing)
			f.AwaitValues(4)
			plant.Equal(t, "values sent", f.CDF.Stats().DatapointsWritten, 4)
		})
	}
}
