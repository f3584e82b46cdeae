package tags_test

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// scheduledRun waits for a run that began after the call, and returns the pattern's state.
func (f *fixture) scheduledRun() (state api.PatternState) {
	f.t.Helper()
	// The first to end may have read the tags before the call.
	for range 2 {
		since := time.Now()
		state = plant.AwaitStatus(f.t, f.runtime.Client, "a scheduled run", func(s api.Status) bool { return s.Patterns[0].LastRunAt.After(since) }).Patterns[0]
	}
	return state
}

// written says which of the three things that policies govern have been done.
type written struct{ Created, Updated, Adopted bool }

func TestPolicies(t *testing.T) {
	all := func(policy string) api.Policies {
		return api.Policies{CreateMissing: &policy, UpdateOnDrift: &policy, AdoptExisting: &policy}
	}
	for _, test := range []struct {
		name                string
		policies            api.Policies
		bySchedule, byApply written
	}{
		{"by default nothing is created, and adoption is reviewed", api.Policies{}, written{Updated: true}, written{Updated: true, Adopted: true}},
		{"never holds for an apply too", api.Policies{CreateMissing: new(api.Never), UpdateOnDrift: new(api.Never)}, written{}, written{Adopted: true}},
		{"manual waits for an apply", all(api.Manual), written{}, written{true, true, true}},
		{"auto needs no apply", all(api.Auto), written{true, true, true}, written{true, true, true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "DRIFTS")
			f.apply()
			f.pattern.Policies = test.policies
			f.pattern.Schedule = new("1s")
			f.apply()
			f.CreateSeries(plant.Series{ExternalID: "pi:THEIRS"})
			f.AddTags("THEIRS", "NEW")
			f.edit("DRIFTS", func(p *pi.Point) { p.EngineeringUnits = "bar" })
			done := func() written {
				series := f.Series()
				_, created := series["pi:NEW"]
				return written{created, series["pi:DRIFTS"].Unit == "bar", f.runtime.Plan(f.pattern).Changes.AdoptCount == 0}
			}
			f.scheduledRun()
			plant.Equal(t, "written by the schedule", done(), test.bySchedule)
			f.apply()
			plant.Equal(t, "written by an apply", done(), test.byApply)
		})
	}
}

func TestMissingTagsThatAreNotCreatedAreNamed(t *testing.T) {
	f := newFixture(t, "A")
	f.pattern.CreateMissing = nil
	preview := f.plans(outcome{Counts: api.Counts{Total: 1, Missing: 1}})
	plant.Contains(t, warning(preview.Warnings, "create_missing"), `"manual" (1): A`)
}

func TestLimitsStopARun(t *testing.T) {
	for _, test := range []struct {
		attribute string
		change    func(*fixture)
		limit     func(*api.Policies, int)
		says      string
		next      outcome
	}{
		{
			"max_creates", func(f *fixture) { f.AddTags("C") }, func(p *api.Policies, n int) { p.MaxCreates = &n }, "more than the limit of 0",
			outcome{Counts: api.Counts{Total: 3, Found: 2, Missing: 1}, Create: keys{"C": "pi:C"}},
		},
		{
			"max_orphans", func(f *fixture) { plant.Must(f.t, f.PI.DeletePoint("B")) }, func(p *api.Policies, n int) { p.MaxOrphans = &n }, "more than the limit of 0",
			outcome{Counts: api.Counts{Total: 1, Found: 1}, Orphan: keys{"B": "pi:B"}},
		},
	} {
		t.Run(test.attribute, func(t *testing.T) {
			f := newFixture(t, "A", "B")
			f.apply()
			f.pattern.CreateMissing, f.pattern.Schedule = new(api.Auto), new("1s")
			test.limit(&f.pattern.Policies, 0)
			f.apply()
			test.change(f)
			plant.Contains(t, f.scheduledRun().Error, test.says, test.attribute)
			_, err := f.runtime.TryPlan(f.pattern)
			plant.WantError(t, err, api.Invalid, test.attribute, test.says)

			test.limit(&f.pattern.Policies, 1)
			f.converges(test.next)
		})
	}
}

func TestScheduleReportsAnOutageAndRecovers(t *testing.T) {
	f := newFixture(t)
	f.pattern.CreateMissing, f.pattern.Schedule = new(api.Auto), new("1s")
	f.apply()
	f.Destination.Cut()
	f.AddTags("A")
	status := plant.AwaitStatus(t, f.runtime.Client, "the failure to show", func(s api.Status) bool { return s.Patterns[0].Error != "" })
	plant.Contains(t, status.Patterns[0].Error, `endpoint "cloud"`)
	f.Destination.Restore()
	plant.Equal(t, "error after the outage", f.scheduledRun().Error, "")
	f.WantKeys("pi:A")
}

func TestOutOfSync(t *testing.T) {
	f := newFixture(t)
	plant.Must(t, f.PI.AddPoint(pi.Point{Name: "A", Descriptor: "old text", EngineeringUnits: "bar"}))
	f.pattern.Mapping = &mapping.Spec{
		Properties: map[string]string{"description": "[tag.description]", "unit": "[tag.uom]"},
		Metadata:   map[string]string{"uom": "[tag.uom]", "text": "[tag.description]"},
		KeepInSync: []string{"unit", "metadata.uom"},
	}
	f.apply()
	f.EditSeries("pi:A", `{"name": {"set": "theirs"}, "metadata": {"add": {"owner": "them"}}}`)
	f.edit("A", func(p *pi.Point) { p.Descriptor = "new text" })
	f.plans(outcome{Counts: api.Counts{Total: 1, Found: 1}})

	want := plant.Series{ExternalID: "pi:A", Name: "theirs", Description: "old text", Unit: "kPa", Metadata: map[string]string{
		mapping.MarkKey: f.mark("pi:A"), "owner": "them", "text": "old text", "uom": "kPa",
	}}
	f.edit("A", func(p *pi.Point) { p.EngineeringUnits = "kPa" })
	f.converges(outcome{
		Counts: api.Counts{Total: 1, OutOfSync: 1},
		Update: edits{"A": {"unit": {Old: "bar", New: "kPa"}, "metadata.uom": {Old: "bar", New: "kPa"}}},
	})
	plant.Equal(t, "series", f.Series()["pi:A"], want)

	f.edit("A", func(p *pi.Point) { p.EngineeringUnits = "" })
	f.converges(outcome{Counts: api.Counts{Total: 1, OutOfSync: 1}, Update: edits{"A": {"unit": {Old: "kPa"}, "metadata.uom": {Old: "kPa"}}}})
}

func TestAdoption(t *testing.T) {
	legacy := &mapping.Spec{AdditionalMatches: map[string][]string{"externalId": {"first_[tag.name]", "second_[tag.name]"}}, KeepInSync: []string{}}
	for _, test := range []struct {
		name, updates string
		existing      []string
		adopted       string
		marked        bool
	}{
		{"an adopted series gets a mark", api.Auto, []string{"pi:A"}, "pi:A", true},
		{"no mark is written where updates are not allowed", api.Never, []string{"pi:A"}, "pi:A", false},
		{"the key outranks additional matches", api.Auto, []string{"first_A", "pi:A"}, "pi:A", true},
		{"additional matches count in order", api.Auto, []string{"first_A", "second_A"}, "first_A", true},
		{"the last additional match is tried", api.Auto, []string{"second_A"}, "second_A", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "A")
			f.pattern.Mapping, f.pattern.UpdateOnDrift = legacy, &test.updates
			for _, key := range test.existing {
				f.CreateSeries(plant.Series{ExternalID: key})
			}
			f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}, Adopt: keys{"A": test.adopted}})
			f.WantKeys(test.existing...)
			plant.Equal(t, "marked", f.mark(test.adopted) != "", test.marked)
		})
	}
}
