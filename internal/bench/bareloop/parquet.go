package main

import (
	"github.com/parquet-go/parquet-go"
)

// toParquet writes one file, column by column.
func toParquet(w *worker, jobs <-chan job) {
	text := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	schema := parquet.NewSchema("schema", parquet.Group{
		"match_id": text, "time": parquet.Timestamp(parquet.Microsecond), "time_ns": parquet.Int(64), "seq": parquet.Int(64),
		"name": parquet.Optional(text), "path": parquet.Optional(text), "web_id": parquet.Optional(text), "value": parquet.Optional(parquet.Leaf(parquet.DoubleType)),
		"text": parquet.Optional(text), "quality": parquet.Optional(text), "substituted": parquet.Optional(parquet.Leaf(parquet.BooleanType)),
	})
	file := createFile()
	out := parquet.NewWriter(file, schema, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1))
	cells := make([]parquet.Value, 512)
	for j := range jobs {
		w.decode(j)
		constants := map[string]any{"match_id": j.WebID, "seq": int64(0), "name": j.Name, "path": j.Path, "web_id": j.WebID, "quality": "good", "substituted": false}
		for c, field := range schema.Fields() {
			name, defined := field.Name(), 0
			if field.Optional() && name != "text" {
				defined = 1
			}
			constant := parquet.ValueOf(constants[name]).Level(0, defined, c)
			for from := 0; from < len(w.times); from += len(cells) {
				batch := cells[:min(len(cells), len(w.times)-from)]
				switch name {
				case "time":
					fill(batch, func(i int) parquet.Value { return parquet.Int64Value(w.times[from+i].UnixMicro()).Level(0, 0, c) })
				case "time_ns":
					fill(batch, func(i int) parquet.Value { return parquet.Int64Value(w.times[from+i].UnixNano()).Level(0, 0, c) })
				case "value":
					fill(batch, func(i int) parquet.Value { return parquet.DoubleValue(w.values[from+i]).Level(0, 1, c) })
				default:
					fill(batch, func(int) parquet.Value { return constant })
				}
				must(out.ColumnWriters()[c].WriteRowValues(batch))
			}
		}
		check(out.Flush())
	}
	check(out.Close())
	check(file.Sync())
	check(file.Close())
}

func fill(cells []parquet.Value, cell func(i int) parquet.Value) {
	for i := range cells {
		cells[i] = cell(i)
	}
}
