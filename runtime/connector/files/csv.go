package files

import (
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

type csvEncoder struct {
	to     *csv.Writer
	fields []connector.Field
	record []string
}

func (csvCodec) encoder(to io.Writer, columns []connector.Field) encoder {
	e := &csvEncoder{to: csv.NewWriter(to), fields: keyed(columns)}
	for _, field := range e.fields {
		e.record = append(e.record, asText(field.Name))
	}
	_ = e.to.Write(e.record) // close reports a failure
	return e
}

func (e *csvEncoder) write(rows connector.Rows) error {
	var buffer [40]byte
	for i := range rows.Len() {
		for c, column := range rows.Columns {
			switch cell := column.At(i); {
			case i > 0 && cell == column.At(i-1):
			case cell.Null() || e.fields[c].Type == connector.TextField:
				e.record[c] = asText(cell.Text())
			default:
				e.record[c] = string(appendLiteral(buffer[:0], e.fields[c].Type, cell))
			}
		}
		if err := e.to.Write(e.record); err != nil {
			return err
		}
	}
	return nil
}

func (e *csvEncoder) close() error {
	e.to.Flush()
	return e.to.Error()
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
