package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// AddSession keeps a sign-in under the hash of its secret, and drops those that have expired. It ends with its token.
func (s *Store) AddSession(ctx context.Context, hash, tokenHash string, expires series.Time) error {
	if err := exec(ctx, s.writer, `DELETE FROM sessions WHERE expires_at <= $1`, series.Now()); err != nil {
		return err
	}
	return exec(ctx, s.writer, `INSERT INTO sessions (hash, token_hash, expires_at) VALUES ($1, $2, $3)`, hash, tokenHash, expires)
}

// SessionToken returns the token of a sign-in that lasts, or ErrNotFound.
func (s *Store) SessionToken(ctx context.Context, hash string) (api.Token, error) {
	return selectOne(ctx, s, jsonColumn[api.Token],
		`SELECT t.body FROM sessions s JOIN tokens t ON t.hash = s.token_hash WHERE s.hash = $1 AND s.expires_at > $2`, hash, series.Now())
}

// DeleteSession ends a sign-in, if it exists.
func (s *Store) DeleteSession(ctx context.Context, hash string) error {
	return exec(ctx, s.writer, `DELETE FROM sessions WHERE hash = $1`, hash)
}
