package store

import (
	"math"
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
			PairedAt: must(f.PairsTo(f.ctx, plan.Tag, scope, []string{"d1"}))[0].CreatedAt, Progress: Progress{Provisional: NoSlot},
		}})
	})
}

func TestProgressMakesTheRoundTrip(t *testing.T) {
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
			f.ok(f.Expire(f.ctx, series.Now()))
			f.equal("after "+after, f.streams(owner)[0].Progress, want)
		}

		f.ok(f.patterns.Save(f.ctx, pattern{ID: owner, Spec: api.Pattern{Name: "renamed"}}))
		check("a rename", someProgress)

		f.ok(f.patterns.Delete(f.ctx, "renamed"))
		f.ok(f.Expire(f.ctx, series.Now()))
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
		f.equal("troubles", must(f.Troubles(f.ctx, owner, scope, 9)), []api.Trouble{
			{Tag: "name of s", Reason: "cut", Values: 5 + 1<<40, First: at(10), Last: at(late), Sample: "third"},
			{Tag: "name of s", Reason: "dropped", Values: 1, First: at(7), Last: at(7), Sample: "only"},
		})
	})
}

func TestSummary(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a")
		f.equal("no pairs", must(f.Summary(f.ctx, owner, scope, "*")), api.Progress{})

		lost := []Loss{{Reason: "cut", Events: 2}, {Reason: "dropped", Events: 3}}
		checkpoints := map[string]Checkpoint{
			"following": {Progress: Progress{HistoryStart: "*", Copied: 10}, Losses: lost},
			"paid":      {Progress: Progress{HistoryStart: "*", Copied: 20, Owed: series.Ranges{}}},
			"owing":     {Progress: Progress{HistoryStart: "*", Owed: someProgress.Owed}},
			"rejoining": {Progress: Progress{HistoryStart: "*-1d"}},
			"stopped":   {Progress: Progress{Error: "gone"}},
			"orphan":    {Progress: someProgress, Losses: lost},
		}
		for source := range checkpoints {
			f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair(source, source)}))
		}
		f.record(owner, checkpoints)
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair("new", "new"), orphaned(pair("orphan", "orphan"))}))

		f.equal("summary", must(f.Summary(f.ctx, owner, scope, "*")), api.Progress{Tags: 6, Waiting: 2, Owing: 1, Stopped: 1, Copied: 30, Rejected: 5})
		f.equal("errors go first", must(f.Troubles(f.ctx, owner, scope, 1)), []api.Trouble{{Tag: "name of stopped", Reason: "gone"}})
	})
}
