package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// A binary COPY has these around its rows. Each row is a count, and then each cell after its length.
	copyHeader, copyTrailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	null                    = "\xff\xff\xff\xff"
)

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

func sized(content string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(content)))) + content
}

func zero(size int) string { return sized(string(make([]byte, size))) }

func appendEight(out []byte, bits uint64) []byte {
	return binary.BigEndian.AppendUint64(append(out, 0, 0, 0, 8), bits)
}

// rowWriter appends the row of one event.
type rowWriter func(out []byte, at time.Time, value float64) []byte

func toPostgresStage(_ *worker, points []point) loop {
	ids := tagIDs(points)
	return copyTo("events", eventColumns, func(j job) rowWriter {
		head, middle := appendEight([]byte{0, 7}, uint64(ids[j.Name])), zero(4)+zero(2)+zero(2)
		return func(out []byte, at time.Time, value float64) []byte {
			out = appendEight(append(out, head...), uint64(at.UnixNano()))
			return append(appendEight(append(out, middle...), math.Float64bits(value)), null...)
		}
	})
}

func toPostgresTable(*worker, []point) loop {
	return copyTo("bench", fmt.Sprintf(viewColumns, `TEXT COLLATE "C"`, "TIMESTAMPTZ"), func(j job) rowWriter {
		head, middle, tail := "\x00\x0b"+sized(j.WebID), zero(8)+sized(j.Name)+sized(j.Path)+sized(j.WebID), null+sized("good")+zero(1)
		return func(out []byte, at time.Time, value float64) []byte {
			out = appendEight(appendEight(append(out, head...), uint64(at.UnixMicro()-postgresEpoch)), uint64(at.UnixNano()))
			return append(appendEight(append(out, middle...), math.Float64bits(value)), tail...)
		}
	})
}

// copyTo creates a table, and makes one binary COPY of each job. It encodes the rows itself, which is much faster than pgx is.
func copyTo(table, columns string, rowsOf func(job) rowWriter) loop {
	ctx := context.Background()
	first := must(pgconn.Connect(ctx, *address))
	must(first.Exec(ctx, "CREATE SCHEMA tagsync; CREATE TABLE tagsync."+table+columns).ReadAll())
	check(first.Close(ctx))
	return func(w *worker, jobs <-chan job) {
		conn := must(pgconn.Connect(ctx, *address))
		for j := range jobs {
			w.decode(j)
			body := io.MultiReader(strings.NewReader(copyHeader), &copyRows{w.times, w.values, rowsOf(j)}, strings.NewReader(copyTrailer))
			must(conn.CopyFrom(ctx, body, "COPY tagsync."+table+" FROM STDIN BINARY"))
		}
		check(conn.Close(ctx))
	}
}

// copyRows encodes straight into the connection's buffer.
type copyRows struct {
	times  []time.Time
	values []float64
	write  rowWriter
}

func (r *copyRows) Read(buffer []byte) (int, error) {
	const longestRow = 1 << 10
	if len(r.times) == 0 {
		return 0, io.EOF
	}
	out, n := buffer[:0], 0
	for ; n < len(r.times) && len(out)+longestRow < len(buffer); n++ {
		out = r.write(out, r.times[n], r.values[n])
	}
	r.times, r.values = r.times[n:], r.values[n:]
	return len(out), nil
}
