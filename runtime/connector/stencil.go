package connector

import "github.com/go-faster/jx"

// AppendJSON appends a text as a JSON string.
func AppendJSON(out []byte, text string) []byte {
	w := jx.Writer{Buf: out}
	w.Str(text)
	return w.Buf
}

// CellWriter appends a cell in some format.
type CellWriter func(out []byte, cell Cell) []byte

// Stencil writes rows in any format that has one cell after another. Most of a view's
// columns repeat one cell, which it encodes once for all the rows. The zero Stencil is empty.
type Stencil struct {
	fixed []byte
	gaps  []gap
}

// gap is the place in a stencil of a column that varies.
type gap struct {
	at    int
	cells Cells
	write CellWriter
}

// Reset empties the stencil, and keeps its memory.
func (s *Stencil) Reset() { s.fixed, s.gaps = s.fixed[:0], s.gaps[:0] }

// Text adds what every row has.
func (s *Stencil) Text(text string) { s.fixed = append(s.fixed, text...) }

// Column adds each row's cell.
func (s *Stencil) Column(cells Cells, write CellWriter) {
	if cells.Varies() {
		s.gaps = append(s.gaps, gap{len(s.fixed), cells, write})
	} else {
		s.fixed = write(s.fixed, cells.At(0))
	}
}

// Append writes row i.
func (s *Stencil) Append(out []byte, i int) []byte {
	from := 0
	for g := range s.gaps {
		gap := &s.gaps[g]
		out, from = gap.write(append(out, s.fixed[from:gap.at]...), gap.cells.At(i)), gap.at
	}
	return append(out, s.fixed[from:]...)
}
