package stage

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// argumentsPerInsert is where the cost of a statement meets the driver's cost of finding each argument.
const argumentsPerInsert = 112

func (*file) columnsQuery() string {
	return `SELECT name, type FROM pragma_table_info($1) ORDER BY cid`
}

// typeOf declares a time as text by a name that tells it from other texts.
func (*file) typeOf(t connector.FieldType) string { return cmp.Or(commonType(t), "TIMESTAMP TEXT") }
func (*file) keyWords() (match, table string)     { return "", "WITHOUT ROWID" }
func (*file) timeValue(t series.Time) any         { return t.Std().Format(connector.TimeLayout) }

func (*file) removeStatement(table, condition string) string {
	return `DELETE FROM ` + table + ` WHERE (match_id, time_ns, seq) IN
		(SELECT e.match_id, e.time_ns, e.seq FROM {{rows}} AS r CROSS JOIN ` + table + ` AS e WHERE ` + condition + `)`
}

func (f *file) add(ctx context.Context, tx transaction, rows *tableRows) error {
	return f.upsert(ctx, tx, rows)
}

func (*file) upsert(ctx context.Context, tx transaction, rows *tableRows) error {
	width := len(rows.columns)
	return insertAll(ctx, tx, width, func(count int) string { return rows.upsertStatement(valueList(count, width)) },
		func() ([]any, bool) { return rows.values, rows.Next() })
}

func valueList(rows, width int) string {
	row := "(?" + strings.Repeat(",?", width-1) + ")"
	return "VALUES " + row + strings.Repeat(","+row, rows-1)
}

// insertAll runs the statement for a count of rows until next has no more.
func insertAll(ctx context.Context, tx transaction, width int, statementFor func(rows int) string, next func() ([]any, bool)) error {
	rows := max(argumentsPerInsert/width, 1)
	statement, err := tx.PrepareContext(ctx, statementFor(rows))
	if err != nil {
		return err
	}
	defer func() { _ = statement.Close() }() // the transaction's end reports any failure
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still ends with ctx.
	steady := context.WithoutCancel(ctx)
	args := make([]any, 0, rows*width)
	for row, ok := next(); ok; row, ok = next() {
		if args = append(args, row...); len(args) == cap(args) {
			if _, err := statement.ExecContext(steady, args...); err != nil {
				return err
			}
			args = args[:0]
		}
	}
	if len(args) > 0 {
		_, err = tx.ExecContext(ctx, statementFor(len(args)/width), args...)
	}
	return err
}

func (*file) each(ctx context.Context, db *sql.DB, query pageQuery, spans []rowSpan, fields []any, visit func(int)) error {
	text := `SELECT ` + query.columns + ` FROM ` + query.source + ` ORDER BY e.time_ns, e.seq`
	for i, span := range spans {
		if err := sqldb.Each(ctx, db, fields, func() { visit(i) }, text, span[:]...); err != nil {
			return err
		}
	}
	return nil
}
