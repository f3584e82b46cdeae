package stage

import (
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, newSite := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connectortest.Run(t, func(t *testing.T) connectortest.Target {
				t.Helper()
				s := newSite(t)
				// The real sizes would take the race detector most of a minute.
				s.sizes = sizes{tags: 200, events: 2000}
				return connectortest.Target{
					Destination: s.Destination, Rules: &api.StageRules, TagsPerRequest: s.sizes.tags, ValuesPerRequest: s.sizes.events,
					Delete: func(_ *testing.T, id string) { s.exec(`DELETE FROM tags WHERE id = $1`, parseID(id)) },
				}
			})
		})
	}
}
