package store

import (
	"context"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// OwnedPairs returns all of an owner's pairs, of every kind.
func (s *Store) OwnedPairs(ctx context.Context, ownerID int64) ([]Pair, error) {
	return selectAll(ctx, s, pairFields, strings.TrimSuffix(selectPairs, `p.kind = $1 AND `)+`p.owner_id = $1`, ownerID)
}

// DropPairs forgets some of an owner's pairs.
func (s *Store) DropPairs(ctx context.Context, ownerID int64, pairs []plan.Pair) error {
	return transactInChunks(ctx, s, pairs, func(tx bulkTx, chunk []plan.Pair) error {
		return execEach(ctx, tx, `DELETE FROM pairs WHERE owner_id = $1 AND kind = $2 AND source_id = $3`,
			chunk, func(p *plan.Pair) []any { return []any{ownerID, p.Kind, p.SourceID} })
	})
}
