package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (f fixture) begin(owner int64) *Run {
	return must(f.BeginRun(f.ctx, owner, api.Run{Kind: api.KindPattern}))
}

func (f fixture) end(r *Run, outcome, failure string) {
	f.Helper()
	r.Outcome, r.Error = outcome, failure
	f.ok(f.EndRun(f.ctx, r))
}

func (f fixture) runLog(filter api.RunFilter) []string {
	lines, _ := allPages(func(page api.Page) (api.List[api.Run], error) {
		filter.Page = api.Page{After: page.After, Limit: 2}
		return f.Runs(f.ctx, filter)
	}, func(r api.Run) string { return fmt.Sprintf("%s %d %v %s", r.Outcome, r.Attempts, r.Changes, r.Error) })
	return lines
}

func TestRunLog(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner, other := f.create("a"), f.create("b")
		create := func(owner int64) { f.ok(f.AddAudit(f.ctx, owner, plan.Tag, []api.AuditEntry{{Action: "create"}})) }
		create(owner)
		f.begin(other)
		f.begin(owner)
		partial := f.begin(owner)
		create(owner)
		create(other)
		f.end(partial, api.RunFailed, "port 50001")
		for _, failure := range []string{"port 50002", "port 50003", "port 50004", "status 401", "status 503"} {
			f.end(f.begin(owner), api.RunFailed, failure)
		}

		f.equal("only runs that failed alike and did nothing share an entry", f.runLog(api.RunFilter{Name: "A"}), []string{
			"failed 1 map[] status 503", "failed 1 map[] status 401", "failed 3 map[] port 50004", "failed 1 map[create:1] port 50001", "interrupted 1 map[] ",
		})
		f.equal("another owner's goes on", f.runLog(api.RunFilter{Outcome: api.RunRunning}), []string{"running 1 map[] "})
		f.ok(f.InterruptRuns(f.ctx))
		f.equal("after a restart", f.runLog(api.RunFilter{Name: "b"}), []string{"interrupted 1 map[] "})
		f.equal("of another kind", f.runLog(api.RunFilter{Kind: api.KindTask}), []string(nil))
		f.equal("an unknown name", errOf(f.Runs(f.ctx, api.RunFilter{Name: "c"})), ErrNotFound)
	})
}

func TestRecordsOutlastTheirRetentionOnlyIfThatIsZero(t *testing.T) {
	type left struct{ Audit, Runs, Rejected int }
	onBoth(t, func(f fixture) {
		owner := f.createWith("a", map[string]Checkpoint{"s": {Losses: []Loss{{Reason: "cut", Events: 3}}}})
		f.end(f.begin(owner), api.RunSucceeded, "")
		f.begin(owner)
		entries := make([]api.AuditEntry, rowsPerTransaction+2)
		for i := range entries {
			entries[i].At = time.Now()
		}
		entries[len(entries)-1].At = time.Now().Add(10 * day)
		f.ok(f.AddAudit(f.ctx, owner, plan.Tag, entries))
		forEver := new("0d")
		for _, tt := range []struct {
			name  string
			after time.Duration
			keep  api.Retention
			want  left
		}{
			{"nothing goes early, however old the rejected values are", 89 * day, api.Retention{}, left{len(entries), 3, 3}},
			{"zero is for ever", 9000 * day, api.Retention{Audit: forEver, Runs: forEver, Rejects: forEver}, left{len(entries), 3, 3}},
			{"runs go first, but for one that is running", 91 * day, api.Retention{}, left{len(entries), 1, 3}},
			{"a setting holds for its own records", 2 * day, api.Retention{Audit: new("1d")}, left{1, 1, 3}},
			{"the summary follows the rejects", 401 * day, api.Retention{}, left{1, 1, 0}},
		} {
			f.ok(f.Expire(f.ctx, series.Now().Add(tt.after), tt.keep))
			f.equal(tt.name, left{f.rows("audit"), f.rows("runs"), int(must(f.Summary(f.ctx, feedOf(owner))).Rejected)}, tt.want)
		}
	})
}
