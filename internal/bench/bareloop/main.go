// Command bareloop is the limit for a backfill: read, decode, encode and write
// with tagsync's libraries and gzip both ways, and nothing else. It knows that
// each tag has a good number every second, so it never pages, retries or records.
// It writes to any of tagsync's destinations, and to each just what tagsync does.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	workers = 8
	window  = 100_000 * time.Second
	fields  = "Items.Timestamp;Items.Value;Items.Good;Items.Questionable;Items.Substituted"
)

var (
	piURL   = flag.String("pi", "", "")
	archive = flag.String("archive", "", "")
	mask    = flag.String("mask", "", "")
	cdfURL  = flag.String("cdf", "", "")
	project = flag.String("project", "", "")

	client = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers, DisableCompression: true, ReadBufferSize: 64 << 10, WriteBufferSize: 64 << 10}}
)

type point struct{ WebID, Name, Path string }

type job struct {
	point
	from, to time.Time
}

func main() {
	var start, end time.Time
	flag.TextVar(&start, "start", start, "")
	flag.TextVar(&end, "end", end, "")
	flag.Parse()

	first := newWorker()
	points := first.listPoints()
	loop := destinations[*to](first, points)
	jobs := make(chan job)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { loop(newWorker(), jobs) })
	}
	for _, p := range points {
		for from := start; !from.After(end); from = from.Add(window) {
			to := from.Add(window - time.Second)
			if to.After(end) {
				to = end
			}
			jobs <- job{p, from, to}
		}
	}
	close(jobs)
	group.Wait()
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// worker owns every buffer that it needs.
type worker struct {
	reply, packed      bytes.Buffer
	points, item, body []byte
	times              []time.Time
	values             []float64
	unzip              gzip.Reader
	zip                *gzip.Writer
}

func newWorker() *worker { return &worker{zip: must(gzip.NewWriterLevel(nil, gzip.BestSpeed))} }

func (w *worker) do(r *http.Request) []byte {
	r.Header.Set("Accept-Encoding", "gzip")
	response, err := client.Do(r)
	check(err)
	defer response.Body.Close()
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		check(w.unzip.Reset(body))
		body = &w.unzip
	}
	w.reply.Reset()
	must(w.reply.ReadFrom(body))
	if response.StatusCode/100 != 2 {
		check(fmt.Errorf("%s: %s %s", r.URL.Path, response.Status, &w.reply))
	}
	return w.reply.Bytes()
}

func (w *worker) getPI(route string, query url.Values) []byte {
	r := must(http.NewRequest(http.MethodGet, *piURL+"/"+route+"?"+query.Encode(), nil))
	r.SetBasicAuth("any", "any")
	return w.do(r)
}

func (w *worker) postCDF(path, contentType string, body []byte) {
	w.packed.Reset()
	w.zip.Reset(&w.packed)
	must(w.zip.Write(body))
	check(w.zip.Close())
	r := must(http.NewRequest(http.MethodPost, *cdfURL+"/api/v1/projects/"+*project+path, &w.packed))
	r.Header = http.Header{"Authorization": {"Bearer any"}, "Content-Type": {contentType}, "Content-Encoding": {"gzip"}}
	w.do(r)
}

func (w *worker) listPoints() []point {
	var server point
	var points struct{ Items []point }
	check(json.Unmarshal(w.getPI("dataservers", url.Values{"name": {*archive}}), &server))
	check(json.Unmarshal(w.getPI("dataservers/"+server.WebID+"/points", url.Values{"nameFilter": {*mask}, "webIdType": {"IDOnly"}}), &points))
	return points.Items
}

func (w *worker) createSeries(points []point) {
	var items []map[string]string
	for _, p := range points {
		items = append(items, map[string]string{"externalId": "pi:" + p.Name})
	}
	w.postCDF("/timeseries", "application/json", must(json.Marshal(map[string]any{"items": items})))
}

func toCDF(w *worker, jobs <-chan job) {
	for j := range jobs {
		w.copy(j)
	}
}

// each reads a job's events.
func (w *worker) each(j job, event func(*jx.Decoder) error) {
	reply := w.getPI("streams/"+j.WebID+"/recorded", url.Values{
		"startTime": {j.from.Format(time.RFC3339)}, "endTime": {j.to.Format(time.RFC3339)}, "maxCount": {"100000"}, "selectedFields": {fields},
	})
	check(jx.DecodeBytes(reply).ObjBytes(func(d *jx.Decoder, _ []byte) error { return d.Arr(event) }))
}

func (w *worker) copy(j job) {
	w.points = w.points[:0]
	w.each(j, w.transcode)
	w.item = protowire.AppendString(protowire.AppendTag(w.item[:0], 2, protowire.BytesType), "pi:"+j.Name)
	w.item = protowire.AppendBytes(protowire.AppendTag(w.item, 3, protowire.BytesType), w.points)
	w.body = protowire.AppendBytes(protowire.AppendTag(w.body[:0], 1, protowire.BytesType), w.item)
	w.postCDF("/timeseries/data", "application/protobuf", w.body)
}

func decodeEvent(d *jx.Decoder) (at time.Time, value float64, err error) {
	err = d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "Timestamp":
			return at.UnmarshalText(must(d.StrBytes()))
		case "Value":
			value, err = strconv.ParseFloat(string(must(d.Raw())), 64)
		default:
			_, err = d.Bool()
		}
		return err
	})
	return at, value, err
}

func (w *worker) transcode(d *jx.Decoder) error {
	at, value, err := decodeEvent(d)
	var scratch [24]byte
	p := protowire.AppendVarint(protowire.AppendTag(scratch[:0], 1, protowire.VarintType), uint64(at.UnixMilli()))
	p = protowire.AppendFixed64(protowire.AppendTag(p, 2, protowire.Fixed64Type), math.Float64bits(value))
	w.points = protowire.AppendBytes(protowire.AppendTag(w.points, 1, protowire.BytesType), p)
	return err
}
