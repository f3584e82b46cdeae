package store

import "testing"

func TestSupersededLeaseRecordsNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("a", pair("s", "d"))
		before, old := f.streams(owner), f.lease(owner)
		oldLedger, current := f.ledger(old), f.lease(owner)
		must(f.StartUnit(f.ctx, Unit{Kind: old.Kind, ID: owner, Shard: 1}))
		checkpoints := []Checkpoint{{StreamID: before[0].ID, Progress: Progress{Copied: 1}, Losses: []Loss{{Reason: "cut", Events: 1}}}}

		f.equal("progress", oldLedger.SaveProgress(f.ctx, old, checkpoints), ErrSuperseded)
		f.equal("poll", f.SaveReport(f.ctx, old, Report{PolledAt: 1}), ErrSuperseded)
		f.equal("error", f.ReportError(f.ctx, old, "down"), ErrSuperseded)
		f.equal("incident", f.SaveIncident(f.ctx, old, &Incident{}), ErrSuperseded)
		f.equal("stored", []any{f.streams(owner), f.rows("losses") + f.rows("incidents"), must(f.Report(f.ctx, old.Unit))}, []any{before, 0, Report{}})
		f.equal("the current lease, after another shard started", f.ledger(current).SaveProgress(f.ctx, current, checkpoints), nil)
	})
}

func TestReportOutlivesARestartUntilAPollSucceeds(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("never run", must(f.Report(f.ctx, Unit{ID: 1})), Report{})
		lease := f.lease(1)
		state := TaskState{
			Covered: 1<<60 + 1, Feed: "channels", All: Sweep{1, 2, 3, 4}, Recent: Sweep{5, 6, 7, 8},
			Deleted: 9, DeletedSince: 10, Notices: map[string]string{"traits": "a\x00b"}, Finished: "v1",
		}
		f.ok(f.SaveReport(f.ctx, lease, Report{PolledAt: 5, State: state}))
		f.ok(f.ReportError(f.ctx, lease, "down"))
		lease = f.lease(1)
		f.equal("restarted", must(f.Report(f.ctx, lease.Unit)), Report{PolledAt: 5, Error: "down", State: state})
		f.ok(f.SaveReport(f.ctx, lease, Report{PolledAt: 6}))
		f.equal("polled", must(f.Report(f.ctx, lease.Unit)), Report{PolledAt: 6})
	})
}
