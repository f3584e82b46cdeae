package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rowsPerTransaction keeps a big write from holding SQLite's one writer for long.
const rowsPerTransaction = 2000

func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// transactInChunks commits rows a few at a time.
func transactInChunks[T any](ctx context.Context, s *Store, rows []T, do func(*sql.Tx, []T) error) error {
	for chunk := range slices.Chunk(rows, rowsPerTransaction) {
		if err := s.transact(ctx, func(tx *sql.Tx) error { return do(tx, chunk) }); err != nil {
			return err
		}
	}
	return nil
}

// execEach runs one statement for each row.
func execEach[T any](ctx context.Context, tx *sql.Tx, query string, rows []T, args func(*T) []any) (err error) {
	if len(rows) == 0 {
		return nil
	}
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, statement.Close()) }()
	for i := range rows {
		if _, err := statement.ExecContext(ctx, args(&rows[i])...); err != nil {
			return err
		}
	}
	return nil
}

// selectAll scans each row into the fields of a new T.
func selectAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	rows, err := s.reader.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// selectOne is selectAll for at most one row. It returns ErrNotFound for none.
func selectOne[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (row T, err error) {
	if err = s.reader.QueryRowContext(ctx, query, args...).Scan(fields(&row)...); errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

// selectIn is selectAll for a query that ends in "IN", followed by values.
func selectIn[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, values []string, args ...any) (all []T, err error) {
	for chunk := range slices.Chunk(values, 100) {
		marks, chunkArgs := make([]string, len(chunk)), slices.Clone(args)
		for i, value := range chunk {
			chunkArgs = append(chunkArgs, value)
			marks[i] = "$" + strconv.Itoa(len(chunkArgs))
		}
		rows, err := selectAll(ctx, s, fields, query+" ("+strings.Join(marks, ",")+")", chunkArgs...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// asJSON reads and writes a value as a column of JSON text.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	encoded, err := json.Marshal(j.value)
	return string(encoded), err
}

func (j asJSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds a %T", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}
