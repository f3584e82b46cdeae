package tags_test

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// fixture runs one pattern through the runtime's API, between the simulators.
type fixture struct {
	t *testing.T
	*plant.Plant
	runtime *plant.Runtime
	pattern api.Pattern
}

func newFixture(t *testing.T, tags ...string) *fixture {
	t.Parallel()
	p, r := plant.Connected(t, tags...)
	return &fixture{t, p, r, plant.Pattern()}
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
