package store

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestResourceIsKeptAsWrittenAndFoundInAnyCase(t *testing.T) {
	onBoth(t, func(f fixture) {
		want := pattern{
			ID: must(f.patterns.Reserve(f.ctx, "Kjøler")), Revision: 1, State: state{"sealed"},
			Spec: api.Pattern{Name: "Kjøler", Tags: []string{}, Policies: api.Policies{MaxCreates: new(0)}},
		}
		f.ok(f.patterns.Save(f.ctx, want))
		got := must(f.patterns.Get(f.ctx, "KJØLER"))
		f.equal("by name", got, want)
		f.equal("an empty list stays apart from none", []bool{got.Spec.Tags == nil, got.Spec.Queries == nil}, []bool{false, true})
		f.equal("by id", must(f.patterns.ByID(f.ctx, want.ID)), want)
		f.equal("second reserve", errOf(f.patterns.Reserve(f.ctx, "kjøler")), ErrTaken)

		tasks := Resources[api.Task, state]{f.Store}
		f.equal("another kind by name", errOf(tasks.Get(f.ctx, "Kjøler")), ErrNotFound)
		f.equal("another kind by id", errOf(tasks.ByID(f.ctx, want.ID)), ErrNotFound)
		f.ok(errOf(tasks.Reserve(f.ctx, "Kjøler")))
	})
}

func TestListHasOnlySavedResourcesByName(t *testing.T) {
	onBoth(t, func(f fixture) {
		for _, name := range []string{"c", "B", "deleted", "a"} {
			f.create(name)
		}
		f.ok(f.patterns.Delete(f.ctx, "DELETED"))
		reserved := must(f.patterns.Reserve(f.ctx, "reserved"))

		var names []string
		for _, r := range must(f.patterns.List(f.ctx)) {
			names = append(names, r.Spec.Name)
		}
		f.equal("names", names, []string{"a", "B", "c"})
		f.equal("reserved", errOf(f.patterns.Get(f.ctx, "reserved")), ErrNotFound)
		f.equal("owner of a reserved name", must(f.patterns.OwnerID(f.ctx, "Reserved")), reserved)
		f.equal("owner of an unknown name", must(f.patterns.OwnerID(f.ctx, "unknown")), int64(0))
	})
}

func TestRename(t *testing.T) {
	onBoth(t, func(f fixture) {
		id, deleted := f.create("old", pair("s1", "d1")), f.create("deleted", pair("s2", "d2"))
		f.create("taken")
		f.ok(f.patterns.Delete(f.ctx, "deleted"))
		rename := func(name string) error { return f.patterns.Save(f.ctx, pattern{ID: id, Spec: api.Pattern{Name: name}}) }

		f.equal("to a name in use", rename("TAKEN"), ErrTaken)
		f.equal("to its own in another case", rename("OLD"), nil)
		f.equal("to a deleted one's", rename("deleted"), nil)
		f.equal("new name", must(f.patterns.Get(f.ctx, "deleted")).ID, id)
		f.equal("old name", errOf(f.patterns.Get(f.ctx, "old")), ErrNotFound)
		f.equal("pairs of both", []int{len(f.pairsOf(id)), len(f.pairsOf(deleted))}, []int{1, 1})
	})
}

func TestSaveUnderAnUnknownIDIsRefused(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("save", f.patterns.Save(f.ctx, pattern{ID: 7, Spec: api.Pattern{Name: "a"}}), ErrNotFound)
	})
}

func TestRevisionRisesWithSpecAndPairsOnly(t *testing.T) {
	onBoth(t, func(f fixture) {
		r := must(f.patterns.ByID(f.ctx, f.create("a")))
		r.State.Secret = "new"
		f.ok(f.patterns.SaveState(f.ctx, r))
		f.ok(f.SavePairs(f.ctx, r.ID, scope, nil))
		f.equal("after a new state and no pairs", must(f.patterns.ByID(f.ctx, r.ID)), r)

		f.ok(f.patterns.Save(f.ctx, r))
		f.ok(f.SavePairs(f.ctx, r.ID, scope, []plan.Pair{pair("s1", "d1")}))
		f.equal("after a spec and a pair", must(f.patterns.ByID(f.ctx, r.ID)).Revision, r.Revision+2)
	})
}

func TestDeleteWipesTheStateForGood(t *testing.T) {
	onBoth(t, func(f fixture) {
		r := pattern{ID: f.create("a"), Spec: api.Pattern{Name: "a"}, State: state{"sealed"}}
		f.ok(f.patterns.Save(f.ctx, r))
		f.ok(f.patterns.Delete(f.ctx, "a"))
		f.ok(f.patterns.Delete(f.ctx, "a"))
		f.ok(f.patterns.SaveState(f.ctx, r))
		f.equal("get", errOf(f.patterns.Get(f.ctx, "a")), ErrNotFound)
		f.equal("rows with content", f.rows("resources WHERE spec <> '{}' OR state <> '{}'"), 0)
	})
}

func TestResourceMadeAgainKeepsItsPairsButNotItsReport(t *testing.T) {
	onBoth(t, func(f fixture) {
		id := f.create("a", pair("s1", "d1"))
		lease := f.lease(id)
		f.ok(f.SaveReport(f.ctx, lease, Report{PolledAt: series.Now()}))
		f.ok(f.ReportError(f.ctx, lease, "down"))
		f.ok(f.patterns.Delete(f.ctx, "a"))

		f.equal("id", f.create("A"), id)
		f.equal("fed by", f.storedPairs(id)[0].FedBy, "A")
		f.equal("report", must(f.Report(f.ctx, lease.Unit)), Report{})
	})
}
