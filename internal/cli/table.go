package cli

import (
	"encoding/csv"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// column is one column of a table of T.
type column[T any] struct {
	heading string
	cell    func(T) any
}

// bound is an end of a range. It shows its milliseconds, so that the range can be copied into a command.
type bound time.Time

// count writes a number with its noun.
func count[N int | int64](n N, noun string) string {
	return api.Count(n, noun)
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

func printCSV[T any](con console, columns []column[T], rows []T) error {
	records := make([][]string, len(rows)+1)
	for _, c := range columns {
		records[0] = append(records[0], strings.ReplaceAll(strings.ToLower(c.heading), " ", "_"))
		for i, row := range rows {
			records[i+1] = append(records[i+1], export(c.cell(row)))
		}
	}
	return csv.NewWriter(con.out).WriteAll(records)
}

// export keeps a spreadsheet from taking a server's text for a formula.
func export(v any) string {
	switch v := v.(type) {
	case string:
		if v != "" && strings.ContainsRune("=+-@\t\r\n", rune(v[0])) {
			return "'" + v
		}
		return v
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.UTC().Format(time.RFC3339Nano)
	case bound:
		return export(time.Time(v))
	case time.Duration:
		return fmt.Sprint(int64(v.Seconds()))
	default:
		return fmt.Sprint(v)
	}
}

// display keeps a server's text from moving the terminal's cursor.
func display(v any) string {
	switch v := v.(type) {
	case int:
		return humanize.Comma(int64(v))
	case int64:
		return humanize.Comma(v)
	case time.Time:
		return display(bound(v.Truncate(time.Second)))
	case bound:
		if time.Time(v).IsZero() {
			return "-"
		}
		return time.Time(v).UTC().Truncate(time.Millisecond).Format(time.RFC3339Nano)
	default:
		return strings.Join(strings.FieldsFunc(fmt.Sprint(v), unicode.IsControl), " ")
	}
}
