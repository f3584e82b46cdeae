package connector

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Field is a table's column. Any cell of it may be null.
type Field struct {
	Name string    `json:"name"`
	Type FieldType `json:"type"`
}

// FieldType is what a column holds.
type FieldType string

// The types of a column.
const (
	NumberField  FieldType = "number"
	IntegerField FieldType = "integer"
	BooleanField FieldType = "boolean"
	TextField    FieldType = "text"
	TimeField    FieldType = "time"
)

// AppendTime writes a time for a table that has no type for times: in UTC with six decimals, so that it sorts as text.
// The library is several times as fast with RFC 3339 as with any other layout.
func AppendTime(out []byte, t series.Time) []byte {
	std := t.Std()
	out = std.AppendFormat(out, time.RFC3339)
	point := len(out) - len("Z")
	// The leading 1 keeps the zeros, and then gives its place to the point.
	out = strconv.AppendInt(out[:point], int64(1e6+std.Nanosecond()/1e3), 10)
	out[point] = '.'
	return append(out, 'Z')
}

// Cell is one value of a column, whose type says how to read it. The zero Cell is null. Cells compare with ==.
type Cell struct {
	text  string
	bits  uint64
	valid bool
}

// NumberCell returns a cell for a NumberField.
func NumberCell(v float64) Cell { return Cell{bits: math.Float64bits(v), valid: true} }

// IntegerCell returns a cell for an IntegerField.
func IntegerCell(v int64) Cell { return Cell{bits: uint64(v), valid: true} }

// BooleanCell returns a cell for a BooleanField.
func BooleanCell(v bool) Cell {
	if v {
		return IntegerCell(1)
	}
	return IntegerCell(0)
}

// TextCell returns a cell for a TextField. An empty text is null, as CSV cannot tell them apart.
func TextCell(v string) Cell { return Cell{text: v, valid: v != ""} }

// VerbatimCell is TextCell for a table that tells an empty text from null.
func VerbatimCell(v string) Cell { return Cell{text: v, valid: true} }

// TimeCell returns a cell for a TimeField, cut to the microsecond that databases and lakes hold.
func TimeCell(v series.Time) Cell {
	return IntegerCell(int64(series.Grid{Step: time.Microsecond}.Snap(v)))
}

// Null reports whether the cell has no value.
func (c Cell) Null() bool { return !c.valid }

// Number reads a NumberField's cell.
func (c Cell) Number() float64 { return math.Float64frombits(c.bits) }

// Integer reads an IntegerField's cell.
func (c Cell) Integer() int64 { return int64(c.bits) }

// Boolean reads a BooleanField's cell.
func (c Cell) Boolean() bool { return c.bits != 0 }

// Text reads a TextField's cell.
func (c Cell) Text() string { return c.text }

// Time reads a TimeField's cell.
func (c Cell) Time() series.Time { return series.Time(c.bits) }

// FitCell returns what every table holds for c: null for a number that is not finite, zero for minus zero,
// and U+FFFD for NUL and for bytes that are not UTF-8. Write applies it; a caller needs it only to compare.
func FitCell(t FieldType, c Cell) Cell {
	switch {
	case !c.valid:
	case t == TextField:
		return TextCell(series.Storable(c.text))
	case t == NumberField:
		return FitNumber(c.Number())
	}
	return c
}

// FitNumber is FitCell for a NumberField.
func FitNumber(v float64) Cell {
	switch size := math.Abs(v); {
	case size == 0:
		return NumberCell(0)
	case size <= math.MaxFloat64:
		return NumberCell(v)
	}
	return Cell{}
}

// Cells is one column of some rows. One that is shorter than the rows repeats its last cell, and an
// empty one is null throughout, so a match's name takes one cell however many rows it has.
type Cells []Cell

// At returns the cell of row i.
func (c Cells) At(i int) Cell {
	if len(c) == 0 {
		return Cell{}
	}
	return c[min(i, len(c)-1)]
}

// Varies is false only if all rows have the same cell.
func (c Cells) Varies() bool { return len(c) > 1 }

// Put returns the column with a cell for row i, which follows all the rows that it has. It grows only by a cell that differs.
func (c Cells) Put(i int, cell Cell) Cells {
	if i > 0 && c[len(c)-1] == cell {
		return c
	}
	for len(c) < i {
		c = append(c, c[len(c)-1])
	}
	return append(c, cell)
}

// Rows are one match's rows, column by column.
type Rows struct {
	// Times never falls. Rows that share a time get seq 0, 1 and so on.
	Times []series.Time
	// Columns has an entry for each of the spec's Fields, in order. It may be nil if there are no rows.
	Columns []Cells
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Times) }

// Append adds a row, with a cell for each column. The columns must be of full length.
func (r *Rows) Append(t series.Time, cells ...Cell) {
	if r.Columns == nil {
		r.Columns = make([]Cells, len(cells))
	}
	r.Times = append(r.Times, t)
	for i, cell := range cells {
		r.Columns[i] = append(r.Columns[i], cell)
	}
}

// Row appends the cells of row i to buffer.
func (r *Rows) Row(i int, buffer []Cell) []Cell {
	for _, column := range r.Columns {
		buffer = append(buffer, column.At(i))
	}
	return buffer
}

// Slice returns rows i up to j, sharing memory with r.
func (r *Rows) Slice(i, j int) Rows {
	part := Rows{r.Times[i:j:j], make([]Cells, len(r.Columns))}
	for c, column := range r.Columns {
		end := min(j, len(column))
		part.Columns[c] = column[max(min(i, end-1), 0):end:end]
	}
	return part
}

// Within returns the rows in a window, sharing memory with r.
func (r *Rows) Within(window series.Range) Rows {
	i, _ := slices.BinarySearch(r.Times, window.From)
	j, _ := slices.BinarySearch(r.Times, window.To)
	return r.Slice(i, max(i, j))
}

// Seq returns the place of row i among the rows at its time, given that of the row before it.
func (r *Rows) Seq(i, before int) int {
	if i > 0 && r.Times[i] == r.Times[i-1] {
		return before + 1
	}
	return 0
}

// Reach is the least range that holds all that the change adds or removes. It is empty if there is nothing.
func (c RowChange) Reach() series.Range {
	if c.Rows.Len() == 0 {
		return c.Replace
	}
	rows := series.Range{From: c.Rows.Times[0], To: c.Rows.Times[c.Rows.Len()-1] + 1}
	if c.Replace.Empty() {
		return rows
	}
	return series.Range{From: min(rows.From, c.Replace.From), To: max(rows.To, c.Replace.To)}
}

const longestMatch = 1000

// CheckChanges refuses changes that break the contract of Write for a table of so many fields.
func CheckChanges(changes []RowChange, fields int) error {
	seen := make(map[string]bool, len(changes))
	for _, c := range changes {
		switch {
		case c.Match == "" || len(c.Match) > longestMatch || series.Storable(c.Match) != c.Match:
			return fmt.Errorf("%.100q cannot be a match's id", c.Match)
		case seen[c.Match]:
			return fmt.Errorf("a write holds %q twice", c.Match)
		case c.Rows.Len() > 0 && len(c.Rows.Columns) != fields:
			return fmt.Errorf("the rows of %q have %d columns, and the table has %d", c.Match, len(c.Rows.Columns), fields)
		case !slices.IsSorted(c.Rows.Times):
			return fmt.Errorf("the rows of %q are not in time order", c.Match)
		}
		seen[c.Match] = true
	}
	return nil
}

// Page cuts the query's page from rows in its window, which hold at least that page.
func (q RowQuery) Page(rows Rows) RowPage {
	covered := q.Window
	switch limit := max(q.Limit, 1); {
	case rows.Len() < limit:
	case q.Newest:
		covered.From = rows.Times[rows.Len()-limit]
	default:
		covered.To = rows.Times[limit-1] + 1
	}
	return RowPage{rows.Within(covered), covered}
}
