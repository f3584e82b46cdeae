package tags_test

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// fixture runs one pattern through the runtime's API, between the simulators.
type fixture struct {
	t *testing.T
	*plant.Plant
	runtime *plant.Runtime
	pattern api.Pattern
}

func newFixture(t *testing.T, tags ...string) *fixture {
	return newFixtureWith(t, pi.Config{}, tags...)
}

func newFixtureWith(t *testing.T, source pi.Config, tags ...string) *fixture {
	t.Parallel()
	f := &fixture{t, plant.NewWith(t, source, cdf.Config{}, tags...), plant.NewRuntime(t), plant.Pattern()}
	f.runtime.PutEndpoint(f.SourceEndpoint())
	f.runtime.PutEndpoint(f.DestinationEndpoint())
	return f
}

type (
	keys  = map[string]string
	edits = map[string]map[string]plan.Edit
)

// outcome is what a plan shows.
type outcome struct {
	Counts                api.Counts
	Create, Adopt, Orphan keys
	Update                edits
}

func (f *fixture) apply() { f.t.Helper(); f.runtime.Apply(f.pattern) }

// plans checks the next plan, and that making it writes nothing.
func (f *fixture) plans(want outcome) api.Preview {
	f.t.Helper()
	before := f.CDF.Stats().Writes
	p := f.runtime.Plan(f.pattern)
	plant.Equal(f.t, "plan", outcome{p.Counts, p.Changes.Create, p.Changes.Adopt, p.Changes.Orphan, p.Changes.Update}, want)
	plant.Equal(f.t, "writes by the plan", f.CDF.Stats().Writes-before, 0)
	return p
}

// converges checks the next plan, applies it, and checks that nothing is then left to do.
func (f *fixture) converges(want outcome) {
	f.t.Helper()
	record, err := f.runtime.TryApply(f.pattern, f.plans(want))
	plant.Must(f.t, err)
	f.plans(outcome{Counts: record.Status.Counts})
}

func (f *fixture) edit(tag string, edit func(*pi.Point)) {
	f.t.Helper()
	plant.Must(f.t, f.PI.EditPoint(tag, edit))
}

func (f *fixture) add(points ...pi.Point) {
	f.t.Helper()
	for _, p := range points {
		plant.Must(f.t, f.PI.AddPoint(p))
	}
}

func (f *fixture) key(template string) { f.pattern.Mapping = &mapping.Spec{Key: &template} }

// pairs returns the pattern's pairs, by source name.
func (f *fixture) pairs() map[string]api.Pair {
	f.t.Helper()
	list, err := f.runtime.Pairs(f.t.Context(), api.PairFilter{Pattern: f.pattern.Name})
	plant.Must(f.t, err)
	pairs := map[string]api.Pair{}
	for _, p := range list.Items {
		pairs[p.SourceName] = p
	}
	return pairs
}

func (f *fixture) audit(filter api.AuditFilter) []api.AuditEntry {
	f.t.Helper()
	filter.Kind = api.KindTag
	list, err := f.runtime.Audit(f.t.Context(), filter)
	plant.Must(f.t, err)
	return list.Items
}

// flows checks that a new value of a source tag reaches the series with the key, and no other.
func (f *fixture) flows(tag, key string) {
	f.t.Helper()
	stored, before := f.CDF.Stats().DatapointsStored, len(f.Datapoints(key))
	f.Record(tag, time.Hour-time.Duration(stored)*time.Minute, 1)
	f.AwaitValues(stored + 1)
	plant.Equal(f.t, "values of "+key, len(f.Datapoints(key)), before+1)
}

// whileDown hands the store to change while the runtime is stopped.
func (f *fixture) whileDown(change func(*store.Store)) {
	f.t.Helper()
	f.runtime.Stop()
	s, err := store.Open(f.t.Context(), store.SQLite, f.runtime.Home.File("tagsync.db"))
	plant.Must(f.t, err)
	change(s)
	plant.Must(f.t, s.Close())
	f.runtime.Start()
}

func (f *fixture) mark(key string) string { return f.Series()[key].Metadata[mapping.MarkKey] }

// warning returns the text of the warnings on an attribute.
func warning(warnings api.Problems, path string) (text string) {
	for _, w := range warnings {
		if w.Path.String() == path {
			text += w.Message + "\n"
		}
	}
	return text
}
