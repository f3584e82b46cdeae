package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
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

func toPostgresStage(_ *worker, points []point) loop {
	ids := tagIDs(points)
	return copyTo("events", eventColumns, func(w *worker, j job, out []byte) []byte {
		head, middle := appendEight([]byte{0, 7}, uint64(ids[j.Name])), zero(4)+zero(2)+zero(2)
		for i, at := range w.times {
			out = appendEight(append(out, head...), uint64(at.UnixNano()))
			out = append(appendEight(append(out, middle...), math.Float64bits(w.values[i])), null...)
		}
		return out
	})
}

func toPostgresTable(*worker, []point) loop {
	return copyTo("bench", fmt.Sprintf(viewColumns, `TEXT COLLATE "C"`, "TIMESTAMPTZ"), func(w *worker, j job, out []byte) []byte {
		head, middle, tail := "\x00\x0b"+sized(j.WebID), zero(8)+sized(j.Name)+sized(j.Path)+sized(j.WebID), null+sized("good")+zero(1)
		for i, at := range w.times {
			out = appendEight(appendEight(append(out, head...), uint64(at.UnixMicro()-postgresEpoch)), uint64(at.UnixNano()))
			out = append(appendEight(append(out, middle...), math.Float64bits(w.values[i])), tail...)
		}
		return out
	})
}

// copyTo creates a table, and makes one binary COPY of each job. It encodes the rows itself, which is much faster than pgx does.
func copyTo(table, columns string, appendRows func(*worker, job, []byte) []byte) loop {
	ctx := context.Background()
	first := must(pgconn.Connect(ctx, *address))
	must(first.Exec(ctx, "CREATE SCHEMA tagsync; CREATE TABLE tagsync."+table+columns).ReadAll())
	check(first.Close(ctx))
	return func(w *worker, jobs <-chan job) {
		conn := must(pgconn.Connect(ctx, *address))
		eachDecoded(func(w *worker, j job) {
			w.body = append(appendRows(w, j, append(w.body[:0], copyHeader...)), copyTrailer...)
			must(conn.CopyFrom(ctx, bytes.NewReader(w.body), "COPY tagsync."+table+" FROM STDIN BINARY"))
		})(w, jobs)
		check(conn.Close(ctx))
	}
}
