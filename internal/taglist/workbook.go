package taglist

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

var notesSheets = strings.Fields("readme notes info about help instructions cover")

type sheet struct {
	name string
	rows []row
}

func readWorkbook(file []byte) ([]string, error) {
	sheets, err := readSheets(file)
	if err != nil {
		return nil, err
	}
	if len(sheets) == 0 {
		return nil, errNoNames
	}
	if lists := slices.DeleteFunc(slices.Clone(sheets), sheet.isNotes); len(lists) > 0 {
		sheets = lists
	}
	if len(sheets) > 1 {
		return nil, fmt.Errorf("the sheets %q and %q could each hold the list; keep one, or save each as a file of its own and join the lists with concat()",
			sheets[0].name, sheets[1].name)
	}
	names, err := readTable(sheets[0].rows)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheets[0].name, err)
	}
	return names, nil
}

// isNotes reports whether nothing suggests that the sheet lists tags.
func (s sheet) isNotes() bool {
	// On any other sheet, a few words can be a name with spaces.
	words, isNote := 0, isSentence
	if slices.Contains(notesSheets, keyword(s.name)) {
		isNote = isProse
	}
	for _, r := range s.rows {
		text := r.cell(r.first())
		if isDefinition(r) || (tagLike.MatchString(text) && r.filled() == 1) {
			return false
		}
		if !isNote(text) && !strings.EqualFold(text, s.name) && (r.filled() == 1 || tagLike.MatchString(text) || isCapitals(text)) {
			words++
		}
	}
	return findHeader(s.rows) < 0 && words <= len(s.rows)/2
}

// readSheets returns those that are not empty. Hidden rows and sheets count, since a filter that was left on must drop no name.
func readSheets(file []byte) (sheets []sheet, err error) {
	if err := checkArchive(file); err != nil {
		return nil, err
	}
	// The library indexes its tables by what the file says.
	defer func() {
		if cause := recover(); cause != nil {
			sheets, err = nil, damaged(fmt.Errorf("%v", cause))
		}
	}()
	// With both limits equal, nothing is unpacked to disk.
	book, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, damaged(err)
	}
	defer func() { _ = book.Close() }()
	if err := narrow(book); err != nil {
		return nil, err
	}
	formulas, err := inspect(book)
	if err != nil {
		return nil, err
	}
	reader := sheetReader{book: book, formulas: formulas}
	for _, name := range book.GetSheetList() {
		rows, err := reader.rows(name, maxRows)
		if err != nil {
			return nil, err
		}
		if rows != nil {
			sheets = append(sheets, sheet{name, rows})
		}
	}
	return sheets, nil
}

type sheetReader struct {
	book     *excelize.File
	formulas uncalculatedCells
	// cells counts those of all sheets, and one for each row.
	cells int
}

// rows returns those that are not blank, and stops once it has more than enough.
func (s *sheetReader) rows(name string, enough int) (rows []row, err error) {
	cursor, err := s.book.Rows(name)
	if err != nil {
		return nil, damaged(err)
	}
	for number := 1; len(rows) <= enough && cursor.Next(); number++ {
		cells, err := cursor.Columns()
		if err != nil {
			return nil, damaged(err)
		}
		if s.cells += len(cells) + 1; s.cells > maxCells || number > maxRows {
			return nil, errTooManyCells
		}
		for _, column := range s.formulas[number] {
			if column < len(cells) && cells[column] == "" {
				cells[column] = uncalculated
			}
		}
		rows = appendRow(rows, number, cells)
	}
	if err := cursor.Close(); err != nil {
		return nil, damaged(err)
	}
	return rows, nil
}

func damaged(cause error) error {
	return fmt.Errorf("the workbook is damaged (%w); save it again, and check that git does not convert its line ends", cause)
}
