package files

import (
	"io"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// writeSize is how much of a file is written at once.
const writeSize = 256 << 10

// lineEncoder writes a format that has a line for each row.
type lineEncoder struct {
	to      io.Writer
	columns []lineColumn
	// end follows a row's last cell.
	end     string
	stencil connector.Stencil
	lines   []byte
}

type lineColumn struct {
	before string
	write  connector.CellWriter
}

func (e *lineEncoder) write(rows connector.Rows) error {
	e.stencil.Reset()
	for c, column := range e.columns {
		e.stencil.Text(column.before)
		e.stencil.Column(rows.Columns[c], column.write)
	}
	e.stencil.Text(e.end)
	for i := range rows.Len() {
		if e.lines = e.stencil.Append(e.lines, i); len(e.lines) > writeSize {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *lineEncoder) flush() error {
	_, err := e.to.Write(e.lines)
	e.lines = e.lines[:0]
	return err
}

func (e *lineEncoder) close() error { return e.flush() }
