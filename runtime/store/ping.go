package store

import "context"

// Ping reads a row, since a pool's own ping passes on a database whose tables are gone.
func (s *Store) Ping(ctx context.Context) error {
	return scanRow(ctx, s.reader, []any{new(string)}, `SELECT value FROM settings WHERE name = 'id'`)
}
