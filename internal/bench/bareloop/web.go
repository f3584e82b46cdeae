package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// valuesPerPost keeps a body under the 4 MB of PI Web API.
const valuesPerPost = 50_000

// encodeEvents writes some of the worker's events as PI and CDS both take them.
func (w *worker) encodeEvents(from, to int) []byte {
	w.body = w.body[:0]
	for i := from; i < to; i++ {
		w.body = w.times[i].AppendFormat(append(w.body, `,{"Timestamp":"`...), time.RFC3339Nano)
		w.body = append(strconv.AppendFloat(append(w.body, `","Value":`...), w.values[i], 'g', -1, 64), '}')
	}
	w.body[0], w.body = '[', append(w.body, ']')
	return w.body
}

// toPI sends plain bodies, as PI Web API is not known to take gzip.
func toPI(first *worker, points []point) loop {
	call := func(w *worker, method, route string, body []byte) []byte {
		r := must(http.NewRequest(method, *address+"/piwebapi/"+route, bytes.NewReader(body)))
		r.Header = http.Header{"Content-Type": {"application/json"}, "X-Requested-With": {"any"}}
		r.SetBasicAuth("any", "any")
		return w.do(r)
	}
	var servers, made struct{ Items []point }
	check(json.Unmarshal(call(first, http.MethodGet, "dataservers", nil), &servers))
	route := "dataservers/" + servers.Items[0].WebID + "/points"
	for _, p := range points {
		call(first, http.MethodPost, route, fmt.Appendf(nil, `{"Name":%s,"PointClass":"classic","PointType":"Float32"}`, quote(p.Name)))
	}
	check(json.Unmarshal(call(first, http.MethodGet, route, nil), &made))
	ids := map[string]string{}
	for _, p := range made.Items {
		ids[p.Name] = p.WebID
	}
	return eachDecoded(func(w *worker, j job) {
		for from := 0; from < len(w.times); from += valuesPerPost {
			call(w, http.MethodPost, "streams/"+ids[j.Name]+"/recorded?updateOption=InsertNoCompression&bufferOption=DoNotBuffer",
				w.encodeEvents(from, min(from+valuesPerPost, len(w.times))))
		}
	})
}

const cdsType = `{"Id":"Number","SdsTypeCode":1,"Properties":[
	{"Id":"Timestamp","IsKey":true,"SdsType":{"Id":"DateTime","SdsTypeCode":16}},{"Id":"Value","SdsType":{"Id":"NullableDouble","SdsTypeCode":114}}]}`

// toCDS makes one PUT of each job.
func toCDS(first *worker, points []point) loop {
	call := func(w *worker, method, path string, body []byte) {
		w.packed.Reset()
		w.zip.Reset(&w.packed)
		must(w.zip.Write(body))
		check(w.zip.Close())
		r := must(http.NewRequest(method, *address+"/api/v1/Tenants/any/Namespaces/any"+path, &w.packed))
		r.Header = http.Header{"Authorization": {"Bearer any"}, "Content-Type": {"application/json"}, "Content-Encoding": {"gzip"}}
		w.do(r)
	}
	call(first, http.MethodPost, "/Types/Number", []byte(cdsType))
	for _, p := range points {
		call(first, http.MethodPost, "/Streams/"+url.PathEscape(p.Name), fmt.Appendf(nil, `{"Id":%s,"TypeId":"Number"}`, quote(p.Name)))
	}
	return eachDecoded(func(w *worker, j job) {
		call(w, http.MethodPut, "/Streams/"+url.PathEscape(j.Name)+"/Data", w.encodeEvents(0, len(w.times)))
	})
}
