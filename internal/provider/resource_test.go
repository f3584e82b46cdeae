package provider_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestLifecycle(t *testing.T) {
	s := newScenario(t, "A", "B")
	s.pollOnly()
	ctx := t.Context()
	s.run(
		step{name: "create", plans: everything(create), between: func() { s.wantNames(); s.WantKeys() }, after: s.flows()},
		step{
			name: "update", plans: everything(update),
			edit: func(c *plant.Config) {
				c.Source.Limits, c.Destination.Description = &api.Limits{RequestsPerSecond: new(333.3)}, new("Production")
				c.Pattern.Mapping = &mapping.Spec{Properties: map[string]string{"name": "PI [tag.name]"}}
				c.Task.Paused = new(true)
			},
			after: func() {
				plant.Equal(t, "name", s.Series()["pi:B"].Name, "PI B")
				plant.AwaitTask(t, s.runtime.Client, api.TaskPaused)
			},
		},
		step{
			name: "rename in place, with no secrets at hand", plans: everything(update),
			edit: func(c *plant.Config) { c.Task.Paused = nil },
			try: func(c *plant.Config) {
				c.Source, c.Destination = c.Source.WithSecrets(nil), c.Destination.WithSecrets(nil)
				c.Source.Name, c.Destination.Name, c.Pattern.Name, c.Task.Name = "Werk Süd", "cloud 2", "boilers 2", "feed 2"
			},
			after: func() {
				s.wantNames("cloud 2", "Werk Süd", "boilers 2", "feed 2")
				s.flows()()
				plant.Equal(t, "values sent", s.CDF.Stats().DatapointsWritten, 2)
			},
		},
		step{
			name: "deleted behind Terraform's back", plans: everything(create),
			before: func() {
				plant.Must(t, s.runtime.Endpoints().Delete(ctx, "Werk Süd"))
				plant.Must(t, s.runtime.Endpoints().Delete(ctx, "cloud 2"))
				plant.Must(t, s.runtime.Patterns().Delete(ctx, "boilers 2"))
				plant.Must(t, s.runtime.Tasks().Delete(ctx, "feed 2"))
			},
			after: s.flows(),
		},
		step{
			name: "an endpoint deleted and a task edited behind Terraform's back", plans: actions{source: create, task: update},
			before: func() {
				plant.Must(t, s.runtime.Endpoints().Delete(ctx, "plant"))
				s.runtime.PutTask(api.Task{Name: "feed", Pattern: "boilers", HistoryStart: "*-1d", Paused: new(true)})
			},
			after: s.flows(),
		},
		step{name: "destroy", plans: everything(destroy), base: resource.TestStep{Destroy: true}, after: func() {
			s.wantNames()
			s.WantKeys("pi:A", "pi:B")
			s.AwaitValues(4)
		}},
	)
}

func TestImport(t *testing.T) {
	ids := map[string]string{source: "plant", destination: "cloud", pattern: "boilers", task: "feed"}
	existing := func(t *testing.T) *scenario {
		s := newScenario(t, "A")
		// Empty collections and zeros must not come back as null.
		stored := plant.Pattern()
		for _, p := range []*api.Pattern{&stored, s.config.Pattern} {
			p.Tags, p.MaxOrphans, p.Description = []string{}, new(0), new("")
			p.Mapping = &mapping.Spec{Metadata: map[string]string{}, KeepInSync: []string{}, AdditionalMatches: map[string][]string{"externalId": {"old_[tag.name]"}}}
			p.WebIDs, p.Exclude, p.KeepInSyncOff, p.TestTagCount, p.PageSize = []string{"F1DPnone"}, []string{"X*"}, []string{"Y*"}, new(5), new(10)
			p.OnKeyChange, p.TakesOverFrom, p.TakeOverMarksFrom = new(api.KeepKeys), []string{"old"}, []string{"11111111-2222-3333-4444-555555555555"}
			p.Schedule, p.ScheduleTimeZone, p.OrphanRetentionDays = new("0 2 1 1 *"), new("Europe/Oslo"), new(0)
			p.Queries = append(p.Queries, api.Query{
				Name: "full", NameMask: new("A"), PointType: new("Float*"), PointClass: new("classic"), PointSource: new("Lab"), InstrumentTag: new("*"), Description: new("*"),
			})
		}
		s.runtime.PutEndpoint(s.SourceEndpoint())
		s.runtime.PutEndpoint(s.DestinationEndpoint())
		s.runtime.Apply(stored)
		s.runtime.PutTask(plant.Task())
		return s
	}
	t.Run("by command", func(t *testing.T) {
		var steps []step
		for _, address := range []string{source, destination, pattern, task} {
			steps = append(steps, step{name: address, base: resource.TestStep{ResourceName: address, ImportState: true, ImportStateId: ids[address], ImportStatePersist: true}})
		}
		existing(t).run(append(steps, step{name: "the plan is empty", plans: actions{}})...)
	})
	t.Run("by block", func(t *testing.T) {
		s := existing(t)
		for address, id := range ids {
			s.config.Extra += fmt.Sprintf("import {\n to = %s\n id = %q\n}\n", address, id)
		}
		s.run(step{name: "nothing is changed", plans: actions{}, after: s.flows()})
	})
}

func TestAnotherRuntimeIsAnError(t *testing.T) {
	s := newScenario(t)
	other := plant.NewRuntime(t)
	s.config.Pattern, s.config.Task = nil, nil
	// One after the other, so that only the first is looked at.
	s.config.Destination.Description = new("${" + source + ".name}")
	s.run(
		step{name: "create"},
		step{name: "another address", try: func(c *plant.Config) { c.Provider["address"] = other.Address }, fails: &message{"", "held by another runtime"}},
		step{name: "the same runtime after a restart", before: func() { s.runtime.Stop(); s.runtime.Start() }, plans: actions{}},
	)
}
