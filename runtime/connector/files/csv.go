package files

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

type csvCodec struct{}

// asText puts an apostrophe before what a spreadsheet would run, and before an apostrophe, so that it can be undone.
func asText(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n'") == 0 {
		return "'" + text
	}
	return text
}

func (csvCodec) encoder(to io.Writer, columns []connector.Field) encoder {
	e, appendText := &lineEncoder{to: to, end: "\n"}, csvText()
	for i, field := range keyed(columns) {
		column := lineColumn{write: func(out []byte, cell connector.Cell) []byte {
			switch {
			case cell.Null():
				return out
			case field.Type == connector.TextField:
				return appendText(out, cell.Text())
			}
			return appendLiteral(out, field.Type, cell)
		}}
		if i > 0 {
			column.before = ","
		}
		e.columns, e.lines = append(e.columns, column), appendText(append(e.lines, column.before...), field.Name)
	}
	e.lines = append(e.lines, e.end...)
	return e
}

// csvText returns a function that has the library quote one cell, as a record of its own.
func csvText() func(out []byte, text string) []byte {
	var line bytes.Buffer
	writer := csv.NewWriter(&line)
	return func(out []byte, text string) []byte {
		line.Reset()
		_ = writer.Write([]string{asText(text)}) // writing to memory cannot fail
		writer.Flush()
		return append(out, line.Bytes()[:line.Len()-len("\n")]...)
	}
}

// returnsHidden swaps each carriage return for a byte that UTF-8 never has, as the CSV reader drops those before a line feed.
type returnsHidden struct{ io.Reader }

func (r returnsHidden) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = 0xff
		}
	}
	return n, err
}

func original(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "'"), "\xff", "\r")
}

func (csvCodec) decode(from *io.SectionReader, columns []connector.Field, visit func([]connector.Cell) error) error {
	reader, fields := csv.NewReader(returnsHidden{from}), keyed(columns)
	reader.ReuseRecord = true
	header, err := reader.Read()
	if err != nil {
		return err
	}
	places, known := make([]int, len(header)), placesIn(fields)
	for i, name := range header {
		if places[i], err = known.of(original(name)); err != nil {
			return err
		}
	}
	for row := make([]connector.Cell, len(fields)); ; clear(row) {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; err == nil && i < len(record); i++ {
			if record[i] != "" {
				row[places[i]], err = parseCell(fields[places[i]].Type, original(record[i]))
			}
		}
		if err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}
