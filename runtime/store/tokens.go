package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// AddToken keeps a token under the hash of its text. It returns ErrTaken if another has its name.
func (s *Store) AddToken(ctx context.Context, hash string, t api.Token) error {
	return onDuplicate(exec(ctx, s.writer, `INSERT INTO tokens (hash, folded_name, body) VALUES ($1, $2, $3)`, hash, series.Fold(t.Name), asJSON{t}), ErrTaken)
}

// Token returns the token whose text has the hash, or ErrNotFound.
func (s *Store) Token(ctx context.Context, hash string) (api.Token, error) {
	return selectOne(ctx, s, jsonColumn[api.Token], `SELECT body FROM tokens WHERE hash = $1`, hash)
}

// Tokens returns all, by name.
func (s *Store) Tokens(ctx context.Context) ([]api.Token, error) {
	return selectAll(ctx, s, jsonColumn[api.Token], `SELECT body FROM tokens ORDER BY folded_name`)
}

// DeleteToken removes and returns the token with the name, or returns ErrNotFound.
func (s *Store) DeleteToken(ctx context.Context, name string) (t api.Token, err error) {
	err = scanRow(ctx, s.writer, jsonColumn(&t), `DELETE FROM tokens WHERE folded_name = $1 RETURNING body`, series.Fold(name))
	return t, err
}
