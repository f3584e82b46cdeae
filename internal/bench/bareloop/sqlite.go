package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// The columns and keys of a stage's events, and of a recorded view, whose match_id and time have types to fill in.
const (
	eventColumns = `(tag_id BIGINT NOT NULL, time_ns BIGINT NOT NULL, seq INTEGER NOT NULL, kind SMALLINT NOT NULL, quality SMALLINT NOT NULL,
		number DOUBLE PRECISION, text TEXT, PRIMARY KEY (tag_id, time_ns, seq))`
	viewColumns = `(match_id %s NOT NULL, "time" %s NOT NULL, time_ns BIGINT NOT NULL, seq BIGINT NOT NULL, name TEXT, path TEXT, web_id TEXT,
		value DOUBLE PRECISION, text TEXT, quality TEXT, substituted BOOLEAN, PRIMARY KEY (match_id, time_ns, seq))`
)

const rowsPerInsert = 128

// tagIDs numbers the points by name.
func tagIDs(points []point) map[string]int64 {
	ids := map[string]int64{}
	for i, p := range points {
		ids[p.Name] = int64(i + 1)
	}
	return ids
}

func toSQLiteStage(_ *worker, points []point) loop {
	db, ids := createInSQLite("events "+eventColumns), tagIDs(points)
	return eachDecoded(func(w *worker, j job) {
		w.insert(db, `INSERT OR FAIL INTO events SELECT ?, column1, 0, 0, 0, column2, NULL`, "(?,?)", []any{ids[j.Name]}, func(args []any, i int) []any {
			return append(args, w.times[i].UnixNano(), w.values[i])
		})
	})
}

func toSQLiteTable(*worker, []point) loop {
	db := createInSQLite("bench " + fmt.Sprintf(viewColumns, "TEXT", "TIMESTAMP TEXT"))
	return eachDecoded(func(w *worker, j job) {
		w.insert(db, `INSERT OR FAIL INTO bench SELECT ?, column1, column2, 0, ?, ?, ?, column3, NULL, 'good', 0`, "(?,?,?)", []any{j.WebID, j.Name, j.Path, j.WebID},
			func(args []any, i int) []any {
				w.item = appendTableTime(w.item[:0], w.times[i])
				return append(args, string(w.item), w.times[i].UnixNano(), w.values[i])
			})
	})
}

// createInSQLite opens the file as tagsync does, so that each commit waits for the disk.
func createInSQLite(table string) *sql.DB {
	check(os.MkdirAll(filepath.Dir(*address), 0o700))
	_, db, err := sqldb.OpenSQLite(*address, time.Minute, sqldb.BulkWriter...)
	check(err)
	must(db.Exec("CREATE TABLE " + table + " WITHOUT ROWID"))
	return db
}

// insert stores the worker's events in one transaction. Each statement binds the constants once, and for each row only what varies.
func (w *worker) insert(db *sql.DB, head, row string, constants []any, appendRow func(args []any, i int) []any) {
	tx, args := must(db.Begin()), constants
	var statement *sql.Stmt
	for from := 0; from < len(w.times); from += rowsPerInsert {
		rows := min(rowsPerInsert, len(w.times)-from)
		if from == 0 || rows < rowsPerInsert {
			statement = must(tx.Prepare(head + " FROM (VALUES " + row + strings.Repeat(","+row, rows-1) + ")"))
		}
		args = args[:len(constants)]
		for i := range rows {
			args = appendRow(args, from+i)
		}
		must(statement.Exec(args...))
	}
	check(tx.Commit())
}
