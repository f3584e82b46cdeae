package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Pairs returns a page of the pairs of a pattern or an asset sync.
func (c *Control) Pairs(ctx context.Context, filter api.PairFilter) (api.List[api.Pair], error) {
	if err := filter.Validate().Err(); err != nil {
		return api.List[api.Pair]{}, err
	}
	if filter.AssetSync {
		r, err := get(ctx, c.assetSyncs, filter.Pattern)
		if err != nil {
			return api.List[api.Pair]{}, err
		}
		return c.Store.ListPairs(ctx, r.ID, filter)
	}
	r, err := get(ctx, c.patterns, filter.Pattern)
	if err != nil {
		return api.List[api.Pair]{}, err
	}
	return c.Store.ListPairs(ctx, r.ID, filter)
}
