package store

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestAuditFilters(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner, other := f.create("boilers"), f.create("other")
		entry := api.AuditEntry{
			At: time.Now().UTC(), Pattern: "other", Action: "update", Tag: "BA:4", SourceID: "4", Key: "pi:BA:4",
			Changes: map[string]plan.Edit{"unit": {Old: "a\x00", New: "m³"}}, Origin: api.Origin{Caller: "me", Trigger: "sync"},
		}
		f.ok(f.AddAudit(f.ctx, owner, plan.Tag, []api.AuditEntry{
			{SourceID: "1", Tag: "BA:1", Action: "create"}, {SourceID: "2", Tag: "ba:2", Action: "update"}, {SourceID: "3", Tag: "CDT", Action: "create"},
		}))
		f.ok(f.AddAudit(f.ctx, other, plan.Tag, []api.AuditEntry{entry}))
		entry.ID = 4
		f.equal("an entry comes back whole", must(f.Audit(f.ctx, other, api.AuditFilter{})).Items, []api.AuditEntry{entry})
		for _, tt := range []struct {
			name   string
			owner  int64
			filter api.AuditFilter
			want   string
		}{
			{"all, newest first", 0, api.AuditFilter{}, "4 3 2 1"},
			{"one owner's", owner, api.AuditFilter{}, "3 2 1"},
			{"a mask ignores case", owner, api.AuditFilter{TagMask: "Ba:*"}, "2 1"},
			{"a set pages past what it leaves out", 0, api.AuditFilter{TagMask: "BA:[14]"}, "4 1"},
			{"mask and action must both fit", 0, api.AuditFilter{TagMask: "BA*", Action: "create"}, "1"},
		} {
			f.equal(tt.name, everyPage(func(page api.Page) (api.List[api.AuditEntry], error) {
				tt.filter.Page = page
				return f.Audit(f.ctx, tt.owner, tt.filter)
			}, func(e api.AuditEntry) string { return e.SourceID }), strings.Fields(tt.want))
		}
	})
}
