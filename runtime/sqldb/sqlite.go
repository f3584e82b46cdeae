// Package sqldb is what the runtime's store and the stage destination both need of SQLite and PostgreSQL.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // registers "sqlite"
)

// BulkWriter holds the pragmas for a writer of large transactions. By default, one of more than 2 MB
// writes some pages twice, and each of its statements keeps the pages that it changes in a temporary file.
var BulkWriter = []string{"cache_size(-16384)", "temp_store(MEMORY)"}

// OpenSQLite returns two pools for one file, without touching it. Only the writer creates the file or
// changes its journal, which lets readers work beside it. Both wait for patience on another's lock.
func OpenSQLite(path string, patience time.Duration, writerPragmas ...string) (reader, writer *sql.DB, err error) {
	open := func(mode string, pragmas ...string) (*sql.DB, error) {
		return sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+url.Values{
			"mode":    {mode},
			"_pragma": append([]string{fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds()), "synchronous(FULL)"}, pragmas...),
			"_txlock": {"immediate"},
		}.Encode())
	}
	if writer, err = open("rwc", append([]string{"journal_mode(WAL)", "foreign_keys(ON)"}, writerPragmas...)...); err != nil {
		return nil, nil, err
	}
	// SQLite has one writer. Queueing for one connection is fair, which its own lock is not.
	writer.SetMaxOpenConns(1)
	if reader, err = open("rw"); err != nil {
		return nil, nil, errors.Join(err, writer.Close())
	}
	return reader, writer, nil
}

// Unwatched is a SQLite pool whose queries run on to their next row when their context ends. The driver
// watches a context from another goroutine, and on a busy machine waiting for that takes longer than most queries.
type Unwatched struct{ *sql.DB }

// QueryContext implements Querier.
func (u Unwatched) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return u.DB.QueryContext(UnlessEnded(ctx), query, args...)
}

// QueryRowContext is like that of sql.DB.
func (u Unwatched) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return u.DB.QueryRowContext(UnlessEnded(ctx), query, args...)
}

// UnlessEnded returns a context for one short statement, for which the driver then starts no goroutine.
func UnlessEnded(ctx context.Context) context.Context {
	if ctx.Err() != nil {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// Snapshot copies a SQLite file as it is at one instant, while others go on writing to it.
func Snapshot(ctx context.Context, path, to string) error {
	reader, writer, err := OpenSQLite(path, time.Minute)
	if err != nil {
		return err
	}
	_, err = reader.ExecContext(ctx, `VACUUM INTO $1`, to)
	return errors.Join(err, reader.Close(), writer.Close())
}
