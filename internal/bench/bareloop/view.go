package main

import (
	"context"
	"flag"
	"os"
	"time"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"
)

var (
	folder   = flag.String("parquet", "", "")
	database = flag.String("postgres", "", "")
)

// viewColumns are those of a recorded view.
var viewColumns = []string{"match_id", "time", "time_ns", "seq", "name", "path", "web_id", "value", "text", "quality", "substituted"}

// decode replaces the worker's times and values with a job's.
func (w *worker) decode(j job) {
	w.times, w.values = w.times[:0], w.values[:0]
	w.each(j, func(d *jx.Decoder) error {
		at, value, err := decodeEvent(d)
		w.times, w.values = append(w.times, at), append(w.values, value)
		return err
	})
}

// toParquet writes one file, column by column.
func toParquet(w *worker, jobs <-chan job) {
	text := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	schema := parquet.NewSchema("schema", parquet.Group{
		"match_id": text, "time": parquet.Timestamp(parquet.Microsecond), "time_ns": parquet.Int(64), "seq": parquet.Int(64),
		"name": parquet.Optional(text), "path": parquet.Optional(text), "web_id": parquet.Optional(text), "value": parquet.Optional(parquet.Leaf(parquet.DoubleType)),
		"text": parquet.Optional(text), "quality": parquet.Optional(text), "substituted": parquet.Optional(parquet.Leaf(parquet.BooleanType)),
	})
	file := must(os.CreateTemp(*folder, "*.parquet"))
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

// createTable makes the table of a recorded view, with its key.
func createTable() {
	ctx := context.Background()
	conn := must(pgx.Connect(ctx, *database))
	must(conn.Exec(ctx, `CREATE SCHEMA tagsync; CREATE TABLE tagsync.bench (
		match_id TEXT COLLATE "C" NOT NULL, "time" TIMESTAMPTZ NOT NULL, time_ns BIGINT NOT NULL, seq BIGINT NOT NULL, name TEXT, path TEXT, web_id TEXT,
		value DOUBLE PRECISION, text TEXT, quality TEXT, substituted BOOLEAN, PRIMARY KEY (match_id, time_ns, seq))`))
	check(conn.Close(ctx))
}

// toPostgres makes one binary COPY of each job.
func toPostgres(w *worker, jobs <-chan job) {
	ctx := context.Background()
	conn := must(pgx.Connect(ctx, *database))
	for j := range jobs {
		w.decode(j)
		row := []any{j.WebID, time.Time{}, nil, int64(0), j.Name, j.Path, j.WebID, nil, nil, "good", false}
		must(conn.CopyFrom(ctx, pgx.Identifier{"tagsync", "bench"}, viewColumns, pgx.CopyFromSlice(len(w.times), func(i int) ([]any, error) {
			row[1], row[2], row[7] = w.times[i], w.times[i].UnixNano(), w.values[i]
			return row, nil
		})))
	}
	check(conn.Close(ctx))
}
