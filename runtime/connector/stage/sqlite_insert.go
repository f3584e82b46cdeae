package stage

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// A statement has up to rowsPerInsert rows, and in a wide table as many as make argumentsPerInsert.
const rowsPerInsert, argumentsPerInsert = 128, 1024

func (f *file) insert(ctx context.Context, tx transaction, rows *rowSet) error {
	return f.store(ctx, tx, rows, rows.insertStatement)
}

func (f *file) upsert(ctx context.Context, tx transaction, rows *rowSet) error {
	return f.store(ctx, tx, rows, rows.upsertStatement)
}

// shape has a letter for each column of a statement. Binding a cell costs a good part of what storing
// it does, so a fixed column is bound once for all the rows. Those come first among the arguments.
type shape string

const fixed, varying = "f", "v"

func shapeOf(columns []connector.Cells) (s shape) {
	var letters strings.Builder
	for _, column := range columns {
		if column.Varies() {
			letters.WriteString(varying)
		} else {
			letters.WriteString(fixed)
		}
	}
	return shape(letters.String())
}

func (s shape) width() int { return strings.Count(string(s), varying) }

// rows is how many a full statement has.
func (s shape) rows() int { return max(1, min(rowsPerInsert, argumentsPerInsert/max(s.width(), 1))) }

// source selects so many rows from the arguments.
func (s shape) source(rows int) string {
	cells, width := make([]string, len(s)), 0
	for c, letter := range s {
		if cells[c] = "?"; string(letter) == varying {
			width++
			cells[c] = "column" + strconv.Itoa(width)
		}
	}
	row := "(?" + strings.Repeat(",?", width-1) + ")"
	return "SELECT " + strings.Join(cells, ", ") + " FROM (VALUES " + row + strings.Repeat(","+row, rows-1) + ")"
}

// store gives a long piece statements of its own shape. Short pieces, and the ends of long ones, share statements in which all columns vary.
func (f *file) store(ctx context.Context, tx transaction, rows *rowSet, statementFor func(source string) string) (err error) {
	prepared := map[shape]*sql.Stmt{}
	run := func(s shape, args []any) {
		if err == nil && prepared[s] == nil {
			prepared[s], err = tx.PrepareContext(ctx, statementFor(s.source(s.rows()))) //nolint:sqlclosecheck // the transaction closes its statements
		}
		if err == nil {
			_, err = prepared[s].ExecContext(sqldb.UnlessEnded(ctx), args...)
		}
	}
	appendRow := func(args []any, piece *connector.Rows, i int, s shape, letter string) []any {
		for c, column := range piece.Columns {
			if s[c] == letter[0] {
				args = append(args, rows.argument(f, c, column.At(i)))
			}
		}
		return args
	}
	mixed := shape(strings.Repeat(varying, len(rows.fields)))
	var own, shared []any
	for piece := range rows.pieces {
		s, i := shapeOf(piece.Columns), 0
		for size := s.rows(); s.width() > 0 && i+size <= piece.Len(); run(s, own) {
			if i == 0 {
				own = appendRow(own[:0], &piece, 0, s, fixed)
			}
			own = own[:len(s)-s.width()]
			for end := i + size; i < end; i++ {
				own = appendRow(own, &piece, i, s, varying)
			}
		}
		for ; i < piece.Len(); i++ {
			if shared = appendRow(shared, &piece, i, mixed, varying); len(shared) == mixed.rows()*len(mixed) {
				run(mixed, shared)
				shared = shared[:0]
			}
		}
		if err != nil {
			return err
		}
	}
	if len(shared) > 0 {
		_, err = tx.ExecContext(ctx, statementFor(mixed.source(len(shared)/len(mixed))), shared...)
	}
	return err
}
