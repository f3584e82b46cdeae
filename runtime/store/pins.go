package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ChangeSet is the whole of what a preview showed, kept so that exactly that can be applied.
type ChangeSet struct {
	// Subject is a hash of the settings that the changes were planned for.
	Subject string
	Counts  api.Counts
	Changes []plan.Change
}

// Pin keeps a preview under key for lifetime, and its changes under the preview's digest, which must cover them all.
func (s *Store) Pin(ctx context.Context, key string, lifetime time.Duration, preview api.Preview, set ChangeSet) error {
	digest, now := preview.Changes.Digest, series.Now()
	if err := exec(ctx, s.writer, `INSERT INTO change_sets (digest, subject, counts, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (digest) DO UPDATE SET counts = $3, created_at = $4`, digest, set.Subject, asJSON{set.Counts}, now); err != nil {
		return err
	}
	// Rows are written in order, so those that an earlier plan wrote are the first ones.
	position, err := selectOne(ctx, s, func(n *int) []any { return []any{n} }, `SELECT COUNT(*) FROM changes WHERE digest = $1`, digest)
	if err != nil {
		return err
	}
	if position > len(set.Changes) {
		return fmt.Errorf("digest %s already names other changes", digest)
	}
	if err := transactInChunks(ctx, s, set.Changes[position:], func(tx *sql.Tx, chunk []plan.Change) error {
		return execEach(ctx, tx, `INSERT INTO changes (digest, position, kind, source_id, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			chunk, func(c *plan.Change) []any {
				position++
				return []any{digest, position, c.Kind, c.SourceID, asJSON{c}}
			})
	}); err != nil {
		return err
	}
	// The pin goes last: a set without one may be incomplete, and is never handed out.
	return exec(ctx, s.writer, `INSERT INTO pins (pin_key, digest, preview, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (pin_key) DO UPDATE SET digest = $2, preview = $3, expires_at = $4`, key, digest, asJSON{preview}, now.Add(lifetime))
}

// Pinned returns the preview under key, or ErrNotFound.
func (s *Store) Pinned(ctx context.Context, key string) (api.Preview, error) {
	return selectOne(ctx, s, func(p *api.Preview) []any { return []any{asJSON{p}} },
		`SELECT preview FROM pins WHERE pin_key = $1 AND expires_at > $2`, key, series.Now())
}

// ChangeSet returns the pinned set with the digest, or ErrNotFound.
func (s *Store) ChangeSet(ctx context.Context, digest string) (ChangeSet, error) {
	var size int
	set, err := selectOne(ctx, s, func(set *ChangeSet) []any { return []any{&set.Subject, asJSON{&set.Counts}, &size} },
		`SELECT subject, counts, (SELECT COUNT(*) FROM changes WHERE digest = $1)
		FROM change_sets WHERE digest = $1 AND EXISTS (SELECT 1 FROM pins WHERE digest = $1)`, digest)
	if err != nil {
		return set, err
	}
	set.Changes, err = selectAll(ctx, s, func(c *plan.Change) []any { return []any{asJSON{c}} },
		`SELECT body FROM changes WHERE digest = $1 ORDER BY position`, digest)
	if err == nil && len(set.Changes) != size {
		return ChangeSet{}, ErrNotFound // it was dropped between the two reads
	}
	return set, err
}

// DropChangeSet removes a set and its pins.
func (s *Store) DropChangeSet(ctx context.Context, digest string) error {
	return exec(ctx, s.writer, `DELETE FROM change_sets WHERE digest = $1`, digest)
}
