package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// restoreWindow is how long after a restore a tag that is paired may be one that the lost store was feeding.
const restoreWindow = 30 * 24 * time.Hour

// Restore says that the store has forgotten what happened between a backup and Until. It is zero for one that never was restored.
type Restore struct {
	BackupAt series.Time `json:"backup_at"`
	Until    series.Time `json:"until"`
}

// LastRestore returns the store's Restore.
func (s *Store) LastRestore(ctx context.Context) (Restore, error) {
	return orZero(selectOne(ctx, s, jsonColumn[Restore], `SELECT value FROM settings WHERE name = 'restore'`))
}

// MarkRestored records that the store comes from a backup made at that time. It drops the pinned previews, which may have been
// applied since, and unless they are to be kept, the tokens, which may have been revoked since.
func (s *Store) MarkRestored(ctx context.Context, backupAt time.Time, keepTokens bool) error {
	earlier, err := s.LastRestore(ctx)
	if err != nil {
		return err
	}
	r := Restore{BackupAt: series.TimeOf(backupAt), Until: series.Now().Add(restoreWindow)}
	// What the earlier restore forgot may not have been paired again by the time of this backup.
	if r.BackupAt < earlier.Until {
		r.BackupAt = earlier.BackupAt
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := exec(ctx, tx, `DELETE FROM change_sets`); err != nil {
			return err
		}
		if err := exec(ctx, tx, `DELETE FROM tokens WHERE NOT $1`, keepTokens); err != nil {
			return err
		}
		return exec(ctx, tx, `INSERT INTO settings (name, value) VALUES ('restore', $1) ON CONFLICT (name) DO UPDATE SET value = $1`, asJSON{r})
	})
}
