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

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// rowsPerTransaction keeps a big write from holding SQLite's one writer for long.
	rowsPerTransaction = 2000
	valuesPerQuery     = 100
)

// session is a database or a transaction.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func exec(ctx context.Context, on session, query string, args ...any) error {
	_, err := on.ExecContext(ctx, query, storable(args)...)
	return err
}

// scanRow scans a statement's one row into fields. It returns ErrNotFound for none.
func scanRow(ctx context.Context, on session, fields []any, query string, args ...any) error {
	err := on.QueryRowContext(ctx, query, storable(args)...).Scan(fields...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// storable replaces NUL and invalid UTF-8 in args, since PostgreSQL refuses
// both and much of the text comes from servers. Every argument passes through it.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

// onDuplicate returns meaning in place of a broken UNIQUE constraint.
func onDuplicate(err, meaning error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == "23505" {
		return meaning
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE {
		return meaning
	}
	return err
}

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
		if _, err := statement.ExecContext(ctx, storable(args(&rows[i]))...); err != nil {
			return err
		}
	}
	return nil
}

// selectAll scans each row into the fields of a new T.
func selectAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	rows, err := s.reader.QueryContext(ctx, query, storable(args)...)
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
	err = scanRow(ctx, s.reader, fields(&row), query, args...)
	return row, err
}

// selectIn is selectAll for a query that ends in "IN", followed by values.
func selectIn[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, values []string, args ...any) (all []T, err error) {
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), valuesPerQuery) {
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
