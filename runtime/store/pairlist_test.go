package store

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// everyPage follows a list to its end, with pages of one row.
func everyPage[T any](fetch func(api.Page) (api.List[T], error), name func(T) string) (names []string) {
	for page, more := (api.Page{Limit: 1}), true; more; {
		list := must(fetch(page))
		for _, item := range list.Items {
			names = append(names, name(item))
		}
		page.After, more = list.Next, list.Next != ""
	}
	return names
}

func named(source, name, key string) plan.Pair {
	p := pair(source, "d"+source)
	p.SourceName, p.DestinationKey = name, key
	return p
}

func (f fixture) listed(owner int64, filter api.PairFilter) []string {
	return everyPage(func(page api.Page) (api.List[api.Pair], error) {
		filter.Page = page
		f.ok(filter.Validate().Err())
		return f.ListPairs(f.ctx, owner, filter)
	}, func(p api.Pair) string { return p.SourceID })
}

func TestPairFilters(t *testing.T) {
	onBoth(t, func(f fixture) {
		digital, frozen, gone := named("2", "ba:2", "x\ny"), named("3", "BA_3", "x\nz"), named("4", "Kjøler%!", "w")
		digital.SourceType, frozen.Frozen = "Digital", true
		owner := f.create("boilers", named("1", "BA:1", "z*"), digital, frozen, gone, named("5", "kjøler%!", "v"))
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{orphaned(gone)}))
		f.create("other", named("6", "BA:6", "x"))
		type filter = api.PairFilter
		for _, tt := range []struct {
			name   string
			filter filter
			want   string
		}{
			{"all of one owner, by name and then id", filter{}, "1 2 3 4 5"},
			{"a mask ignores case", filter{SourceMask: "Ba:*"}, "1 2"},
			{"beyond ASCII too", filter{SourceMask: "KJØLER%!"}, "4 5"},
			{"an underscore is no wildcard", filter{SourceMask: "??_*"}, "3"},
			{"nor is a percent sign", filter{SourceMask: "*%!"}, "4 5"},
			{"a set pages past what it leaves out", filter{SourceMask: "*[13]"}, "1 3"},
			{"an escape", filter{DestinationMask: `?\*`}, "1"},
			{"destination names go in their own order, whatever they hold", filter{DestinationMask: "*"}, "5 4 2 3 1"},
			{"both masks must fit", filter{SourceMask: "BA:*", DestinationMask: "X*"}, "2"},
			{"an id is exact", filter{DestinationID: "d2"}, "2"},
			{"and is no mask", filter{DestinationID: "d*"}, ""},
			{"another owner's id", filter{DestinationID: "d6"}, ""},
			{"type", filter{Type: "digital"}, "2"},
			{"kept in sync", filter{KeepInSync: new(true)}, "1 2 4 5"},
			{"not kept in sync", filter{KeepInSync: new(false)}, "3"},
			{"orphaned", filter{Orphaned: new(true)}, "4"},
			{"fed", filter{Orphaned: new(false)}, "1 2 3 5"},
		} {
			f.equal(tt.name, f.listed(owner, tt.filter), strings.Fields(tt.want))
		}
	})
}

func TestLastSync(t *testing.T) {
	onBoth(t, func(f fixture) {
		frozen := pair("frozen", "d2")
		frozen.Frozen = true
		owner := f.create("boilers", pair("fed", "d1"), frozen, pair("orphan", "d3"))
		f.ok(f.RecordRun(f.ctx, owner, 0, true))
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{orphaned(pair("orphan", "d3"))}))
		stale := func(when, want string) {
			f.equal(when, f.listed(owner, api.PairFilter{LastSyncOlderThan: "1d"}), strings.Fields(want))
			for _, p := range must(f.ListPairs(f.ctx, owner, api.PairFilter{})).Items {
				f.equal(when+": "+p.SourceID+" shows an old time", time.Since(p.LastSyncAt) > time.Hour, strings.Contains(want, p.SourceID))
			}
		}
		stale("at first", "")
		week := int64(7 * 24 * time.Hour)
		f.ok(exec(f.ctx, f.writer, `UPDATE pairs SET updated_at = updated_at - $1, synced_at = synced_at - $1`, week))
		f.ok(exec(f.ctx, f.writer, `UPDATE resources SET synced_at = synced_at - $1`, week))
		stale("a week later", "fed frozen orphan")
		f.ok(f.RecordRun(f.ctx, owner, 0, false))
		stale("after a trial", "fed frozen orphan")
		f.ok(f.RecordRun(f.ctx, owner, 0, true))
		stale("after a run", "frozen orphan")
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("frozen", "d2"), pair("orphan", "d3")}))
		stale("once all are kept in sync again", "")
	})
}

func TestEachOwnerHasItsOwnRetention(t *testing.T) {
	const day = 24 * time.Hour
	onBoth(t, func(f fixture) {
		for name, retention := range map[string]time.Duration{"day": day, "week": 7 * day, "ever": 0} {
			live, destroyed := f.create(name, pair(name, name)), f.create("destroyed "+name, pair("left "+name, "left "+name))
			f.ok(f.RecordRun(f.ctx, live, retention, true))
			f.ok(f.RecordRun(f.ctx, destroyed, retention, true))
			f.ok(f.SavePairs(f.ctx, live, scope, []plan.Pair{orphaned(pair(name, name))}))
			f.ok(f.patterns.Delete(f.ctx, "destroyed "+name))
		}
		var left []int
		for _, after := range []time.Duration{0, 2 * day, 10_000 * day} {
			f.ok(f.Expire(f.ctx, series.Now().Add(after), api.Retention{}))
			left = append(left, f.rows("pairs"))
		}
		f.equal("pairs left", left, []int{6, 4, 2})
	})
}
