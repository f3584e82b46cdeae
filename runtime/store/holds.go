package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// SetHold records or withdraws a hold. One for a set that is not pinned is dropped.
func (s *Store) SetHold(ctx context.Context, hold api.Hold) error {
	if !hold.On {
		return exec(ctx, s.writer, `DELETE FROM holds WHERE digest = $1 AND nonce = $2`, hold.Digest, hold.Nonce)
	}
	return exec(ctx, s.writer, `INSERT INTO holds (digest, nonce) SELECT digest, $2 FROM change_sets WHERE digest = $1 ON CONFLICT DO NOTHING`, hold.Digest, hold.Nonce)
}

// Held reports whether a plan has asked for a hold.
func (s *Store) Held(ctx context.Context, digest, nonce string) (bool, error) {
	return selectOne(ctx, s, func(held *bool) []any { return []any{held} },
		`SELECT EXISTS (SELECT 1 FROM holds WHERE digest = $1 AND nonce = $2)`, digest, nonce)
}

// PairedSince returns the source names of a feed's pairs that were made or changed from a time on.
func (s *Store) PairedSince(ctx context.Context, f Feed, since series.Time) ([]string, error) {
	return selectAll(ctx, s, func(name *string) []any { return []any{name} },
		`SELECT p.source_name FROM pairs p`+fedPairs+` AND p.updated_at >= $3`, f.OwnerID, f.Scope, since)
}
