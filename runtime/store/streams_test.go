package store

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

var someProgress = Progress{
	HistoryStart: "*-30d", Floor: series.MinTime, Joined: 1_700_000_000_123_456_789,
	Cursor: Slot{1_700_000_001_123_456_789, math.MinInt64 + 1}, Provisional: Slot{series.MaxTime, math.MaxInt64},
	Owed:    series.Ranges{{From: series.MinTime, To: -1}, {From: 5, To: 1_700_000_000_123_456_789}},
	Density: 1e-13 / 3, Copied: 1 << 40, Error: "down",
	Takeover: 1, TakeoverEnd: 12, Abandoned: series.Ranges{{From: 33, To: 34}}, Digging: 3, Forecast: 35, Witness: 4, NoDeletesBefore: 5, OffSince: 6, LearnedAt: 7, Newest: 8, Lateness: 9, Repaired: 10, Deleted: 11,
	Snapshots: true, Uncompressed: true, Future: true,
	Doubted: series.Ranges{{From: 1, To: 2}}, Exposed: series.Ranges{{From: 31, To: 32}}, Skipped: series.Ranges{{From: 3, To: 4}}, Extras: []Tally{{series.Range{From: 5, To: 6}, 7}},
}

func TestStreamsAreTheFedTagPairsInScope(t *testing.T) {
	onBoth(t, func(f fixture) {
		element := pair("element", "d3")
		element.Kind = "element"
		owner := f.create("a", pair("fed", "d1"), pair("orphan", "d2"), element)
		f.create("b", pair("foreign", "d4"))
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{orphaned(pair("orphan", "d2"))}))
		f.ok(f.SavePairs(f.ctx, owner, "cdf/other", []plan.Pair{pair("elsewhere", "d5")}))

		id := f.streams(owner)[0].ID
		f.equal("streams", f.streams(owner), []Stream{{
			ID: id, SourceID: "fed", SourceName: "name of fed", SourceType: series.Float32, DestinationID: "d1", DestinationType: "numeric",
			PairedAt: must(f.PairsTo(f.ctx, plan.Tag, scope, []string{"d1"}))[0].CreatedAt, FormerFloor: series.MaxTime, Progress: Progress{Provisional: NoSlot},
		}})
	})
}

func TestProgressMakesTheRoundTrip(t *testing.T) {
	for field, value := range reflect.ValueOf(someProgress).Fields() {
		if value.IsZero() {
			t.Errorf("the sample leaves out %s", field.Name)
		}
	}
	onBoth(t, func(f fixture) {
		owner := f.create("a", pair("s", "d"))
		for _, want := range []Progress{someProgress, {Provisional: NoSlot}, someProgress} {
			f.record(owner, map[string]Checkpoint{"s": {Progress: want}})
			f.equal("progress", f.streams(owner)[0].Progress, want)
		}
	})
}

func TestProgressBelongsToTheTwoTags(t *testing.T) {
	onBoth(t, func(f fixture) {
		p := pair("s", "d")
		owner := f.create("a", p)
		f.record(owner, map[string]Checkpoint{"s": {Progress: someProgress}})
		check := func(after string, want Progress) {
			f.ok(f.Expire(f.ctx, series.Now(), api.Retention{}))
			f.equal("after "+after, f.streams(owner)[0].Progress, want)
		}

		f.ok(f.patterns.Save(f.ctx, pattern{ID: owner, Spec: api.Pattern{Name: "renamed"}}))
		check("a rename", someProgress)

		f.ok(f.patterns.Delete(f.ctx, "renamed"))
		f.ok(f.Expire(f.ctx, series.Now(), api.Retention{}))
		owner = f.create("successor", p)
		check("a destroy", someProgress)

		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{orphaned(p)}))
		owner = f.create("split", p)
		check("a split", someProgress)

		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("s", "made again")}))
		check("a new destination tag", Progress{Provisional: NoSlot})
	})
}

func TestLossesAddUpByReason(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a", pair("s", "d"))
		const late = 1 << 60
		for _, losses := range [][]Loss{
			{{"cut", 2, 20, 30, "first"}, {"dropped", 1, 7, 7, "only"}},
			{{"cut", 3, 10, 25, "second"}},
			{{"cut", 1 << 40, 15, late, "third"}},
		} {
			f.record(owner, map[string]Checkpoint{"s": {Losses: losses}})
		}
		at := series.Time.Std
		f.equal("troubles", f.troubles(feedOf(owner), 9), []api.Trouble{
			{Tag: "name of s", Reason: "cut", Values: 5 + 1<<40, First: at(10), Last: at(late), Sample: "third"},
			{Tag: "name of s", Reason: "dropped", Values: 1, First: at(7), Last: at(7), Sample: "only"},
		})
	})
}

func TestStreamIsAdoptedUnlessItsTagWasCreated(t *testing.T) {
	onBoth(t, func(f fixture) {
		matched := pair("s", "d")
		matched.MatchedOn = "external_id"
		f.equal("adopted", f.streams(f.create("a", matched))[0].Adopted, true)
	})
}

func TestTagThatIsMadeAgainInheritsTheFloor(t *testing.T) {
	onBoth(t, func(f fixture) {
		joined := func(floor series.Time) map[string]Checkpoint {
			return map[string]Checkpoint{"s": {Progress: Progress{HistoryStart: "*", Floor: floor}}}
		}
		owner := f.createWith("a", joined(100))
		other := f.create("b", pair("s", "still fed"))
		f.record(other, joined(50))
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("s", "made again")}))
		f.ok(f.Expire(f.ctx, series.Now(), api.Retention{}))
		f.equal("only from the tag that it replaces", f.streams(owner)[0].FormerFloor, series.Time(100))
		f.equal("under another history_start", must(f.Streams(f.ctx, Feed{OwnerID: owner, Scope: scope, HistoryStart: "*-1d"}))[0].FormerFloor, series.MaxTime)

		f.record(owner, map[string]Checkpoint{"s": {Progress: Progress{Error: "down"}}})
		f.equal("after a failure to join", f.streams(owner)[0].FormerFloor, series.Time(100))
		f.record(owner, joined(100))
		f.equal("once it has joined", f.streams(owner)[0].FormerFloor, series.MaxTime)
	})
}

func TestStreamsAmong(t *testing.T) {
	onBoth(t, func(f fixture) {
		feed := feedOf(f.create("p", pair("a1", "1"), pair("a2", "2"), pair("Ü3", "3"), pair("a*", "4"), orphaned(pair("a5", "5"))))
		all := []string{"a*", "a1", "a2", "Ü3"}
		for _, tt := range []struct {
			name        string
			masks, want []string
		}{
			{"a name ignores case, and gets its stream if it has none", []string{"NAME OF ü3"}, []string{"Ü3"}},
			{"a name that is not there", []string{"name of a5"}, nil},
			{"a tag that fits several comes once", []string{"*1", "name of a1", "name of a?"}, all[:3]},
			{"no mask is all", nil, all},
			{"many wildcards are all", slices.Repeat([]string{"*1"}, fewWildcards+1), all},
		} {
			var got []string
			for _, s := range must(f.StreamsAmong(f.ctx, feed, tt.masks)) {
				got = append(got, string(s.SourceID))
			}
			slices.Sort(got)
			f.equal(tt.name, got, tt.want)
		}
	})
}
