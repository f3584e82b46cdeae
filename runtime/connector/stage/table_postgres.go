package stage

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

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

func (s *server) add(ctx context.Context, tx transaction, rows *tableRows) error {
	var names []string
	for _, column := range rows.columns {
		names = append(names, column.Name)
	}
	return tx.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{s.schema, rows.table.name}, names, rows)
		return err
	})
}

// upsert sends an array for each column, which unlike a temporary table needs no right and leaves nothing in the catalog.
func (s *server) upsert(ctx context.Context, tx transaction, rows *tableRows) error {
	var sources []string
	for i, column := range rows.columns {
		sources = append(sources, fmt.Sprintf("unnest(CAST($%d AS %s[]))", i+1, s.typeOf(column.Type)))
	}
	statement := rows.upsertStatement("SELECT " + strings.Join(sources, ", "))
	for more := rows.Next(); more; {
		arrays := make([][]any, len(rows.columns))
		for cells := 0; more && cells < cellsPerUpsert; more, cells = rows.Next(), cells+len(arrays) {
			for i, value := range rows.values {
				arrays[i] = append(arrays[i], value)
			}
		}
		args := make([]any, len(arrays))
		for i, array := range arrays {
			args[i] = array
		}
		if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) each(ctx context.Context, db *sql.DB, query pageQuery, spans []rowSpan, fields []any, visit func(int)) error {
	var n int
	return sqldb.Each(ctx, db, append([]any{&n}, fields...), func() { visit(n - 1) },
		`SELECT r.n, `+query.columns+s.sql(` FROM {{rows}} WITH ORDINALITY AS r (value, n), LATERAL (SELECT * FROM `)+
			spanArguments.Replace(query.source)+` OFFSET 0) AS e ORDER BY r.n, e.time_ns, e.seq`, asRows(spans))
}
