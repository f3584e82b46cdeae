package main

import (
	"flag"
	"time"

	"github.com/go-faster/jx"
)

var (
	to      = flag.String("to", "cdf", "one of destinations")
	address = flag.String("address", "", "the URL, file, folder or broker of a destination other than CDF")
)

// loop is one worker's part of the copy.
type loop func(*worker, <-chan job)

// destinations each make their tags or their table, and return the loop that fills them.
var destinations = map[string]func(*worker, []point) loop{
	"cdf":            func(w *worker, points []point) loop { w.createSeries(points); return toCDF },
	"pi":             toPI,
	"cds":            toCDS,
	"sqlite":         toSQLiteStage,
	"postgres":       toPostgresStage,
	"parquet":        func(*worker, []point) loop { return toParquet },
	"csv":            func(*worker, []point) loop { return toCSV },
	"jsonl":          func(*worker, []point) loop { return toJSONLines },
	"sqlite-table":   toSQLiteTable,
	"postgres-table": toPostgresTable,
	"kafka":          toKafka,
}

// decode replaces the worker's times and values with a job's.
func (w *worker) decode(j job) {
	w.times, w.values = w.times[:0], w.values[:0]
	w.each(j, func(d *jx.Decoder) error {
		at, value, err := decodeEvent(d)
		w.times, w.values = append(w.times, at), append(w.values, value)
		return err
	})
}

// eachDecoded returns the loop that calls write for each job, once the worker holds its events.
func eachDecoded(write func(*worker, job)) loop {
	return func(w *worker, jobs <-chan job) {
		for j := range jobs {
			w.decode(j)
			write(w, j)
		}
	}
}

// appendTableTime writes a whole second as a table with no type for times has it.
func appendTableTime(out []byte, t time.Time) []byte {
	out = t.AppendFormat(out, time.RFC3339)
	return append(out[:len(out)-1], ".000000Z"...)
}

func quote(text string) string {
	var w jx.Writer
	w.Str(text)
	return string(w.Buf)
}
