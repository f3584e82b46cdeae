package files

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// codec is a format of files. It is given a table's columns without the key, and its rows start with the key.
type codec interface {
	encoder(to io.Writer, columns []connector.Field) encoder
	// decode calls visit with each row, in which a column that the file lacks is null.
	decode(from *io.SectionReader, columns []connector.Field, visit func(row []connector.Cell) error) error
}

type encoder interface {
	write(rows connector.Rows) error
	close() error
}

var codecs = map[connector.Format]codec{connector.Parquet: parquetCodec{}, connector.CSV: csvCodec{}, connector.JSONLines: jsonCodec{}}

// The places of two of connector.KeyFields.
const (
	matchColumn      = 0
	nanosecondColumn = 2
)

func keyed(columns []connector.Field) []connector.Field {
	return slices.Concat(connector.KeyFields, columns)
}

// columnPlaces finds a file's columns among the table's.
type columnPlaces map[string]int

func placesIn(fields []connector.Field) columnPlaces {
	places := columnPlaces{}
	for i, field := range fields {
		places[field.Name] = i
	}
	return places
}

// of refuses an unknown column, which a rewrite would drop.
func (p columnPlaces) of(name string) (int, error) {
	place, known := p[name]
	if !known {
		return 0, fmt.Errorf("the table has no column %.100q", name)
	}
	return place, nil
}

// appendLiteral writes a cell that is neither null nor text, as CSV and JSON have it.
func appendLiteral(out []byte, kind connector.FieldType, cell connector.Cell) []byte {
	switch kind {
	case connector.NumberField:
		// Without a point, a reader that guesses types from the first rows would take the column for integers.
		start, n := len(out), cell.Number()
		if out = strconv.AppendFloat(out, n, 'g', -1, 64); n == math.Trunc(n) && !bytes.ContainsAny(out[start:], ".e") {
			out = append(out, ".0"...)
		}
		return out
	case connector.BooleanField:
		return strconv.AppendBool(out, cell.Boolean())
	case connector.TimeField:
		return connector.AppendTime(out, cell.Time())
	default:
		return strconv.AppendInt(out, cell.Integer(), 10)
	}
}

func parseCell(kind connector.FieldType, text string) (connector.Cell, error) {
	switch kind {
	case connector.NumberField:
		v, err := strconv.ParseFloat(text, 64)
		return connector.NumberCell(v), err
	case connector.BooleanField:
		v, err := strconv.ParseBool(text)
		return connector.BooleanCell(v), err
	case connector.TimeField:
		v, err := time.Parse(time.RFC3339, text)
		return connector.TimeCell(series.TimeOf(v)), err
	case connector.IntegerField:
		v, err := strconv.ParseInt(text, 10, 64)
		return connector.IntegerCell(v), err
	default:
		return connector.TextCell(text), nil
	}
}
