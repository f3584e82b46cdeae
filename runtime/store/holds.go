package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// SetHold records or withdraws a hold. One for a set that is not pinned is dropped. Only a hash of the nonce is kept, as that can be any length.
func (s *Store) SetHold(ctx context.Context, caller string, hold api.Hold) error {
	if !hold.On {
		return exec(ctx, s.writer, `DELETE FROM holds WHERE digest = $1 AND nonce = $2`, hold.Digest, api.Hash(hold.Nonce))
	}
	if err := exec(ctx, s.writer, `INSERT INTO holds (digest, nonce, caller, noted_at) SELECT digest, $2, $3, $4 FROM change_sets WHERE digest = $1
		ON CONFLICT (digest, nonce) DO UPDATE SET noted_at = $4`, hold.Digest, api.Hash(hold.Nonce), caller, series.Now()); err != nil {
		return err
	}
	return s.trimHolds(ctx, caller)
}

// Held reports whether a plan has asked for a hold.
func (s *Store) Held(ctx context.Context, digest, nonce string) (bool, error) {
	return selectOne(ctx, s, sqldb.Column[bool],
		`SELECT EXISTS (SELECT 1 FROM holds WHERE digest = $1 AND nonce = $2)`, digest, api.Hash(nonce))
}

// PairedSince returns the source names of a feed's pairs that were made or changed from a time on.
func (s *Store) PairedSince(ctx context.Context, f Feed, since series.Time) ([]string, error) {
	return selectAll(ctx, s, sqldb.Column[string],
		`SELECT p.source_name FROM pairs p`+fedPairs+` AND p.updated_at >= $3`, f.OwnerID, f.Scope, since)
}
