package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ViewReport is what a view's unit keeps beside its matches.
type ViewReport struct {
	api.Published
	// Applied identifies the settings that the matches were found with, at MatchedAt by our clock.
	Applied   string      `json:"applied,omitzero"`
	MatchedAt series.Time `json:"matched_at,omitzero"`
	// Warnings are that search's, and Stale is why a later one failed.
	Warnings []string `json:"warnings,omitzero"`
	Stale    string   `json:"stale,omitzero"`
	// Witness is a row that was published, and that a table which was dropped or restored would lack.
	Witness series.Stamp `json:"witness,omitzero"`
	// Sending holds how far the batch that is being written reaches, for each match that it takes further.
	Sending map[string]series.Time `json:"sending,omitempty"`
	// Finished is the Applied for which all was published up to history_end.
	Finished string `json:"finished,omitzero"`
}

// ViewReport returns a view's, which is empty if it never ran.
func (s *Store) ViewReport(ctx context.Context, ownerID int64) (ViewReport, error) {
	return orZero(selectOne(ctx, s, jsonColumn[ViewReport], `SELECT body FROM view_reports WHERE owner_id = $1`, ownerID))
}

// ViewMatches returns a view's matches, as they were saved.
func ViewMatches[M any](ctx context.Context, s *Store, ownerID int64) ([]M, error) {
	return selectAll(ctx, s, jsonColumn[M], `SELECT body FROM view_matches WHERE owner_id = $1 ORDER BY match_id`, ownerID)
}

// ViewInputs returns the inputs that a view's matches share, by their digests.
func ViewInputs[I any](ctx context.Context, s *Store, ownerID int64) (map[string]I, error) {
	type row struct {
		digest string
		inputs I
	}
	rows, err := selectAll(ctx, s, func(r *row) []any { return []any{&r.digest, asJSON{&r.inputs}} }, `SELECT digest, body FROM view_inputs WHERE owner_id = $1`, ownerID)
	all := make(map[string]I, len(rows))
	for _, r := range rows {
		all[r.digest] = r.inputs
	}
	return all, err
}

// SaveViewInputs adds to them, unless the lease has ended.
func SaveViewInputs[I any](ctx context.Context, s *Store, lease Lease, all map[string]I) error {
	return s.changeViewInputs(ctx, lease, slices.Sorted(maps.Keys(all)), `INSERT INTO view_inputs (owner_id, digest, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		func(digest *string) []any { return []any{lease.ID, *digest, asJSON{new(all[*digest])}} })
}

// DropViewInputs removes some of them, unless the lease has ended.
func (s *Store) DropViewInputs(ctx context.Context, lease Lease, digests []string) error {
	return s.changeViewInputs(ctx, lease, digests, `DELETE FROM view_inputs WHERE owner_id = $1 AND digest = $2`,
		func(digest *string) []any { return []any{lease.ID, *digest} })
}

func (s *Store) changeViewInputs(ctx context.Context, lease Lease, digests []string, statement string, args func(*string) []any) error {
	return transactInChunks(ctx, s, digests, func(tx bulkTx, chunk []string) error {
		if err := lease.hold(ctx, tx.Tx); err != nil {
			return err
		}
		return execEach(ctx, tx, statement, chunk, args)
	})
}

// SaveView records matches, unless the lease has ended. It then records the report, which vouches
// for them, and forgets the edits up to the one with an id, which they have taken account of.
func SaveView[M interface{ Key() string }](ctx context.Context, s *Store, lease Lease, matches []M, report ViewReport, lastEdit int64) error {
	if err := transactInChunks(ctx, s, matches, func(tx bulkTx, chunk []M) error {
		if err := lease.hold(ctx, tx.Tx); err != nil {
			return err
		}
		return execEach(ctx, tx, `INSERT INTO view_matches (owner_id, match_id, body) VALUES ($1, $2, $3) ON CONFLICT (owner_id, match_id) DO UPDATE SET body = $3`,
			chunk, func(m *M) []any { return []any{lease.ID, (*m).Key(), asJSON{m}} })
	}); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := lease.hold(ctx, tx); err != nil {
			return err
		}
		if err := exec(ctx, tx, `DELETE FROM view_edits WHERE owner_id = $1 AND id <= $2`, lease.ID, lastEdit); err != nil {
			return err
		}
		return exec(ctx, tx, `INSERT INTO view_reports (owner_id, body) VALUES ($1, $2) ON CONFLICT (owner_id) DO UPDATE SET body = $2`, lease.ID, asJSON{report})
	})
}

// ForgetView frees all that a destroyed view kept for its work. Its audit trail, runs and incidents stay.
func (s *Store) ForgetView(ctx context.Context, ownerID int64) error {
	// This ends the lease of a run that has yet to hear of it.
	if err := exec(ctx, s.writer, `UPDATE units SET epoch = epoch + 1 WHERE id = $1`, ownerID); err != nil {
		return err
	}
	const streams = `(SELECT s.id FROM pairs p JOIN streams s ON s.destination_id = p.destination_id AND s.scope = p.scope AND s.source_id = p.source_id WHERE p.owner_id = $1)`
	if _, err := s.deleteInChunks(ctx, `DELETE FROM view_blocks WHERE (stream_id, first_at) IN
		(SELECT stream_id, first_at FROM view_blocks WHERE stream_id IN `+streams+` LIMIT $2)`, ownerID); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		err := exec(ctx, tx, `DELETE FROM streams WHERE id IN `+streams, ownerID)
		for _, table := range []string{"pairs", "summaries", "view_edits", "view_matches", "view_inputs", "view_reports"} {
			if err == nil {
				err = exec(ctx, tx, `DELETE FROM `+table+` WHERE owner_id = $1`, ownerID)
			}
		}
		return err
	})
}
