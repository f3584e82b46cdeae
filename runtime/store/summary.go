package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Summary counts the streams that the owner feeds in scope. Those that have not joined with historyStart are waiting.
func (s *Store) Summary(ctx context.Context, ownerID int64, scope, historyStart string) (api.Progress, error) {
	return selectOne(ctx, s, func(p *api.Progress) []any {
		return []any{&p.Tags, &p.Waiting, &p.Owing, &p.Stopped, &p.Copied, &p.Rejected}
	}, `SELECT COUNT(*),
		COUNT(*) FILTER (WHERE COALESCE(g.history_start, '') <> $3 AND COALESCE(g.error, '') = ''),
		COUNT(*) FILTER (WHERE g.owed NOT IN ('null', '[]')),
		COUNT(*) FILTER (WHERE g.error <> ''),
		CAST(COALESCE(SUM(g.copied), 0) AS BIGINT),
		CAST(COALESCE(SUM((SELECT SUM(events) FROM losses WHERE stream_id = s.id)), 0) AS BIGINT) `+
		fedStreams+fedPairs, ownerID, scope, historyStart)
}

// Troubles lists up to limit of those streams' errors and losses, errors first.
func (s *Store) Troubles(ctx context.Context, ownerID int64, scope string, limit int) ([]api.Trouble, error) {
	type row struct {
		api.Trouble
		first, last series.Time
	}
	rows, err := selectAll(ctx, s, func(r *row) []any {
		return []any{new(int), &r.Tag, &r.Reason, &r.Values, &r.first, &r.last, &r.Sample}
	}, `SELECT 1, p.source_name, g.error, 0, 0, 0, '' `+fedStreams+fedPairs+` AND g.error <> ''
		UNION ALL
		SELECT 2, p.source_name, l.reason, l.events, l.first_at, l.last_at, l.sample `+
		fedStreams+`JOIN losses l ON l.stream_id = s.id`+fedPairs+` ORDER BY 1, 2, 3 LIMIT $3`, ownerID, scope, limit)
	troubles := make([]api.Trouble, len(rows))
	for i, r := range rows {
		if troubles[i] = r.Trouble; r.Values > 0 {
			troubles[i].First, troubles[i].Last = r.first.Std(), r.last.Std()
		}
	}
	return troubles, err
}
