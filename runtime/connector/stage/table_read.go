package stage

import (
	"context"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Read implements connector.Table.
func (t *table) Read(ctx context.Context, queries []connector.RowQuery) ([]connector.RowPage, error) {
	var at series.Time
	row, fields := make([]connector.Cell, len(t.fields)), []any{&at}
	for i, field := range t.fields {
		fields = append(fields, cellScanner{field.Type, &row[i]})
	}
	found := make([]connector.Rows, len(queries))
	for _, newest := range []bool{false, true} {
		var spans []rowSpan
		var asked []int
		for i, q := range queries {
			if q.Newest == newest {
				spans, asked = append(spans, spanOf(q.Match, q.Window, max(q.Limit, 1)-1)), append(asked, i)
			}
		}
		if spans == nil {
			continue
		}
		err := t.request(ctx, "read", func(ctx context.Context, p *pools) error {
			return t.db.each(ctx, p.reader, t.pageQuery(newest), spans, fields, func(i int) { found[asked[i]].Append(at, row...) })
		})
		if err != nil {
			return nil, err
		}
	}
	pages := make([]connector.RowPage, len(queries))
	for i, q := range queries {
		pages[i] = q.Page(found[i])
	}
	return pages, nil
}

// pageQuery selects the rows as far as the time of the one at the limit.
func (t *table) pageQuery(newest bool) pageQuery {
	var columns strings.Builder
	for _, field := range t.fields {
		columns.WriteString(", e." + quoted(field.Name))
	}
	atLimit := func(order string) string {
		return `(SELECT l.time_ns FROM ` + t.qualified + ` AS l WHERE l.match_id = $1 AND l.time_ns >= $2 AND l.time_ns < $3 ORDER BY l.time_ns ` + order + ` LIMIT 1 OFFSET $4)`
	}
	from, to := `$2`, `COALESCE(`+atLimit("ASC")+` + 1, $3)`
	if newest {
		from, to = `COALESCE(`+atLimit("DESC")+`, $2)`, `$3`
	}
	return pageQuery{"e.time_ns" + columns.String(), t.qualified + ` AS e WHERE e.match_id = $1 AND e.time_ns >= ` + from + ` AND e.time_ns < ` + to}
}

// pageQuery keeps the columns, whose names can be any text, apart from the source of rows e, which has the arguments.
type pageQuery struct{ columns, source string }

// cellScanner reads what either driver gives.
type cellScanner struct {
	kind connector.FieldType
	cell *connector.Cell
}

// Scan takes a value of another type, which a user can put in SQLite, for null, so that a repair replaces it.
func (s cellScanner) Scan(value any) error {
	var cell connector.Cell
	switch v := value.(type) {
	case float64:
		if s.kind == connector.NumberField {
			cell = connector.NumberCell(v)
		}
	case int64:
		if s.kind == connector.IntegerField || s.kind == connector.BooleanField {
			cell = connector.IntegerCell(v)
		}
	case bool:
		cell = connector.BooleanCell(v)
	case time.Time:
		cell = connector.TimeCell(series.TimeOf(v))
	case string:
		if s.kind == connector.TextField {
			cell = connector.TextCell(v)
		} else if at, err := time.Parse(time.RFC3339, v); err == nil && s.kind == connector.TimeField {
			cell = connector.TimeCell(series.TimeOf(at))
		}
	}
	*s.cell = connector.FitCell(s.kind, cell)
	return nil
}
