package store

import (
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const incidentRetention = 400 * 24 * time.Hour

// Expire removes what has outlived its use by now.
func (s *Store) Expire(ctx context.Context, now series.Time) error {
	for _, step := range []struct {
		query string
		args  []any
	}{
		{`DELETE FROM pins WHERE expires_at < $1`, []any{now}},
		{`DELETE FROM change_sets WHERE created_at < $1 AND digest NOT IN (SELECT digest FROM pins)`, []any{now.Add(-time.Hour)}},
		{`DELETE FROM pairs WHERE synced_at IS NOT NULL
			AND orphaned_at < $1 - (SELECT NULLIF(retention, 0) FROM resources WHERE id = pairs.owner_id)`, []any{now}},
		{`DELETE FROM resources WHERE deleted_at < $1 - NULLIF(retention, 0)`, []any{now}},
		{`DELETE FROM units WHERE id NOT IN (SELECT id FROM resources)`, nil},
		{`DELETE FROM incidents WHERE closed_at < $1`, []any{now.Add(-incidentRetention)}},
		// A stream outlasts its destination tag while the source has a pair there, whose stream takes its floor.
		{`DELETE FROM streams WHERE NOT EXISTS (SELECT 1 FROM pairs p WHERE p.source_id = streams.source_id AND p.scope = streams.scope)`, nil},
	} {
		if err := exec(ctx, s.writer, step.query, step.args...); err != nil {
			return err
		}
	}
	return nil
}
