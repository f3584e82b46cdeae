package main

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// host makes an empty destination, which lasts while use runs.
type host func(ctx context.Context, b *bench, use func(venue) error) error

// venue is an empty destination.
type venue struct {
	endpoint api.Endpoint
	// The bare loop is given the address of a server, or else the path from its home at which tagsync writes too.
	address, path string
	// count reads back what arrived. No contestant's own count is trusted.
	count func(path string, arrived *tally) error
}

// tally counts rows. Where they are text, it also sums their hashes, which shows that two contestants wrote the same.
type tally struct {
	rows   int64
	digest uint64
}

var tallySeed = maphash.MakeSeed()

func (t *tally) add(row []byte) { t.rows, t.digest = t.rows+1, t.digest+maphash.Bytes(tallySeed, row) }

// All history lies between these.
const longAgo, farAhead = "2000-01-01T00:00:00Z", "2038-01-01T00:00:00Z"

func inPI(ctx context.Context, b *bench, use func(venue) error) error {
	pi, err := b.Simulate(ctx, "pi", "--archive", "CENTRAL")
	if err != nil {
		return err
	}
	defer pi.Close()
	get := func(route string, read func(io.Reader) error) error {
		return getAs(ctx, "Basic YW55OmFueQ==", pi.URL+"/piwebapi/"+route, read) // any:any
	}
	return use(venue{endpoint: piEndpoint(pi.URL, "CENTRAL"), address: pi.URL, count: func(_ string, arrived *tally) error {
		var server struct{ WebID string }
		var points struct{ Items []struct{ WebID string } }
		err := get("dataservers?name=CENTRAL", into(&server))
		if err == nil {
			err = get("dataservers/"+server.WebID+"/points", into(&points))
		}
		for _, p := range points.Items {
			// The archive's own event, Pt Created, is not good.
			err = errors.Join(err, get("streams/"+p.WebID+"/recorded?maxCount=150000&selectedFields=Items.Good&startTime="+longAgo, arrived.each(`"Good":true`)))
		}
		return err
	}})
}

func inCDS(ctx context.Context, b *bench, use func(venue) error) error {
	cds, err := b.Simulate(ctx, "cds")
	if err != nil {
		return err
	}
	defer cds.Close()
	get := func(path string, read func(io.Reader) error) error {
		return getAs(ctx, "Bearer any", cds.URL+"/api/v1/Tenants/any/Namespaces/any/Streams"+path, read)
	}
	return use(venue{endpoint: cdsEndpoint(cds.URL), address: cds.URL, count: func(_ string, arrived *tally) error {
		var streams []struct{ ID string }
		err := get("?count=1000", into(&streams))
		for _, s := range streams {
			err = errors.Join(err, get("/"+url.PathEscape(s.ID)+"/Data?startIndex="+longAgo+"&endIndex="+farAhead, arrived.each(`"Value":`)))
		}
		return err
	}})
}

func getAs(ctx context.Context, authorization, address string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {authorization}, "Accept-Encoding": {"identity"}}
	return fetch(request, read)
}

func into(out any) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(body).Decode(out) }
}

// each counts a row for each time that a reply has a text.
func (t *tally) each(text string) func(io.Reader) error {
	return func(body io.Reader) error {
		content, err := io.ReadAll(body)
		t.rows += int64(bytes.Count(content, []byte(text)))
		return err
	}
}

func inSQLite(table string) host {
	return func(ctx context.Context, _ *bench, use func(venue) error) error {
		return use(venue{endpoint: api.Endpoint{Stage: &api.Stage{}}, path: "stage/destination.db", count: func(path string, arrived *tally) error {
			reader, writer, err := sqldb.OpenSQLite(path, time.Minute)
			if err != nil {
				return err
			}
			return errors.Join(reader.QueryRowContext(ctx, "SELECT count(*) FROM "+table).Scan(&arrived.rows), reader.Close(), writer.Close())
		}})
	}
}

func inPostgres(table string) host {
	return func(ctx context.Context, _ *bench, use func(venue) error) error {
		return withPostgres(func(database *url.URL, db *sql.DB) error {
			return use(venue{endpoint: postgresEndpoint(database), address: database.String(), count: func(_ string, arrived *tally) error {
				return db.QueryRowContext(ctx, "SELECT count(*) FROM tagsync."+table).Scan(&arrived.rows)
			}})
		})
	}
}

// inFolder counts the rows of each file of a table.
func inFolder(count func(*os.File, *tally) error) host {
	return func(_ context.Context, _ *bench, use func(venue) error) error {
		return use(venue{endpoint: api.Endpoint{Files: &api.Files{Folder: new("lake")}}, path: "files/lake/" + taskName, count: func(folder string, arrived *tally) error {
			return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				file, err := os.Open(path)
				if err != nil {
					return err
				}
				return errors.Join(count(file, arrived), file.Close())
			})
		}})
	}
}

func parquetRows(file *os.File, arrived *tally) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	table, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true))
	if err == nil {
		arrived.rows += table.NumRows()
	}
	return err
}

// lineRows counts the lines after those of a header.
func lineRows(header int) func(*os.File, *tally) error {
	return func(file *os.File, arrived *tally) error {
		lines := bufio.NewScanner(bufio.NewReaderSize(file, 1<<20))
		for n := 0; lines.Scan(); n++ {
			if n >= header {
				arrived.add(lines.Bytes())
			}
		}
		return lines.Err()
	}
}

const topicPartitions = 4

func inKafka(ctx context.Context, _ *bench, use func(venue) error) (err error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(topicPartitions, taskName))
	if err != nil {
		return err
	}
	defer cluster.Close()
	// Close lets go of the messages only later, when they would count as the next contestant's memory.
	defer func() { err = errors.Join(err, cluster.DeleteTopic(taskName)) }()
	brokers := cluster.ListenAddrs()
	return use(venue{endpoint: api.Endpoint{Kafka: &api.Kafka{Brokers: brokers}}, address: brokers[0], count: func(_ string, arrived *tally) error {
		consumer, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.ConsumeTopics(taskName))
		if err != nil {
			return err
		}
		defer consumer.Close()
		var held int64
		for _, partition := range cluster.PartitionInfos(taskName) {
			held += partition.HighWatermark
		}
		for err == nil && arrived.rows < held {
			fetches := consumer.PollFetches(ctx)
			fetches.EachRecord(func(r *kgo.Record) { arrived.add(slices.Concat(r.Key, r.Headers[0].Value, r.Value)) })
			err = fetches.Err()
		}
		return err
	}})
}
