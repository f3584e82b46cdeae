package tags_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

func TestOrphanRetention(t *testing.T) {
	const day = 24 * time.Hour
	for _, test := range []struct {
		name       string
		days       *int
		kept, gone time.Duration
	}{
		{"thirty days by default", nil, 29 * day, 31 * day},
		{"as many as are set", new(2), day, 3 * day},
		{"zero is for ever", new(0), 40_000 * day, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "FED", "ORPHAN", "LEFT")
			f.pattern.OrphanRetentionDays = test.days
			destroyed := f.pattern
			destroyed.Name, destroyed.Queries, destroyed.Tags = "destroyed", nil, []string{"LEFT"}
			f.runtime.Apply(destroyed)
			f.apply()
			f.pattern.Exclude = []string{"ORPHAN", "LEFT"}
			f.apply()
			plant.Must(t, f.runtime.Patterns().Delete(t.Context(), destroyed.Name))
			after := func(wait time.Duration) (pairs []string, destroyedKept bool) {
				f.whileDown(func(s *store.Store) { plant.Must(t, s.Expire(t.Context(), series.Now().Add(wait), api.Retention{})) })
				return slices.Sorted(maps.Keys(f.pairs())), !f.runtime.Plan(destroyed).Changes.Pending()
			}
			pairs, kept := after(test.kept)
			plant.Equal(t, "pairs within the retention", pairs, []string{"FED", "ORPHAN"})
			plant.Equal(t, "the destroyed pattern's is kept", kept, true)
			if test.gone != 0 {
				pairs, kept = after(test.gone)
				plant.Equal(t, "pairs after it", pairs, []string{"FED"})
				plant.Equal(t, "the destroyed pattern's is still kept", kept, false)
			}
		})
	}
}
