package tags_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestChangedKey(t *testing.T) {
	for _, test := range []struct {
		policy    string
		want      outcome
		series    []string
		fed       string
		sent      int64
		abandoned []string
	}{
		{api.KeepKeys, outcome{Counts: api.Counts{Total: 2, Found: 1, Missing: 1}, Create: keys{"B": "new:B"}}, []string{"new:B", "pi:A"}, "pi:A", 1, nil},
		{api.RenameKeys, outcome{
			Counts: api.Counts{Total: 2, OutOfSync: 1, Missing: 1}, Create: keys{"B": "new:B"}, Update: edits{"A": {"externalId": {Old: "pi:A", New: "new:A"}}},
		}, []string{"new:A", "new:B"}, "new:A", 1, nil},
		{api.CreateKeys, outcome{
			Counts: api.Counts{Total: 2, Missing: 2}, Create: keys{"A": "new:A", "B": "new:B"}, Orphan: keys{"A": "pi:A"},
		}, []string{"new:A", "new:B", "pi:A"}, "new:A", 2, []string{"pi:A"}},
	} {
		t.Run(test.policy, func(t *testing.T) {
			f := newFixture(t, "A")
			f.apply()
			f.runtime.PutTask(plant.PollingTask())
			f.flows("A", "pi:A")
			f.runtime.AwaitCopied(1)
			f.AddTags("B")
			f.key("new:[tag.name]")
			_, err := f.runtime.TryPlan(f.pattern)
			plant.WantError(t, err, api.Invalid, "mapping.key", `"`+test.policy+`"`, "(1): A: pi:A would be new:A")

			f.pattern.OnKeyChange = &test.policy
			applied, err := f.runtime.TryApply(f.pattern, f.plans(test.want))
			plant.Must(t, err)
			f.WantKeys(test.series...)
			plant.Equal(t, "the pair's key", f.pairs()["A"].DestinationName, test.fed)
			var abandoned []string
			for _, e := range f.audit(api.AuditFilter{Action: api.Abandon}) {
				abandoned = append(abandoned, e.Key)
			}
			plant.Equal(t, "abandoned", abandoned, test.abandoned)

			f.AwaitValues(test.sent)
			f.runtime.AwaitCopied(1)
			// Only now, or the task's writes to a new tag would pass for the plan's.
			f.plans(outcome{Counts: applied.Status.Counts})
			f.pattern.OnKeyChange = nil
			f.converges(outcome{Counts: api.Counts{Total: 2, Found: 2}})
			f.flows("A", test.fed)
			plant.Equal(t, "values sent", f.CDF.Stats().DatapointsWritten, test.sent+1)

			f.key("third:[tag.name]")
			_, err = f.runtime.TryPlan(f.pattern)
			plant.WantError(t, err, api.Invalid, "mapping.key", "(2)")
		})
	}
}

func TestTemplateThatGivesTheSameKeysIsNoChange(t *testing.T) {
	f := newFixture(t, "A")
	f.apply()
	f.key("pi:[tag.name | upper]")
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}})
}

func TestPairThatCannotHaveItsNewKeyKeepsFlowing(t *testing.T) {
	for _, policy := range []string{api.RenameKeys, api.CreateKeys} {
		t.Run(policy, func(t *testing.T) {
			f := newFixture(t)
			f.add(pi.Point{Name: "TAKEN", Descriptor: "taken"}, pi.Point{Name: "EMPTY"}, pi.Point{Name: "X", Descriptor: "same"}, pi.Point{Name: "Y", Descriptor: "same"})
			f.apply()
			f.CreateSeries(plant.Series{ExternalID: "taken", IsString: true})
			f.key("[tag.description]")
			f.pattern.OnKeyChange = &policy
			f.converges(outcome{Counts: api.Counts{Total: 4, Conflicts: 4}})
			f.runtime.PutTask(plant.Task())
			f.flows("TAKEN", "pi:TAKEN")
		})
	}
}

func TestOrphanThatReturnsAfterAKeyChangeKeepsItsKey(t *testing.T) {
	f := newFixture(t, "A")
	f.apply()
	f.key("new:[tag.name]")
	f.pattern.Exclude = []string{"A"}
	f.apply()
	f.pattern.Exclude = nil
	plant.Contains(t, warning(f.runtime.Plan(f.pattern).Warnings, "mapping.key"), "keep the key", "A: pi:A")
	f.converges(outcome{Counts: api.Counts{Total: 1, Found: 1}, Adopt: keys{"A": "pi:A"}})
}

func TestTakingOverUnderAnotherKeyNeedsAChoice(t *testing.T) {
	f := newFixture(t, "A")
	f.apply()
	f.pattern.Name, f.pattern.TakesOverFrom = "taker", []string{"BOILERS", "never made"}
	f.key("new:[tag.name]")
	_, err := f.runtime.TryPlan(f.pattern)
	plant.WantError(t, err, api.Invalid, "mapping.key", "on_key_change")

	f.pattern.OnKeyChange = new(api.RenameKeys)
	f.converges(outcome{
		Counts: api.Counts{Total: 1, OutOfSync: 1}, Adopt: keys{"A": "new:A"}, Update: edits{"A": {"externalId": {Old: "pi:A", New: "new:A"}}},
	})
	f.WantKeys("new:A")
}
