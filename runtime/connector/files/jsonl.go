package files

import (
	"bufio"
	"io"
	"math"

	"github.com/go-faster/jx"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

type jsonCodec struct{}

type jsonEncoder struct {
	to     io.Writer
	fields []connector.Field
	line   jx.Writer
}

func (jsonCodec) encoder(to io.Writer, columns []connector.Field) encoder {
	return &jsonEncoder{to: to, fields: keyed(columns)}
}

func (e *jsonEncoder) write(rows connector.Rows) error {
	line := &e.line
	for i := range rows.Len() {
		line.Reset()
		line.ObjStart()
		for c, field := range e.fields {
			if c > 0 {
				line.Comma()
			}
			line.FieldStart(field.Name)
			switch cell := rows.Columns[c].At(i); {
			case cell.Null():
				line.Null()
			case field.Type == connector.TextField:
				line.Str(cell.Text())
			case field.Type == connector.TimeField:
				line.Buf = append(appendLiteral(append(line.Buf, '"'), field.Type, cell), '"')
			default:
				line.Buf = appendLiteral(line.Buf, field.Type, cell)
			}
		}
		line.RawStr("}\n")
		if _, err := e.to.Write(line.Buf); err != nil {
			return err
		}
	}
	return nil
}

func (*jsonEncoder) close() error { return nil }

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
