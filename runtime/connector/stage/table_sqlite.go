package stage

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

func (*file) columnsQuery() string {
	return `SELECT name, type FROM pragma_table_info($1) ORDER BY cid`
}

// typeOf declares a time as text by a name that tells it from other texts.
func (*file) typeOf(t connector.FieldType) string { return cmp.Or(commonType(t), "TIMESTAMP TEXT") }
func (*file) keyWords() (match, table string)     { return "", "WITHOUT ROWID" }

func (*file) timeValue(t series.Time) any {
	var room [32]byte
	return string(connector.AppendTime(room[:0], t))
}

func (*file) removeStatement(table, condition string) string {
	return `DELETE FROM ` + table + ` WHERE (match_id, time_ns, seq) IN
		(SELECT e.match_id, e.time_ns, e.seq FROM {{rows}} AS r CROSS JOIN ` + table + ` AS e WHERE ` + condition + `)`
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
