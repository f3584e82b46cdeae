package store

import "testing"

func TestSupersededLeaseRecordsNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a", pair("s", "d"))
		before, old := f.streams(owner), f.lease(owner)
		current := f.lease(owner)
		must(f.StartUnit(f.ctx, Unit{Kind: old.Kind, ID: owner, Shard: 1}))
		checkpoints := []Checkpoint{{StreamID: before[0].ID, Progress: Progress{Copied: 1}, Losses: []Loss{{Reason: "cut", Events: 1}}}}

		f.equal("progress", f.SaveProgress(f.ctx, old, checkpoints), ErrSuperseded)
		f.equal("poll", f.ReportPolled(f.ctx, old, 1), ErrSuperseded)
		f.equal("error", f.ReportError(f.ctx, old, "down"), ErrSuperseded)
		f.equal("stored", []any{f.streams(owner), f.rows("losses"), must(f.Report(f.ctx, old.Unit))}, []any{before, 0, Report{}})
		f.equal("the current lease, after another shard started", f.SaveProgress(f.ctx, current, checkpoints), nil)
	})
}

func TestReportOutlivesARestartUntilAPollSucceeds(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("never run", must(f.Report(f.ctx, Unit{ID: 1})), Report{})
		lease := f.lease(1)
		f.ok(f.ReportPolled(f.ctx, lease, 5))
		f.ok(f.ReportError(f.ctx, lease, "down"))
		lease = f.lease(1)
		f.equal("restarted", must(f.Report(f.ctx, lease.Unit)), Report{PolledAt: 5, Error: "down"})
		f.ok(f.ReportPolled(f.ctx, lease, 6))
		f.equal("polled", must(f.Report(f.ctx, lease.Unit)), Report{PolledAt: 6})
	})
}
