package files

import (
	"bufio"
	"io"
	"math"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

type jsonCodec struct{}

func (jsonCodec) encoder(to io.Writer, columns []connector.Field) encoder {
	e, separator := &lineEncoder{to: to, end: "}\n"}, "{"
	for _, field := range keyed(columns) {
		e.columns = append(e.columns, lineColumn{separator + string(connector.AppendJSON(nil, field.Name)) + ":", func(out []byte, cell connector.Cell) []byte {
			switch {
			case cell.Null():
				return append(out, "null"...)
			case field.Type == connector.TextField:
				return connector.AppendJSON(out, cell.Text())
			case field.Type == connector.TimeField:
				return append(connector.AppendTime(append(out, '"'), cell.Time()), '"')
			}
			return appendLiteral(out, field.Type, cell)
		}})
		separator = ","
	}
	return e
}

func (jsonCodec) decode(from *io.SectionReader, columns []connector.Field, visit func([]connector.Cell) error) error {
	fields := keyed(columns)
	lines, known, row := bufio.NewScanner(from), placesIn(fields), make([]connector.Cell, len(fields))
	lines.Buffer(make([]byte, 64<<10), math.MaxInt32)
	for d := new(jx.Decoder); lines.Scan(); clear(row) {
		d.ResetBytes(lines.Bytes())
		err := d.Obj(func(d *jx.Decoder, name string) error {
			place, err := known.of(name)
			if err == nil {
				row[place], err = decodeCell(d, fields[place].Type)
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return lines.Err()
}

func decodeCell(d *jx.Decoder, kind connector.FieldType) (connector.Cell, error) {
	var text []byte
	var err error
	switch d.Next() {
	case jx.Null:
		return connector.Cell{}, d.Null()
	case jx.String:
		text, err = d.StrBytes()
	default:
		text, err = d.Raw()
	}
	if err != nil {
		return connector.Cell{}, err
	}
	return parseCell(kind, string(text))
}
