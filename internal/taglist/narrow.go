package taglist

import (
	"bytes"

	"github.com/xuri/excelize/v2"
)

var (
	rowEnd  = []byte("</row>")
	cellEnd = []byte("</c>")
)

// narrow cuts off the columns after those that will be read. Parsing cells takes nearly all of
// the time, the library cannot skip any, and a PI Builder sheet has its names in the second of 48 columns.
func narrow(book *excelize.File) error {
	wholeRows, width := 0, 0
	for _, name := range book.GetSheetList() {
		top, err := (&sheetReader{book: book}).rows(name, mostTitleRows)
		if err != nil {
			return err
		}
		if top == nil {
			continue
		}
		wholeRows = max(wholeRows, top[len(top)-1].number)
		if at := findHeader(top); at >= 0 {
			h, _ := newHeader(top[at]) // if it is wrong, no row below it is read
			// One more cell tells a repeated header from a tag that is called Name.
			width = max(width, h.lastColumn()+2)
		} else if len(top) > mostTitleRows {
			return nil // with no header, any column can matter
		}
	}
	if width > 0 {
		for name, content := range sheetParts(book) {
			book.Pkg.Store(name, cutRows(content, wholeRows, width))
		}
	}
	return nil
}

// cutRows keeps the first filled cells of each row after the whole ones, in place. The tags that it looks
// for cannot occur in a cell's text, where "<" is escaped, and a sheet that spells them otherwise stays whole.
func cutRows(sheet []byte, wholeRows, width int) []byte {
	kept := sheet[:0]
	for number := 1; ; number++ {
		row, rest, found := bytes.Cut(sheet, rowEnd)
		if !found {
			return append(kept, row...)
		}
		if number > wholeRows {
			row = firstCells(row, width)
		}
		kept, sheet = append(append(kept, row...), rowEnd...), rest
	}
}

// firstCells counts only cells with content, so a row that starts far to the right is not taken for a blank one.
func firstCells(row []byte, count int) []byte {
	rest := row
	for range count {
		_, rest, _ = bytes.Cut(rest, cellEnd)
	}
	return row[:len(row)-len(rest)]
}
