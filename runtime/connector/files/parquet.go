package files

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// A row group is held in memory, so it ends at either of these.
	cellsPerGroup = 4 << 20
	bytesPerGroup = 64 << 20
	rowsPerBatch  = 512
)

// parquetCodec keeps to what every reader takes: pages of version 1, plain and dictionary encodings, and Snappy.
type parquetCodec struct{}

// quickSnappy makes the same format at a fraction of the cost of the library's thorough search.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

func nodeOf(kind connector.FieldType) parquet.Node {
	switch kind {
	case connector.NumberField:
		return parquet.Leaf(parquet.DoubleType)
	case connector.BooleanField:
		return parquet.Leaf(parquet.BooleanType)
	case connector.TimeField:
		return parquet.Timestamp(parquet.Microsecond)
	case connector.IntegerField:
		return parquet.Int(64)
	default:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
}

// orderedGroup keeps the order of its columns, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type parquetEncoder struct {
	to     *parquet.GenericWriter[any]
	fields []connector.Field
	values []parquet.Value
	// cells and bytes measure the row group that is under way.
	cells, bytes int
}

func (parquetCodec) encoder(to io.Writer, columns []connector.Field) encoder {
	fields, group := keyed(columns), orderedGroup{Group: parquet.Group{}}
	for i, field := range fields {
		node := nodeOf(field.Type)
		if i >= len(connector.KeyFields) {
			node = parquet.Optional(node)
		}
		group.Group[field.Name] = node
		group.fields = append(group.fields, parquet.Group{field.Name: node}.Fields()...)
	}
	return &parquetEncoder{fields: fields, values: make([]parquet.Value, rowsPerBatch), to: parquet.NewGenericWriter[any](to,
		parquet.NewSchema("schema", group), parquet.Compression(quickSnappy{&parquet.Snappy}), parquet.DataPageVersion(1),
		parquet.PageBufferSize(min(256<<10, (8<<20)/len(fields))), parquet.WriteBufferSize(0))}
}

func (e *parquetEncoder) write(rows connector.Rows) error {
	for c, to := range e.to.ColumnWriters() {
		cells := rows.Columns[c][:min(len(rows.Columns[c]), rows.Len())]
		for part := range slices.Chunk(cells, rowsPerBatch) {
			if _, err := to.WriteRowValues(e.valuesOf(c, part)); err != nil {
				return err
			}
		}
		if len(cells) == rows.Len() {
			continue
		}
		last, repeats := e.valuesOf(c, connector.Cells{cells.At(len(cells))})[0], rows.Len()-len(cells)
		for i := range min(repeats, rowsPerBatch) {
			e.values[i] = last
		}
		for ; repeats > 0; repeats -= rowsPerBatch {
			if _, err := to.WriteRowValues(e.values[:min(repeats, rowsPerBatch)]); err != nil {
				return err
			}
		}
	}
	if e.cells += rows.Len() * len(e.fields); e.cells < cellsPerGroup && e.bytes < bytesPerGroup {
		return nil
	}
	e.cells, e.bytes = 0, 0
	return e.to.Flush()
}

func (e *parquetEncoder) valuesOf(column int, cells connector.Cells) []parquet.Value {
	kind, values, defined := e.fields[column].Type, e.values[:len(cells)], 1
	if column < len(connector.KeyFields) {
		defined = 0
	}
	for i, cell := range cells {
		switch {
		case cell.Null():
			values[i] = parquet.Value{}.Level(0, 0, column)
		case kind == connector.IntegerField:
			values[i] = parquet.Int64Value(cell.Integer()).Level(0, defined, column)
		case kind == connector.TimeField:
			values[i] = parquet.Int64Value(cell.Integer()/1000).Level(0, defined, column)
		case kind == connector.NumberField:
			values[i] = parquet.DoubleValue(cell.Number()).Level(0, defined, column)
		case kind == connector.BooleanField:
			values[i] = parquet.BooleanValue(cell.Boolean()).Level(0, defined, column)
		default:
			values[i], e.bytes = parquet.ByteArrayValue([]byte(cell.Text())).Level(0, defined, column), e.bytes+len(cell.Text())
		}
	}
	return values
}

func (e *parquetEncoder) close() error { return e.to.Close() }

func (parquetCodec) decode(from *io.SectionReader, columns []connector.Field, visit func([]connector.Cell) error) (err error) {
	// The library panics on some damaged files.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	file, err := parquet.OpenFile(from, from.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	fields := keyed(columns)
	known, row := placesIn(fields), make([]connector.Cell, len(fields))
	var places []int
	for _, field := range file.Schema().Fields() {
		place, err := known.of(field.Name())
		if err != nil {
			return err
		}
		if !field.Leaf() || field.Repeated() || !parquet.EqualTypes(field.Type(), nodeOf(fields[place].Type).Type()) {
			return fmt.Errorf("column %q has another type", field.Name())
		}
		places = append(places, place)
	}
	for _, group := range file.RowGroups() {
		err := eachRow(group, max(1, min(rowsPerBatch, cellsPerBlock/len(fields))), func(values parquet.Row) error {
			for i, value := range values {
				row[places[i]] = cellOf(fields[places[i]].Type, value, row[places[i]])
			}
			return visit(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func eachRow(group parquet.RowGroup, batchSize int, visit func(parquet.Row) error) error {
	rows, batch := group.Rows(), make([]parquet.Row, batchSize)
	defer func() { _ = rows.Close() }() // nothing was written
	for {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			if err := visit(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// cellOf reuses the text of the cell above, which is most often the same.
func cellOf(kind connector.FieldType, value parquet.Value, above connector.Cell) connector.Cell {
	switch {
	case value.IsNull():
		return connector.Cell{}
	case kind == connector.NumberField:
		return connector.NumberCell(value.Double())
	case kind == connector.BooleanField:
		return connector.BooleanCell(value.Boolean())
	case kind == connector.TimeField:
		return connector.TimeCell(series.Time(value.Int64() * 1000))
	case kind == connector.IntegerField:
		return connector.IntegerCell(value.Int64())
	case string(value.ByteArray()) == above.Text():
		return above
	}
	return connector.TextCell(string(value.ByteArray()))
}
