package cds

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/google/uuid"
)

// layout turns the events of a type into rows and back. A row holds the JSON of each
// column, or nothing for its default, and then a line end, which JSON never holds bare.
type layout struct {
	key     string
	columns []column
}

type column struct {
	id   string
	code typeCode
	// label is the quoted id, between a comma and a colon.
	label string
	// zero is the JSON of the default.
	zero string
}

func layoutOf(t *sdsType) *layout {
	keys := t.keys()
	if t.Code != codeObject || len(keys) != 1 || keys[0].Type.Code != codeDateTime {
		return nil
	}
	l := &layout{key: keys[0].ID}
	for _, p := range t.Properties {
		if p.Type.Code == codeObject {
			return nil
		}
		if !p.IsKey {
			l.columns = append(l.columns, column{p.ID, p.Type.Code, "," + quote(p.ID) + ":", zeroOf(p.Type.Code)})
		}
	}
	return l
}

func quote(text string) string {
	var e jx.Encoder
	e.Str(text)
	return e.String()
}

func zeroOf(code typeCode) string {
	switch {
	case code == codeBoolean:
		return "false"
	case code == codeDateTime || code == codeDateTimeOffset:
		return `"0001-01-01T00:00:00Z"`
	case code == codeGUID:
		return quote(uuid.Nil.String())
	case code == code.plain() && (code.numeric() || code == codeInt32Enum):
		return "0"
	default:
		return "null"
	}
}

// rowParser reads the events of one body.
type rowParser struct {
	*layout
	strict bool
	cells  [][]byte
}

func (l *layout) parse(body []byte, strict bool) ([]event, error) {
	p := rowParser{l, strict, make([][]byte, len(l.columns))}
	var events []event
	var rows strings.Builder
	var ends []int
	d := jx.DecodeBytes(body)
	err := d.Arr(func(d *jx.Decoder) error {
		at, err := p.event(d)
		if err != nil {
			return err
		}
		for i, cell := range p.cells {
			if string(cell) != l.columns[i].zero {
				rows.Write(cell)
			}
			rows.WriteByte('\n')
		}
		events, ends = append(events, event{at: at}), append(ends, rows.Len())
		return nil
	})
	if err != nil || d.Next() != jx.Invalid || !utf8.Valid(body) {
		return nil, badRequest("The body is not an array of the stream's events; at event %d: %v.", len(events), err)
	}
	all, start := rows.String(), 0
	for i, end := range ends {
		events[i].row, start = all[start:end], end
	}
	return events, nil
}

func (p *rowParser) event(d *jx.Decoder) (at ticks, err error) {
	for i := range p.cells {
		p.cells[i] = p.cells[i][:0]
	}
	keyed := false
	err = d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		i := slices.IndexFunc(p.columns, func(c column) bool { return c.id == string(name) })
		if i < 0 && strings.EqualFold(string(name), p.key) {
			keyed = true
			at, err = readTicks(d)
			return err
		}
		if i < 0 {
			i = slices.IndexFunc(p.columns, func(c column) bool { return bytes.EqualFold([]byte(c.id), name) })
		}
		if i < 0 {
			return fmt.Errorf("the type has no property %q", name)
		}
		p.cells[i], err = p.cell(p.cells[i][:0], d, &p.columns[i])
		return err
	})
	if err == nil && !keyed {
		err = fmt.Errorf("%s is missing", p.key)
	}
	return at, err
}

func readTicks(d *jx.Decoder) (ticks, error) {
	text, err := d.StrBytes()
	if err != nil {
		return 0, err
	}
	return parseTicks(text)
}

// cell appends a value as the service would answer it.
func (p *rowParser) cell(out []byte, d *jx.Decoder, c *column) ([]byte, error) {
	if d.Next() == jx.Null {
		if c.zero != "null" {
			return nil, fmt.Errorf("%s cannot be null", c.id)
		}
		return out, d.Null()
	}
	switch code := c.code.plain(); code {
	case codeBoolean:
		b, err := d.Bool()
		return strconv.AppendBool(out, b), err
	case codeSingle:
		return p.float(out, d, 32)
	case codeDouble:
		return p.float(out, d, 64)
	case codeDateTime:
		at, err := readTicks(d)
		return at.appendJSON(out), err
	case codeString, codeGUID, codeByteArray, codeDateTimeOffset:
		text, err := d.Str()
		return append(out, quote(text)...), errors.Join(err, p.checkText(text, code))
	default:
		return integer(out, d, code)
	}
}

func (p *rowParser) checkText(text string, code typeCode) (err error) {
	switch {
	case code == codeGUID:
		err = uuid.Validate(text)
	case code == codeByteArray:
		_, err = base64.StdEncoding.DecodeString(text)
	case code == codeDateTimeOffset:
		_, err = time.Parse(time.RFC3339, text)
	case p.strict && length(text) > 4000:
		err = errors.New("the string is too long")
	}
	return err
}

func (p *rowParser) float(out []byte, d *jx.Decoder, bits int) ([]byte, error) {
	text, err := d.Raw()
	if err != nil {
		return nil, err
	}
	if text = bytes.TrimSpace(text); text[0] == '"' && !p.strict && slices.Contains([]string{`"NaN"`, `"Infinity"`, `"-Infinity"`}, string(text)) {
		return append(out, text...), nil
	}
	n, err := strconv.ParseFloat(string(text), bits)
	format := byte('f')
	if size := math.Abs(n); size >= 1e15 || (size < 1e-5 && n != 0) {
		format = 'E'
	}
	return strconv.AppendFloat(out, n, format, -1, bits), err
}

func integer(out []byte, d *jx.Decoder, code typeCode) ([]byte, error) {
	text, err := d.Raw()
	if err != nil {
		return nil, err
	}
	n, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	fits := n == int64(int32(n))
	switch code {
	case codeInt16:
		fits = n == int64(int16(n))
	case codeUInt32:
		fits = n == int64(uint32(n))
	case codeInt64:
		fits = true
	}
	if err != nil || !fits {
		return nil, fmt.Errorf("%s is not of type %s", text, typeCodes[int(code)])
	}
	return strconv.AppendInt(out, n, 10), nil
}

// verbosity says which values a read leaves out.
type verbosity struct{ defaults, zeros bool }

func (l *layout) appendEvent(out []byte, opening string, e event, omit verbosity) []byte {
	out, row := e.at.appendJSON(append(out, opening...)), e.row
	for i := range l.columns {
		var cell string
		if cell, row, _ = strings.Cut(row, "\n"); cell == "" && !omit.defaults {
			cell = l.columns[i].zero
		}
		if cell != "" && (!omit.zeros || (cell != "0" && cell != "false")) {
			out = append(append(out, l.columns[i].label...), cell...)
		}
	}
	return append(out, '}')
}
