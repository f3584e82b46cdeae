package cdf_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
)

const (
	projectPath = "/api/v1/projects/demo"
	// showAll overrides every read default that hides a datapoint.
	showAll = `"start":-2208988800000,"end":4102444800000,"includeStatus":true,"ignoreBadDataPoints":false`
)

// client calls the simulator with no socket, so that it works under synctest.
type client struct {
	t       testing.TB
	server  *cdf.Server
	handler http.Handler
}

func newClient(t testing.TB, config cdf.Config) *client {
	t.Helper()
	server, err := cdf.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return &client{t, server, server}
}

// newSeeded starts with the numeric series "a" and the string series "s".
func newSeeded(t testing.TB, quirks ...string) *client {
	t.Helper()
	c := newClient(t, cdf.Config{Quirks: quirks, DataSetIDs: []int64{7}})
	c.run(create(`{"externalId":"a"},{"externalId":"s","isString":true}`))
	return c
}

// send takes headers as alternating names and values.
func (c *client) send(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer anything")
	r.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	return w
}

func (c *client) post(path, body string, headers ...string) *httptest.ResponseRecorder {
	return c.send(http.MethodPost, projectPath+path, body, headers...)
}

// step is a request and what its reply must be.
type step struct {
	path, body string
	headers    []string
	status     int
	message    string // how the error's message starts
	// reply lists the fields that matter. One given as null must be absent.
	reply string
}

func (s step) gives(items string) step {
	s.reply = `{"items":[` + items + `]}`
	return s
}

func (s step) givesPoints(points string) step { return s.gives(`{"datapoints":[` + points + `]}`) }

func (s step) fails(status int, message string) step {
	s.status, s.message = status, message
	return s
}

func (s step) refused() step { return s.fails(400, "") }

func (s step) misses(message, ids string) step {
	s.reply = `{"error":{"code":400,"missing":[` + ids + `]}}`
	return s.fails(400, message)
}

func (s step) duplicates(status int, ids string) step {
	s.reply = `{"error":{"duplicated":[` + ids + `]}}`
	return s.fails(status, "")
}

// with adds top-level fields to the request.
func (s step) with(fields string) step {
	s.body = "{" + fields + "," + s.body[1:]
	return s
}

func call(path, items string) step {
	return step{path: "/timeseries" + path, body: `{"items":[` + items + `]}`, status: 200}
}

func create(items string) step {
	s := call("", items)
	s.status = 201
	return s
}

func list(body string) step { return step{path: "/timeseries/list", body: body, status: 200} }

func on(path, id, fields string) step {
	return call(path, strings.TrimSuffix(fmt.Sprintf(`{"externalId":%q,%s`, id, fields), ",")+"}")
}

func byID(id string) step           { return on("/byids", id, "") }
func update(id, patch string) step  { return on("/update", id, `"update":{`+patch+`}`) }
func insert(id, points string) step { return on("/data", id, `"datapoints":[`+points+`]`) }
func read(id, query string) step    { return on("/data/list", id, query) }
func latest(id, query string) step  { return on("/data/latest", id, query) }
func erase(id, span string) step    { return on("/data/delete", id, span) }

// repeat joins n copies of format, with each %d replaced by the number of the copy.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func (c *client) run(steps ...step) {
	c.t.Helper()
	for _, s := range steps {
		w := c.post(s.path, s.body, s.headers...)
		failure := parse[struct{ Error struct{ Message string } }](c.t, w.Body.String()).Error
		if w.Code != s.status || !strings.HasPrefix(failure.Message, s.message) {
			c.t.Fatalf("%s %.200s\n= %d %.300s\nwant %d %s", s.path, s.body, w.Code, w.Body, s.status, s.message)
		}
		if s.reply != "" {
			checkReply(c.t, w, s.reply)
		}
	}
}

func checkReply(t testing.TB, w *httptest.ResponseRecorder, reply string) {
	t.Helper()
	want := parse[any](t, reply)
	if diff := cmp.Diff(want, cutTo(want, parse[any](t, w.Body.String()))); diff != "" {
		t.Fatalf("reply %.300s (-want +got):\n%s", w.Body, diff)
	}
}

// cutTo drops the fields of got that want does not name. Metadata and
// datapoints are kept whole.
func cutTo(want, got any) any {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			cut := map[string]any{}
			for key := range want {
				if cut[key] = got[key]; key != "metadata" && key != "datapoints" {
					cut[key] = cutTo(want[key], got[key])
				}
			}
			return cut
		}
	case []any:
		if got, ok := got.([]any); ok {
			for i := range min(len(want), len(got)) {
				got[i] = cutTo(want[i], got[i])
			}
		}
	}
	return got
}

func parse[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("parse %.200q: %v", text, err)
	}
	return v
}

// rules runs each list of steps on a fresh seeded simulator.
func rules(t *testing.T, table map[string][]step) {
	for name, steps := range table {
		t.Run(name, func(t *testing.T) { newSeeded(t).run(steps...) })
	}
}

func (s step) zipped(t testing.TB) step {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if _, err := zip.Write([]byte(s.body)); err != nil || zip.Close() != nil {
		t.Fatal("could not compress", err)
	}
	s.body, s.headers = packed.String(), append(s.headers, "Content-Encoding", "gzip")
	return s
}

type page struct {
	NextCursor string
	Items      []struct {
		ID         int64
		ExternalID string
		NextCursor string
		Datapoints []struct{ Timestamp int64 }
	}
}

func (c *client) page(s step) page {
	c.t.Helper()
	w := c.post(s.path, s.body)
	if w.Code != s.status {
		c.t.Fatalf("%s %s = %d %s", s.path, s.body, w.Code, w.Body)
	}
	return parse[page](c.t, w.Body.String())
}
