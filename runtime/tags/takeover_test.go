package tags_test

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestPairsMoveInEitherOrder(t *testing.T) {
	for _, steps := range []string{"narrow take", "take narrow", "destroy take", "take destroy"} {
		t.Run(steps, func(t *testing.T) {
			f := newFixture(t, "A", "B")
			f.apply()
			f.runtime.PutTask(plant.PollingTask())
			f.flows("A", "pi:A")
			f.runtime.AwaitCopied(1)
			giver := f.pattern
			giver.Exclude = []string{"A"}
			f.pattern.Name, f.pattern.Exclude, f.pattern.TakesOverFrom = "taker", []string{"B"}, []string{giver.Name}
			giving, taking := f.runtime.Plan(giver), f.plans(outcome{Counts: api.Counts{Total: 1, Found: 1}, Adopt: keys{"A": "pi:A"}})
			for step := range strings.FieldsSeq(steps) {
				var record api.Record[api.Pattern, api.PatternStatus]
				var err error
				switch step {
				case "narrow":
					record, err = f.runtime.TryApply(giver, giving)
				case "take":
					record, err = f.runtime.TryApply(f.pattern, taking)
				default:
					err = f.runtime.Patterns().Delete(t.Context(), giver.Name)
				}
				plant.Must(t, err)
				plant.Equal(t, "warnings of "+step, record.Warnings, nil)
			}
			f.plans(outcome{Counts: api.Counts{Total: 1, Found: 1}})
			plant.Equal(t, "the giver has more to do", f.runtime.Plan(giver).Changes.Pending(), false)
			task := plant.PollingTask()
			task.Name, task.Pattern = "second", "taker"
			f.runtime.PutTask(task)
			f.flows("A", "pi:A")
			plant.Equal(t, "values sent", f.CDF.Stats().DatapointsWritten, 2)
		})
	}
}

func TestScheduleTakesNoPairOver(t *testing.T) {
	f := newFixture(t)
	giver := f.pattern
	giver.Name = "giver"
	f.pattern.TakesOverFrom, f.pattern.Schedule = []string{giver.Name}, new("1s")
	f.apply()
	f.AddTags("A")
	f.runtime.Apply(giver)
	plant.Equal(t, "counts of the schedule", f.scheduledRun().Counts, api.Counts{Total: 1, Conflicts: 1})
}
