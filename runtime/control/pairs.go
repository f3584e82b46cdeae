package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Pairs returns a page of the pairs of a pattern or an asset sync.
func (c *Control) Pairs(ctx context.Context, filter api.PairFilter) (api.List[api.Pair], error) {
	if err := filter.Validate().Err(); err != nil {
		return api.List[api.Pair]{}, err
	}
	id, err := c.ownerID(ctx, filter.Pattern, filter.AssetSync)
	if err != nil {
		return api.List[api.Pair]{}, err
	}
	return c.Store.ListPairs(ctx, id, filter)
}

// ownerID returns the id of a pattern or an asset sync.
func (c *Control) ownerID(ctx context.Context, name string, assetSync bool) (int64, error) {
	if assetSync {
		r, err := get(ctx, c.assetSyncs, name)
		return r.ID, err
	}
	r, err := get(ctx, c.patterns, name)
	return r.ID, err
}

func bySourceName(mask string) api.PairFilter { return api.PairFilter{SourceMask: mask} }

func byDestinationName(mask string) api.PairFilter { return api.PairFilter{DestinationMask: mask} }

// pairAmong returns the pair that has a name on the first side where any has.
func (c *Control) pairAmong(ctx context.Context, f feed, name string, sides ...func(mask string) api.PairFilter) (store.Pair, error) {
	for _, side := range sides {
		filter := side(series.EscapeMask(name))
		var ids []string
		// No index answers for a name with * or ? in it, so a page can be empty without being the last.
		for more := true; more; {
			list, err := c.Store.ListPairs(ctx, f.OwnerID, filter)
			if err != nil {
				return store.Pair{}, err
			}
			for _, pair := range list.Items {
				ids = append(ids, pair.SourceID)
			}
			filter.After, more = list.Next, list.Next != ""
		}
		pairs, err := c.Store.Pairs(ctx, plan.Tag, f.OwnerID, ids)
		if err != nil {
			return store.Pair{}, err
		}
		// A tag that was deleted and made again has an orphaned pair of the same name.
		var best *store.Pair
		for i := range pairs {
			if pairs[i].Scope == f.Scope && (best == nil || best.Orphaned) {
				best = &pairs[i]
			}
		}
		if best != nil {
			return *best, nil
		}
	}
	return store.Pair{}, api.Errorf(api.NotFound, nil, "the pattern %q has no tag named %q; `tagsync pairs %[1]s` lists its tags", f.pattern.Spec.Name, name)
}
