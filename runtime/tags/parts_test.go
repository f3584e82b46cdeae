package tags_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestMoreTagsThanOnePartHolds(t *testing.T) {
	const generated = 2005
	// The generated tags sort between the rivals, and so put them in different parts.
	f := newFixtureWith(t, pi.Config{Generate: generated}, "KEPT", "OLD")
	f.pattern.Mapping = &mapping.Spec{Key: new("[tag.name | trim_prefix('Z')]"), Properties: keys{}, Metadata: keys{}}
	f.pattern.PreviewLimit, f.pattern.Exclude = new(5000), []string{"SIM.*"}
	f.apply()
	f.edit("OLD", func(p *pi.Point) { p.Name = "ZZRENAMED" })
	f.AddTags("ZKEPT", "OLD", "BOTH", "ZBOTH")
	f.pattern.Exclude = nil

	preview := f.runtime.Apply(f.pattern)
	plant.Equal(t, "counts", preview.Counts, api.Counts{Total: generated + 6, Found: 2, Missing: generated, Conflicts: 4})
	plant.Equal(t, "conflicts", slices.Sorted(maps.Keys(preview.Names.Conflicts)), []string{"BOTH", "OLD", "ZBOTH", "ZKEPT"})
	plant.Equal(t, "found, in order", preview.Names.Found, []string{"KEPT", "ZZRENAMED"})
	plant.Equal(t, "series", f.CDF.Stats().Series, generated+2)
	f.plans(outcome{Counts: api.Counts{Total: generated + 6, Found: generated + 2, Conflicts: 4}})

	entries := f.audit(api.AuditFilter{TagMask: "SIM.*", Page: api.Page{Limit: 5000}})
	plant.Equal(t, "entries in the audit trail", len(entries), generated)
	for _, e := range entries {
		if encoded, _ := json.Marshal(e); len(encoded) > 400 {
			t.Fatalf("an entry grows with the run: %s", encoded)
		}
	}
}
