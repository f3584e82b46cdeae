package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Pairs returns a page of a pattern's pairs.
func (c *Control) Pairs(ctx context.Context, filter api.PairFilter) (api.List[api.Pair], error) {
	if err := filter.Validate().Err(); err != nil {
		return api.List[api.Pair]{}, err
	}
	r, err := get(ctx, c.patterns, filter.Pattern)
	if err != nil {
		return api.List[api.Pair]{}, err
	}
	return c.Store.ListPairs(ctx, r.ID, filter)
}

// Audit returns a page of the audit trail. A destroyed pattern's can still be asked for by name while its pairs are kept.
func (c *Control) Audit(ctx context.Context, filter api.AuditFilter) (list api.List[api.AuditEntry], err error) {
	if err := filter.Validate().Err(); err != nil {
		return list, err
	}
	var ownerID int64
	if filter.Pattern != "" {
		if ownerID, err = c.patterns.OwnerID(ctx, filter.Pattern); err == nil && ownerID == 0 {
			_, err = get(ctx, c.patterns, filter.Pattern)
		}
	}
	if err != nil {
		return list, err
	}
	return c.Store.Audit(ctx, ownerID, filter)
}
