package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// column is one column of a table of T.
type column[T any] struct {
	heading string
	cell    func(T) any
}

func printTable[T any](con console, columns []column[T], rows []T) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(con.out, 0, 0, 2, ' ', 0)
	line := func(cell func(column[T]) string) {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = cell(c)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	con.printf("\n")
	line(func(c column[T]) string { return c.heading })
	for _, row := range rows {
		line(func(c column[T]) string { return display(c.cell(row)) })
	}
	_ = table.Flush()
}

// display keeps a server's text from moving the terminal's cursor.
func display(v any) string {
	switch v := v.(type) {
	case int:
		return humanize.Comma(int64(v))
	case int64:
		return humanize.Comma(v)
	case time.Time:
		if v.IsZero() {
			return "-"
		}
		return v.UTC().Format(time.RFC3339)
	default:
		return strings.Join(strings.FieldsFunc(fmt.Sprint(v), unicode.IsControl), " ")
	}
}
