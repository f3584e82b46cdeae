package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

const valuesPerQuery = 100

// session is a database or a transaction.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func exec(ctx context.Context, on session, query string, args ...any) error {
	_, err := on.ExecContext(ctx, query, sqldb.Storable(args)...)
	return err
}

// scanRow scans a statement's one row into fields. It returns ErrNotFound for none.
func scanRow(ctx context.Context, on session, fields []any, query string, args ...any) error {
	err := on.QueryRowContext(ctx, query, sqldb.Storable(args)...).Scan(fields...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// onDuplicate returns meaning in place of a broken UNIQUE constraint.
func onDuplicate(err, meaning error) error {
	if sqldb.Duplicate(err) {
		return meaning
	}
	return err
}

func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	return sqldb.Transact(ctx, s.writer, do)
}

// selectAll scans each row into the fields of a new T.
func selectAll[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	return sqldb.All(ctx, s.reader, fields, query, args...)
}

// selectOne is selectAll for at most one row. It returns ErrNotFound for none.
func selectOne[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (row T, err error) {
	err = scanRow(ctx, s.reader, fields(&row), query, args...)
	return row, err
}

// orZero takes a row that is not there for a zero one.
func orZero[T any](row T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return row, err
}

// selectIn is selectAll for a query that ends in "IN", followed by values.
func selectIn[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, values []string, args ...any) (all []T, err error) {
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), valuesPerQuery) {
		chunkArgs := parameters(slices.Clone(args))
		list := addList(&chunkArgs, chunk)
		rows, err := selectAll(ctx, s, fields, query+" "+list, chunkArgs...)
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

// jsonColumn is the fields of a row that is one column of JSON.
func jsonColumn[T any](value *T) []any { return []any{asJSON{value}} }
