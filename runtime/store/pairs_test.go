package store

import (
	"strconv"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestTakeover(t *testing.T) {
	fed := func(fixture, string, int64, plan.Pair) {}
	orphan := func(f fixture, _ string, id int64, p plan.Pair) {
		f.ok(f.SavePairs(f.ctx, id, scope, []plan.Pair{orphaned(p)}))
	}
	destroy := func(f fixture, name string, _ int64, _ plan.Pair) { f.ok(f.patterns.Delete(f.ctx, name)) }
	tests := []struct {
		name                  string
		holder                func(f fixture, name string, id int64, p plan.Pair)
		sameOwner, sameSource bool
		want                  error
	}{
		{name: "another pattern's fed pair is kept", holder: fed, sameSource: true, want: ErrFed},
		{name: "a fed pair of another source is kept", holder: fed, sameOwner: true, want: ErrFed},
		{name: "a pair is saved again", holder: fed, sameOwner: true, sameSource: true},
		{name: "an orphan is revived", holder: orphan, sameOwner: true, sameSource: true},
		{name: "an orphan gives way to another source", holder: orphan, sameOwner: true},
		{name: "an orphan gives way to another pattern", holder: orphan, sameSource: true},
		{name: "a destroyed pattern's pair gives way", holder: destroy, sameSource: true},
	}
	onBoth(t, func(f fixture) {
		for _, tt := range tests {
			held, wanted := pair("held", tt.name), pair("other", tt.name)
			holder := f.create(tt.name, held)
			tt.holder(f, tt.name, holder, held)
			taker := holder
			if !tt.sameOwner {
				taker = f.create("taker: " + tt.name)
			}
			if tt.sameSource {
				wanted = held
			}
			f.equal(tt.name, f.SavePairs(f.ctx, taker, scope, []plan.Pair{wanted}), tt.want)
			if tt.want != nil {
				taker, wanted = holder, held
			}
			got := must(f.PairsTo(f.ctx, plan.Tag, scope, []string{tt.name}))
			f.equal(tt.name, []any{len(got), got[0].OwnerID, got[0].Pair}, []any{1, taker, wanted})
		}
	})
}

func TestOnlyOneOfRacingPatternsGetsADestination(t *testing.T) {
	onBoth(t, func(f fixture) {
		errs := make([]error, 6)
		owners := make([]int64, len(errs))
		for i := range owners {
			owners[i] = f.create(strconv.Itoa(i))
		}
		var group sync.WaitGroup
		for i, owner := range owners {
			group.Go(func() { errs[i] = f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair(strconv.Itoa(i), "d")}) })
		}
		group.Wait()
		winner := must(f.PairsTo(f.ctx, plan.Tag, scope, []string{"d"}))[0].OwnerID
		for i, owner := range owners {
			want := ErrFed
			if owner == winner {
				want = nil
			}
			f.equal("save", errs[i], want)
		}
	})
}

func TestFedByNamesOnlyAnOwnerThatFeeds(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("Live", pair("fed", "d1"), pair("orphan", "d2"), pair("moved", "d3"))
		f.create("destroyed", pair("left", "d4"))
		f.ok(f.patterns.Delete(f.ctx, "destroyed"))
		// An orphan from an old plan must not stop the pair that has replaced it.
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{orphaned(pair("orphan", "d2")), orphaned(pair("moved", "before"))}))
		f.ok(f.SavePairs(f.ctx, f.create("elsewhere"), "cdf/other", []plan.Pair{pair("fed", "d1")}))

		got := map[string]string{}
		for _, p := range must(f.PairsFrom(f.ctx, plan.Tag, scope, []string{"fed", "orphan", "moved", "left", "unknown"})) {
			got[p.SourceID] += p.FedBy
		}
		f.equal("fed by", got, map[string]string{"fed": "Live", "orphan": "", "moved": "Live", "left": ""})
	})
}

func TestPairKeepsItsAgeWhileItsDestinationStays(t *testing.T) {
	onBoth(t, func(f fixture) {
		renamed := pair("s", "d1")
		renamed.SourceName = "new name"
		owner := f.create("a", pair("s", "d1"))
		for _, tt := range []struct {
			name, scope string
			pair        plan.Pair
			keeps       bool
		}{
			{"renamed source", scope, renamed, true},
			{"new destination tag", scope, pair("s", "d2"), false},
			{"same id in another project", "cdf/other", pair("s", "d2"), false},
		} {
			must(f.writer.ExecContext(f.ctx, `UPDATE pairs SET created_at = 1`))
			f.ok(f.SavePairs(f.ctx, owner, tt.scope, []plan.Pair{tt.pair}))
			got := f.storedPairs(owner)[0]
			f.equal(tt.name, []any{got.Pair, got.Scope, got.CreatedAt == 1}, []any{tt.pair, tt.scope, tt.keeps})
		}
	})
}

func TestLookupsSpanSeveralQueries(t *testing.T) {
	onBoth(t, func(f fixture) {
		var pairs []plan.Pair
		var ids []string
		for i := range valuesPerQuery + 1 {
			id := strconv.Itoa(i)
			pairs, ids = append(pairs, pair(id, id)), append(ids, id)
		}
		f.create("a", pairs...)
		f.equal("pairs, each asked for twice", len(must(f.PairsTo(f.ctx, plan.Tag, scope, append(ids, ids...)))), len(pairs))
		f.equal("pairs for no ids", len(must(f.PairsTo(f.ctx, plan.Tag, scope, nil))), 0)
	})
}
