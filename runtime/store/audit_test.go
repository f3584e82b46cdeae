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
		entry.ID, entry.Kind = 4, api.KindTag
		f.equal("an entry comes back whole", must(f.Audit(f.ctx, []int64{other}, api.AuditFilter{})).Items, []api.AuditEntry{entry})
		for _, tt := range []struct {
			name   string
			owners []int64
			filter api.AuditFilter
			want   string
		}{
			{"all, newest first", nil, api.AuditFilter{}, "4 3 2 1"},
			{"one owner's", []int64{owner}, api.AuditFilter{}, "3 2 1"},
			{"several owners'", []int64{owner, other}, api.AuditFilter{}, "4 3 2 1"},
			{"a mask ignores case", []int64{owner}, api.AuditFilter{TagMask: "Ba:*"}, "2 1"},
			{"a set pages past what it leaves out", nil, api.AuditFilter{TagMask: "BA:[14]"}, "4 1"},
			{"mask and action must both fit", nil, api.AuditFilter{TagMask: "BA*", Action: "create"}, "1"},
		} {
			f.equal(tt.name, everyPage(func(page api.Page) (api.List[api.AuditEntry], error) {
				tt.filter.Page = page
				return f.Audit(f.ctx, tt.owners, tt.filter)
			}, func(e api.AuditEntry) string { return e.SourceID }), strings.Fields(tt.want))
		}
	})
}

func TestAuditOutlastsItsResource(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner := f.create("boilers")
		f.ok(f.NoteAudit(f.ctx, owner, api.AuditEntry{Kind: api.KindPattern, Name: "Boilers", Action: api.AuditDestroy}))
		f.ok(f.AddAudit(f.ctx, owner+1, plan.Tag, []api.AuditEntry{{Tag: "boilers"}}))
		f.ok(exec(f.ctx, f.writer, `DELETE FROM resources`))
		f.equal("owners", must(f.AuditOwners(f.ctx, "BOILERS")), []int64{owner})
		for kind, filter := range map[api.Kind]api.AuditFilter{api.KindTag: {TagMask: "boilers"}, api.KindPattern: {Kind: api.KindPattern}} {
			entries := must(f.Audit(f.ctx, nil, filter)).Items
			f.equal("only the "+string(kind), len(entries) == 1 && entries[0].Kind == kind, true)
		}
	})
}
