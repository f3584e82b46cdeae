package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// Attempt is writes that were sent to a destination, and whose outcome is not on record.
type Attempt struct {
	// Pattern names the endpoints and the givers, as a pattern that was being created is not stored.
	Pattern api.Pattern
	Scope   string
	Origin  api.Origin
	Batch   plan.Batch `json:"-"`
}

// SaveAttempt replaces an owner's attempt.
func (s *Store) SaveAttempt(ctx context.Context, ownerID int64, a Attempt) error {
	return exec(ctx, s.writer, `INSERT INTO attempts (owner_id, body, batch) VALUES ($1, $2, $3)
		ON CONFLICT (owner_id) DO UPDATE SET body = $2, batch = $3`, ownerID, asJSON{a}, []byte(a.Batch))
}

// Attempt returns an owner's attempt, or ErrNotFound.
func (s *Store) Attempt(ctx context.Context, ownerID int64) (Attempt, error) {
	return selectOne(ctx, s, func(a *Attempt) []any { return []any{asJSON{a}, (*[]byte)(&a.Batch)} },
		`SELECT body, batch FROM attempts WHERE owner_id = $1`, ownerID)
}

// DropAttempt forgets an owner's attempt.
func (s *Store) DropAttempt(ctx context.Context, ownerID int64) error {
	return exec(ctx, s.writer, `DELETE FROM attempts WHERE owner_id = $1`, ownerID)
}
