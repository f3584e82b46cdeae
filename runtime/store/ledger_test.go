package store

import (
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestLedgerKeepsTheSummaryAndTheRunCurrent(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.createInEveryState()
		lease, feed := f.lease(owner), feedOf(owner)
		ledger, ids := f.ledger(lease), map[series.TagID]int64{}
		for _, s := range f.streams(owner) {
			ids[s.SourceID] = s.ID
		}
		half := Progress{HistoryStart: "*", Cursor: Slot{At: 100 * second}, Owed: series.Ranges{{From: 0, To: 50 * second}}, Copied: 7, Lateness: time.Hour}
		f.ok(ledger.SaveProgress(f.ctx, lease, []Checkpoint{
			{StreamID: ids["new"], Progress: half, Losses: []Loss{{Reason: "cut", Events: 4}}},
			{StreamID: ids["following"], Progress: Progress{HistoryStart: "*", Copied: 15, Repaired: 3, Deleted: 3}},
		}))

		want := Summary{
			api.Progress{Tags: 8, Waiting: 1, Owing: 2, Stopped: 1, Off: 1, Copied: 42, Rejected: 9, Repaired: 3},
			api.Standing{
				States:      map[string]int{"off": 1, "stopped": 1, "waiting": 1, "backfilling": 2, "repairing": 1, "current": 2},
				OwedSeconds: 110, BackfillPercent: 50, OldestLateSeconds: 3600,
			},
		}
		f.equal("as the ledger left it", must(f.LastSummary(f.ctx, feed)), want)
		feed.Revision++
		f.equal("counted afresh", must(f.Summary(f.ctx, feed)), want)
		f.equal("the run's values", must(f.Runs(f.ctx, api.RunFilter{})).Items[0].Values, api.Moved{Copied: 12, Repaired: 1, Deleted: 2, Rejected: 4})
	})
}

func TestSummaryIsCountedOnceForEachChangeOfTheFeed(t *testing.T) {
	onBoth(t, func(f fixture) {
		feed := feedOf(f.createInEveryState())
		f.ok(f.SavePairs(f.ctx, feed.OwnerID, scope, []plan.Pair{orphaned(pair("paid", "paid"))}))
		feed.Revision++
		f.equal("after a pair left", must(f.Summary(f.ctx, feed)).Copied, int64(10))

		for tries := 0; tries < 100 && must(f.LastSummary(f.ctx, feed)).Copied != 10; tries++ {
			must(f.Summary(f.ctx, feed)) // a starved machine may miss the time for storing it
		}
		f.ok(exec(f.ctx, f.writer, `DELETE FROM progress`))
		f.equal("with nothing changed, progress is not read", must(f.Summary(f.ctx, feed)).Copied, int64(10))
		feed.HistoryStart = "*-2d"
		f.equal("after history_start changed", must(f.Summary(f.ctx, feed)).Waiting, 7)
	})
}
