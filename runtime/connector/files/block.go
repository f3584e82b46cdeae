package files

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// block is a change within one partition, small enough for memory. A pending object is a run of blocks.
type block struct {
	connector.RowChange
	// places says which of the table's columns each of the rows' columns is.
	places []int
}

// A block is stored as its size, its checksum, and then numbers as varints and texts after their lengths.
const frameSize = 8

// Each cell starts with one of these.
const (
	nullCell = iota
	repeatedCell
	bitsCell
	textCell
)

var errDamaged = errors.New("it is damaged")

// cellsPerBlock bounds memory, whatever the size of a partition.
const cellsPerBlock = 1 << 16

func (t *table) rowsPerBlock() int {
	return max(cmp.Or(t.blockCells, cellsPerBlock)/(len(t.columns)+1), 1)
}

// appendTo fits the cells to the table's columns as it goes.
func (b block) appendTo(out []byte, columns []connector.Field) []byte {
	start, reach := len(out), b.Reach()
	out = appendText(append(out, make([]byte, frameSize)...), b.Match)
	for _, n := range [...]int64{int64(reach.From), int64(reach.To), int64(b.Rows.Len()), int64(b.Replace.From), int64(b.Replace.To), int64(len(b.Rows.Columns))} {
		out = binary.AppendVarint(out, n)
	}
	// Each time is the change in the gap, which is a byte for regular scans.
	before, gap := reach.From, series.Time(0)
	for _, at := range b.Rows.Times {
		out, before, gap = binary.AppendVarint(out, int64(at-before-gap)), at, at-before
	}
	for c, cells := range b.Rows.Columns {
		cells = cells[:min(len(cells), b.Rows.Len())]
		for len(cells) > 1 && cells[len(cells)-1] == cells[len(cells)-2] {
			cells = cells[:len(cells)-1]
		}
		out = binary.AppendVarint(binary.AppendVarint(out, int64(b.places[c])), int64(len(cells)))
		out = appendCells(out, columns[b.places[c]].Type, cells)
	}
	content := out[start+frameSize:]
	binary.LittleEndian.PutUint32(out[start:], uint32(len(content)))
	binary.LittleEndian.PutUint32(out[start+4:], crc32.ChecksumIEEE(content))
	return out
}

func appendCells(out []byte, kind connector.FieldType, cells connector.Cells) []byte {
	out = slices.Grow(out, len(cells)*(1+8))
	for i, cell := range cells {
		if i > 0 && cell == cells[i-1] {
			out = append(out, repeatedCell)
			continue
		}
		switch cell = connector.FitCell(kind, cell); {
		case cell.Null():
			out = append(out, nullCell)
		case kind == connector.TextField:
			out = appendText(append(out, textCell), cell.Text())
		default:
			out = binary.LittleEndian.AppendUint64(append(out, bitsCell), uint64(cell.Integer()))
		}
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendVarint(out, int64(len(text))), text...)
}

// unframe returns the content of the first block in data.
func unframe(data []byte) (*cursor, error) {
	if len(data) < frameSize || int64(len(data)-frameSize) < int64(binary.LittleEndian.Uint32(data)) {
		return nil, errDamaged
	}
	content := data[frameSize:][:binary.LittleEndian.Uint32(data)]
	if crc32.ChecksumIEEE(content) != binary.LittleEndian.Uint32(data[4:]) {
		return nil, errDamaged
	}
	return &cursor{rest: content}, nil
}

// cursor reads a block's content. Once it is damaged, it gives zeros.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) number() int64 {
	n, size := binary.Varint(c.rest)
	if size <= 0 {
		c.err = errDamaged
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

// count reads a number of things that take at least a byte each.
func (c *cursor) count() int {
	n := c.number()
	if n < 0 || n > int64(len(c.rest)) {
		c.err = errDamaged
		return 0
	}
	return int(n)
}

func (c *cursor) take(n int) (taken []byte) {
	if n > len(c.rest) {
		c.err = errDamaged
		return make([]byte, n)
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) text() string { return string(c.take(c.count())) }

func (c *cursor) span() series.Range {
	return series.Range{From: series.Time(c.number()), To: series.Time(c.number())}
}

func (c *cursor) header() (match string, reach series.Range, rows int) {
	return c.text(), c.span(), c.count()
}

// block reads a block for a table of so many columns, into the memory of another.
func (c *cursor) block(b block, width int) (block, error) {
	match, reach, rows := c.header()
	b.Match, b.Replace, b.places = match, c.span(), b.places[:0]
	b.Rows = connector.Rows{Columns: resized(b.Rows.Columns, c.count()), Times: resized(b.Rows.Times, rows)}
	at, gap := reach.From, series.Time(0)
	for i := range b.Rows.Times {
		gap += series.Time(c.number())
		at += gap
		b.Rows.Times[i] = at
	}
	for i := range b.Rows.Columns {
		place := int(c.number())
		if place < 0 || place >= width {
			return b, errDamaged
		}
		b.places, b.Rows.Columns[i] = append(b.places, place), c.cells(b.Rows.Columns[i])
	}
	return b, c.err
}

// resized leaves whatever the memory held.
func resized[S ~[]E, E any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

func (c *cursor) cells(cells connector.Cells) connector.Cells {
	cells = resized(cells, c.count())
	for i := range cells {
		switch c.take(1)[0] {
		case repeatedCell:
			cells[i] = cells[max(i-1, 0)]
		case bitsCell:
			cells[i] = connector.IntegerCell(int64(binary.LittleEndian.Uint64(c.take(8))))
		case textCell:
			cells[i] = connector.TextCell(c.text())
		default:
			cells[i] = connector.Cell{}
		}
	}
	return cells
}
