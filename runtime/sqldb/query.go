package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Querier is a database, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Beginner is a database or a connection.
type Beginner interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

// Storable makes the texts among args ones that PostgreSQL takes.
func Storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = series.Storable(text)
		}
	}
	return args
}

// Duplicate reports whether err is a broken UNIQUE constraint.
func Duplicate(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code == "23505"
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE
}

// Transact commits what do does, unless it fails.
func Transact(ctx context.Context, on Beginner, do func(*sql.Tx) error) error {
	tx, err := on.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Each scans the rows of a query into fields one at a time, and calls visit after each.
func Each(ctx context.Context, on Querier, fields []any, visit func(), query string, args ...any) (err error) {
	rows, err := on.QueryContext(ctx, query, Storable(args)...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := cmp.Or(ctx.Err(), rows.Scan(fields...)); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// All scans each row into the fields of a new T.
func All[T any](ctx context.Context, on Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var all []T
	var row, blank T
	if err := Each(ctx, on, fields(&row), func() { all, row = append(all, row), blank }, query, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// Column is the fields of a row that has one column.
func Column[T any](value *T) []any { return []any{value} }
