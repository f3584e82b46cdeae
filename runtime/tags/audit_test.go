package tags_test

import (
	"os/user"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestAuditTrail(t *testing.T) {
	f := newFixture(t, "A")
	started := time.Now()
	f.pattern.Mapping = &mapping.Spec{Properties: keys{"unit": "[tag.uom]"}, Metadata: keys{}}
	f.edit("A", func(p *pi.Point) { p.EngineeringUnits = "bar" })
	f.apply()
	f.AddTags("B")
	f.CreateSeries(plant.Series{ExternalID: "pi:B", Unit: "psi"})
	_, err := f.runtime.Sync(t.Context(), api.SyncRequest{Pattern: "boilers", Digest: f.runtime.Plan(f.pattern).Changes.Digest})
	plant.Must(t, err)
	f.pattern.Exclude, f.pattern.Schedule = []string{"B"}, new("1s")
	f.apply()
	f.edit("A", func(p *pi.Point) { p.EngineeringUnits = "kPa" })
	f.scheduledRun()
	plant.Must(t, f.runtime.Patterns().Delete(t.Context(), "boilers"))

	entries := f.audit(api.AuditFilter{Name: "Boilers"})
	for i, e := range entries {
		plant.Equal(t, "made during the test", e.At.After(started) && e.At.Before(time.Now()), true)
		entries[i].ID, entries[i].At = 0, time.Time{}
	}
	me, err := user.Current()
	plant.Must(t, err)
	type changes = map[string]plan.Edit
	entry := func(action, tag, caller, trigger string, c changes) api.AuditEntry {
		return api.AuditEntry{Kind: api.KindTag, Pattern: "boilers", Action: action, Tag: tag, SourceID: f.mark("pi:" + tag), Key: "pi:" + tag, Changes: c, Origin: api.Origin{Caller: caller, Trigger: trigger}}
	}
	plant.Equal(t, "the trail, which outlives its pattern", entries, []api.AuditEntry{
		entry("update", "A", "runtime", "schedule", changes{"unit": {Old: "bar", New: "kPa"}}),
		entry("orphan", "B", me.Username, "apply", nil),
		entry("adopt", "B", me.Username, "sync", changes{"unit": {Old: "psi"}, mapping.MarkKey: {New: f.mark("pi:B")}}),
		entry("create", "A", me.Username, "apply", changes{"unit": {New: "bar"}, "isStep": {New: "false"}}),
	})
}
