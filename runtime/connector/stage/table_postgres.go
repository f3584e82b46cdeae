package stage

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// cellsPerUpsert bounds the arrays of one statement.
const cellsPerUpsert = 200_000

var spanArguments = strings.NewReplacer("$1", "r.value ->> 0",
	"$2", "CAST(r.value ->> 1 AS BIGINT)", "$3", "CAST(r.value ->> 2 AS BIGINT)", "$4", "CAST(r.value ->> 3 AS BIGINT)")

func (s *server) columnsQuery() string {
	return `SELECT attname, format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class AS c ON c.oid = attrelid
		WHERE relnamespace = to_regnamespace('` + s.quotedSchema() + `') AND relname = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
}

func (*server) typeOf(t connector.FieldType) string {
	return cmp.Or(commonType(t), "TIMESTAMP WITH TIME ZONE")
}

// keyWords has ids compared as bytes, which is much faster than by the rules of a language.
func (*server) keyWords() (match, table string) { return `COLLATE "C"`, "" }
func (*server) timeValue(t series.Time) any     { return t.Std() }

// removeStatement uses OFFSET to keep the planner from a join that compares each span with all the rows of its match.
func (*server) removeStatement(table, condition string) string {
	return `DELETE FROM ` + table + ` WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM {{rows}} AS r,
		LATERAL (SELECT e.ctid FROM ` + table + ` AS e WHERE ` + condition + ` OFFSET 0) AS found))`
}

// upsert sends an array for each column, which unlike a temporary table needs no right and leaves nothing in the catalog.
func (s *server) upsert(ctx context.Context, tx transaction, rows *rowSet) error {
	var sources []string
	for i, field := range rows.fields {
		sources = append(sources, fmt.Sprintf("unnest(CAST($%d AS %s[]))", i+1, s.typeOf(field.Type)))
	}
	statement, arrays := rows.upsertStatement("SELECT "+strings.Join(sources, ", ")), make([][]any, len(rows.fields))
	flush := func() error {
		if len(arrays[0]) == 0 {
			return nil
		}
		args := make([]any, len(arrays))
		for c, array := range arrays {
			args[c], arrays[c] = array, nil
		}
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	}
	for piece := range rows.pieces {
		for i := range piece.Len() {
			for c, column := range piece.Columns {
				if n := len(arrays[c]); i > 0 && n > 0 && column.At(i) == column.At(i-1) {
					arrays[c] = append(arrays[c], arrays[c][n-1])
				} else {
					arrays[c] = append(arrays[c], rows.argument(s, c, column.At(i)))
				}
			}
			if len(arrays[0])*len(arrays) >= cellsPerUpsert {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

func (s *server) each(ctx context.Context, db *sql.DB, query pageQuery, spans []rowSpan, fields []any, visit func(int)) error {
	var n int
	return sqldb.Each(ctx, db, append([]any{&n}, fields...), func() { visit(n - 1) },
		`SELECT r.n, `+query.columns+s.sql(` FROM {{rows}} WITH ORDINALITY AS r (value, n), LATERAL (SELECT * FROM `)+
			spanArguments.Replace(query.source)+` OFFSET 0) AS e ORDER BY r.n, e.time_ns, e.seq`, asRows(spans))
}
