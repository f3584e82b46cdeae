package store

import (
	"context"
	"errors"

	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// Allotment is how the nodes have divided one endpoint's limits, as a list of the caller's claims.
type Allotment[Claim any] struct {
	Endpoint string
	// Revision is zero for one that is not stored.
	Revision int64
	Claims   []Claim
}

// Allotments returns those of all endpoints, and the ids of the nodes whose claims still count.
func Allotments[Claim any](ctx context.Context, m *Member) (all []Allotment[Claim], attending []string, err error) {
	all, err = selectAll(ctx, m.db, func(a *Allotment[Claim]) []any { return []any{&a.Endpoint, &a.Revision, asJSON{&a.Claims}} }, `SELECT endpoint, revision, body FROM allotments`)
	if err == nil {
		// After the claims, so that a node which has made one is known by then.
		attending, err = selectAll(ctx, m.db, sqldb.Column[string], attendingNodes)
	}
	return all, attending, err
}

// SaveAllotment reports false, and stores nothing, if the allotment has changed since it was read.
func SaveAllotment[Claim any](ctx context.Context, m *Member, a Allotment[Claim]) (saved bool, err error) {
	err = scanRow(ctx, m.db.writer, []any{&saved}, `INSERT INTO allotments (endpoint, revision, body) VALUES ($1, 1, $3)
		ON CONFLICT (endpoint) DO UPDATE SET revision = allotments.revision + 1, body = $3 WHERE allotments.revision = $2 RETURNING TRUE`, a.Endpoint, a.Revision, asJSON{a.Claims})
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return saved, err
}

// Refusals returns what was last saved of a login, or else zero.
func Refusals[R any](ctx context.Context, m *Member, login string) (R, error) {
	return orZero(selectOne(ctx, m.db, jsonColumn[R], `SELECT body FROM refusals WHERE login = $1`, login))
}

// SaveRefusals replaces what is known of a login.
func SaveRefusals[R any](ctx context.Context, m *Member, login string, refusals R) error {
	return exec(ctx, m.db.writer, `INSERT INTO refusals (login, body) VALUES ($1, $2) ON CONFLICT (login) DO UPDATE SET body = $2`, login, asJSON{refusals})
}
