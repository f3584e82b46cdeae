package provider

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// ofObjects rewords what an asset sync shares with patterns. The first that fits wins.
var ofObjects = strings.NewReplacer(
	" tagsync never deletes a tag.", "", "tagsync", "tagsync", "Source tag names", "Paths at the source", "destination key", "destination object",
	"stop moving values", "are no longer kept in step", "would orphan more pairs", "would orphan or delete more objects", " with its progress", "",
	"pattern", "asset sync", "tag", "object",
)

func newAssetSyncResource(s *session) resource.Resource {
	return &managed[api.AssetSync, api.AssetSyncStatus]{
		session: s,
		description: "Replicates an Asset Framework database, or one branch of it. A plan shows what would be written, and the apply writes exactly that. " +
			"Destroying it deletes nothing.",
		plan:   s.planAssetSync,
		digest: func(status api.AssetSyncStatus) string { return status.Changes.Digest },
		adjust: func(fields map[string]field) {
			shared := maps.Keys(fieldsOf(reflect.TypeFor[api.Policies](), false))
			reword(fields, ofObjects, append(slices.Collect(shared), "counts", "changes")...)
		},
	}
}

func (s *session) planAssetSync(ctx context.Context, p planning[api.AssetSync]) (tftypes.Value, error) {
	sync := p.config.value
	r, err := review(s, p, "Asset sync", sync.Source, sync.Destination, func(endpoints []api.EndpointCheck, pin *api.Pin) (api.Preview, error) {
		request := api.AssetPreviewRequest{Sync: sync, Stored: p.stored, Endpoints: endpoints, Pin: pin}
		for _, name := range sync.Patterns {
			if pattern := s.plannedPattern(name); pattern.digest != "" {
				theirs, _, err := s.plannedFor(api.Pattern{Source: pattern.source, Destination: pattern.destination})
				if err != nil {
					return api.Preview{}, err
				}
				request.Endpoints = slices.Concat(request.Endpoints, theirs)
				request.Patterns = append(request.Patterns, api.PlannedPattern{
					Name: name, Stored: pattern.stored, Source: pattern.source, Destination: pattern.destination, Digest: pattern.digest,
				})
			}
		}
		return p.runtime.PreviewAssets(ctx, request)
	})
	switch {
	case err != nil:
		return p.proposed, err
	case r.idle:
		return p.prior, nil
	}
	planned, err := overlay(p.proposed, api.AssetSyncStatus{
		Counts: r.Counts, PlugIns: r.Assets.PlugIns, Changes: api.AssetChanges{Changes: r.Changes, Deletions: r.Deletions()},
	})
	return withUnknown(planned, "last_run_at"), err
}
