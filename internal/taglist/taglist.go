// Package taglist reads the tag names in a list as PI administrators keep it: one name to a line, or a sheet
// with a name column, as text or xlsx. Where a file can be read in two ways, it says so and does not choose.
package taglist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/internal/spreadsheet"
)

// The limits. A PI Builder sheet of 100,000 tags with every attribute has 5 million cells, and unpacks to 170 MB.
const (
	maxFileBytes     = 64 << 20
	maxUnpackedBytes = 512 << 20
	maxCells         = 20_000_000
	maxRows          = 1 << 20
)

var (
	errTooLarge = fmt.Errorf("the file is larger than %d MB; %s", maxFileBytes>>20, shrinkAdvice)

	errTooManyCells = fmt.Errorf("the file has more than %d rows or %d cells; %s", maxRows, maxCells, shrinkAdvice)
	errNoNames      = errors.New("the file holds no tag names; check that it was saved whole, or write tags = [] to select none")
)

const shrinkAdvice = "keep only the name and selection columns, split the list, or select the tags with queries"

// Read returns the names in a file, in its order. A name that is repeated, in any case, is given once.
func Read(file []byte) ([]string, error) {
	switch {
	case len(file) > maxFileBytes:
		return nil, errTooLarge
	case bytes.HasPrefix(file, []byte(spreadsheet.WorkbookMagic)):
		return readWorkbook(file)
	case bytes.HasPrefix(file, []byte(spreadsheet.OldWorkbookMagic)):
		return nil, errors.New("the file is an old .xls workbook, or has a password; save it as .xlsx with no password, or as CSV")
	default:
		return readText(file)
	}
}

// row is a line of a file or a row of a sheet. Its cells are trimmed, and one at least is filled.
type row struct {
	number int
	cells  []string
}

// appendRow leaves a blank row out.
func appendRow(rows []row, number int, cells []string) []row {
	for i, cell := range cells {
		cells[i] = spreadsheet.Trim(cell)
	}
	if r := (row{number, cells}); r.first() >= 0 {
		return append(rows, r)
	}
	return rows
}

// cell is empty for a column that the row lacks.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// first is the column of the first filled cell.
func (r row) first() int {
	return slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
}

func (r row) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func (r row) errorf(format string, args ...any) error {
	return fmt.Errorf("row %d: %w", r.number, fmt.Errorf(format, args...))
}
