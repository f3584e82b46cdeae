package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// NoteWritten records that tagsync writes the events, though their destination could have added them itself.
// The records never expire, since the events stay.
func (s *Store) NoteWritten(ctx context.Context, events []series.Stamp) error {
	return transactInChunks(ctx, s, events, func(tx bulkTx, chunk []series.Stamp) error {
		return execEach(ctx, tx, `INSERT INTO lookalikes (destination_id, event_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			chunk, func(e *series.Stamp) []any { return []any{e.Tag, e.Time} })
	})
}

// Written tells which of the events NoteWritten has recorded.
func (s *Store) Written(ctx context.Context, events []series.Stamp) (map[series.Stamp]bool, error) {
	tags, first, last := make([]string, len(events)), series.MaxTime, series.MinTime
	for i, e := range events {
		tags[i], first, last = e.Tag, min(first, e.Time), max(last, e.Time)
	}
	noted, err := selectIn(ctx, s, func(e *series.Stamp) []any { return []any{&e.Tag, &e.Time} },
		`SELECT destination_id, event_at FROM lookalikes WHERE event_at BETWEEN $1 AND $2 AND destination_id IN`, tags, first, last)
	written := make(map[series.Stamp]bool, len(noted))
	for _, e := range noted {
		written[e] = true
	}
	return written, err
}
