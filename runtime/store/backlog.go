package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Backlog returns how many seconds of history a feed's tags still owe, and how many they cover from their start until now.
func (s *Store) Backlog(ctx context.Context, f Feed) (owed, covered float64, err error) {
	// Nanoseconds would overflow the sums.
	err = scanRow(ctx, s.reader, []any{&owed, &covered}, `SELECT
		COALESCE(SUM(CAST(g.owed AS DOUBLE PRECISION)), 0) / 1e9, COALESCE(SUM(CAST($3 - g.floor_at AS DOUBLE PRECISION)), 0) / 1e9 `+
		fedStreams+fedPairs+` AND g.state <> 'off' AND g.history_start <> ''`, f.OwnerID, f.Scope, series.Now())
	return owed, covered, err
}
