package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/table"
)

type column[T any] = table.Column[T]

func display(v any) string { return table.Display(v) }

// count writes a number with its noun.
func count[N int | int64](n N, noun string) string {
	return api.Count(n, noun)
}

func printTable[T any](con console, columns []column[T], rows []T) {
	t := newAlignedTable(con, columns, "")
	_, _ = t.Write(rows), t.Close() // as with printf
}

// alignedTable prints nothing until it is closed.
type alignedTable[T any] struct {
	// out keeps each cell, and each run of padding, from being a system call.
	out     *bufio.Writer
	aligned *tabwriter.Writer
	columns []column[T]
	// none stands for a table with no rows.
	none   string
	headed bool
}

func newAlignedTable[T any](con console, columns []column[T], none string) *alignedTable[T] {
	out := bufio.NewWriter(con.out)
	return &alignedTable[T]{out: out, aligned: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), columns: columns, none: none}
}

func (t *alignedTable[T]) Write(rows []T) error {
	for _, row := range rows {
		if !t.headed {
			t.headed, _ = true, t.out.WriteByte('\n') // out keeps its error for Close
			t.line(func(c column[T]) string { return c.Heading })
		}
		t.line(func(c column[T]) string { return display(c.Cell(row)) })
	}
	return nil
}

func (t *alignedTable[T]) line(cell func(column[T]) string) {
	cells := make([]string, len(t.columns))
	for i, c := range t.columns {
		cells[i] = cell(c)
	}
	_, _ = fmt.Fprintln(t.aligned, strings.Join(cells, "\t"))
}

func (t *alignedTable[T]) Close() error {
	if !t.headed {
		_, _ = t.out.WriteString(t.none)
	}
	return cmp.Or(t.aligned.Flush(), t.out.Flush())
}

func printCSV[T any](con console, columns []column[T], rows []T) error {
	return table.NewCSV(con.out, columns).Write(rows)
}
