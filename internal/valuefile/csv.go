package valuefile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/transform"

	"github.com/tagsync/terraform-provider-tagsync/internal/spreadsheet"
)

// longestRecord keeps a quote that is never closed from taking the rest of a file into memory.
const longestRecord = 1 << 20

var errOpenQuote = errors.New(`a quote (") is not closed, so it takes in the rows after it; close it, or remove it`)

type csvTable struct {
	file    *os.File
	columns []string
	gzipped bool
	found   *header
}

func (t *csvTable) header() *header { return t.found }

func (t *csvTable) records(visit func(*record) error) (err error) {
	var source io.Reader = io.NewSectionReader(t.file, 0, math.MaxInt64)
	if t.gzipped {
		if source, err = gzip.NewReader(source); err != nil {
			return damaged(err)
		}
	}
	text := bufio.NewReaderSize(transform.NewReader(source, spreadsheet.Decoder()), longestRecord)
	top, err := text.Peek(longestRecord)
	if err != nil && !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	var skipped []string
	if t.found, skipped, err = findHeader(string(top), t.columns); err != nil {
		return err
	}
	_, _ = text.Discard(len(strings.Join(skipped, ""))) // they are in the buffer
	return t.rows(text, int64(len(skipped)), visit)
}

func damaged(err error) error {
	return fmt.Errorf("it cannot be read to its end (%w); check that it was saved or copied whole", err)
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	reader.LazyQuotes, reader.ReuseRecord = true, true
	return reader
}

func trimAll(cells []string) []string {
	for i, cell := range cells {
		cells[i] = spreadsheet.Trim(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findHeader returns the header, and the lines up to the first row. A file needs none if it has just the three columns.
func findHeader(top string, chosen []string) (*header, []string, error) {
	lines := strings.SplitAfterN(top, "\n", spreadsheet.MostTitleRows+2)
	var bare *header
	for n, line := range lines[:min(len(lines), spreadsheet.MostTitleRows+1)] {
		for _, separator := range spreadsheet.Separators {
			cells, _ := newCSVReader(strings.NewReader(line), separator).Read() // a line that fails is no header
			cells = trimAll(cells)
			if h, err := newHeader(cells, chosen); err != nil {
				return nil, nil, fmt.Errorf("line %d: %w", n+1, err)
			} else if h != nil && bare == nil {
				h.separator = separator
				return h, lines[:n+1], nil
			}
			// Rows above a header are rows all the same, as where files were joined.
			if bare == nil && chosen == nil && len(cells) == len(required) && datePattern.MatchString(cells[timeColumn]) && strings.Contains(cells[timeColumn], ":") {
				bare, _ = newHeader([]string{"tag", "timestamp", "value"}, nil)
				bare.separator = separator
			}
		}
	}
	switch {
	case bare != nil:
		return bare, nil, nil
	case spreadsheet.Trim(top) == "":
		return nil, nil, errors.New("it is empty; check that it was saved whole")
	case garbled(lines[0]):
		return nil, nil, errors.New("it is neither Parquet nor UTF-8 text; save it as CSV UTF-8")
	}
	return nil, nil, fmt.Errorf("it has no header that can be read, and starts with %.80q; %s", spreadsheet.Trim(lines[0]), headerAdvice)
}

func (t *csvTable) rows(text io.Reader, above int64, visit func(*record) error) error {
	h, limited := t.found, &io.LimitedReader{R: text}
	reader := newCSVReader(limited, h.separator)
	var r record
	for {
		limited.N = longestRecord
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) && limited.N > 0 {
			return nil
		} else if err != nil {
			return damaged(err)
		}
		line, _ := reader.FieldPos(0)
		at := above + int64(line)
		if cells = trimAll(cells); slices.ContainsFunc(cells, h.swallowsRows) {
			return fmt.Errorf("line %d: %w", at, errOpenQuote)
		} else if limited.N == 0 {
			return fmt.Errorf("line %d is longer than %d MB; put one value in each row", at, longestRecord>>20)
		}
		// Exports that were joined repeat their header.
		if len(cells) == 0 || (spreadsheet.Remark.MatchString(cells[0]) && (h.at[tagColumn] == 0 || len(cells) == 1)) || slices.EqualFunc(cells, h.cells, strings.EqualFold) {
			continue
		}
		if r = h.record(at, cells); len(cells) > len(h.cells) {
			r.fault = fmt.Sprintf("the row has more cells than the header's %d; put double quotes around each number or text that holds %q", len(h.cells), h.separator)
		}
		if err := visit(&r); err != nil {
			return err
		}
	}
}

// swallowsRows reports whether a cell goes on over a line that reads as a row of its own.
func (h *header) swallowsRows(cell string) bool {
	_, rest, _ := strings.Cut(cell, "\n")
	if rest == "" {
		return false
	}
	cells := trimAll(strings.Split(rest, string(h.separator)))
	return len(cells) >= len(required) && slices.ContainsFunc(cells, looksLikeTime)
}
