package spectest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/spectest"
)

// witness collects what the middleware reports.
type witness struct {
	testing.TB
	errors []string
}

func (w *witness) Errorf(format string, args ...any) {
	w.errors = append(w.errors, fmt.Sprintf(format, args...))
}

type trafficCase struct {
	name, call, body string
	status           int
	reply            string
	want             string // a part of the one violation; empty for none
}

func (c trafficCase) run(t *testing.T, wrap func(testing.TB, http.Handler) http.Handler, base, encoding string) {
	encode := func(text string) []byte {
		if encoding == "" || text == "" {
			return []byte(text)
		}
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		if _, err := io.WriteString(zip, text); err != nil || zip.Close() != nil {
			t.Fatal("could not compress", err)
		}
		return packed.Bytes()
	}
	describe := func(header http.Header) {
		header.Set("Content-Type", "application/json; charset=utf-8")
		header.Set("Content-Encoding", encoding)
	}
	seen := &witness{TB: t}
	handler := wrap(seen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !bytes.Equal(body, encode(c.body)) {
			t.Errorf("the handler got %q, not the body that was sent", body)
		}
		describe(w.Header())
		w.WriteHeader(c.status)
		if c.reply != "" {
			_, _ = w.Write(encode(c.reply))
		}
	}))
	method, path, _ := strings.Cut(c.call, " ")
	r, w := httptest.NewRequest(method, base+path, bytes.NewReader(encode(c.body))), httptest.NewRecorder()
	describe(r.Header)
	handler.ServeHTTP(w, r)

	if w.Code != c.status || !bytes.Equal(w.Body.Bytes(), encode(c.reply)) {
		t.Errorf("the client got %d %q, not the handler's reply", w.Code, w.Body)
	}
	if c.want == "" && len(seen.errors) > 0 || c.want != "" && (len(seen.errors) != 1 || !strings.Contains(seen.errors[0], c.want)) {
		t.Errorf("violations = %q, want %q", seen.errors, c.want)
	}
}

func runAll(t *testing.T, wrap func(testing.TB, http.Handler) http.Handler, base string, cases []trafficCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.run(t, wrap, base, "")
			c.run(t, wrap, base, "gzip")
		})
	}
}

func TestCDF(t *testing.T) {
	const none, byID = `{"items":[]}`, `{"items":[{"id":1}]}`
	insert := func(point string) string { return `{"items":[{"id":1,"datapoints":[` + point + `]}]}` }
	runAll(t, spectest.CDF, "/api/v1/projects/demo", []trafficCase{
		{"a sound exchange", "POST /timeseries/byids", byID, 200, none, ""},
		{"a refusal", "POST /timeseries/byids", byID, 429, `{"error":{"code":429,"message":"slow down"}}`, ""},
		{"a null Bad value", "POST /timeseries/data", insert(`{"timestamp":1,"value":null,"status":{"code":2147483648}}`), 200, "{}", ""},
		{"a null Good value", "POST /timeseries/data", insert(`{"timestamp":1,"value":null}`), 200, "{}", "request body"},
		{"a time out of range", "POST /timeseries/data", insert(`{"timestamp":4102444800000,"value":1}`), 200, "{}", "request body"},
		{"unknown route", "POST /timeseries/upsert", byID, 200, none, "POST /api/v1/projects/demo/timeseries/upsert: request: unknown route"},
		{"route in the wrong case", "POST /timeseries/byIds", byID, 200, none, "unknown route"},
		{"wrong method", "GET /timeseries/byids", "", 200, none, "does not have this method"},
		{"unknown parameter", "GET /timeseries?size=1", "", 200, none, `unknown parameter "size"`},
		{"parameter out of range", "GET /timeseries?limit=1001", "", 200, none, "at most 1000"},
		{"absent body", "POST /timeseries/byids", "", 200, none, "no body"},
		{"too few items", "POST /timeseries", none, 201, none, "at /items"},
		{"unknown request property", "POST /timeseries/byids", `{"items":[{"externalID":"a"}]}`, 200, none, "externalID: unknown property"},
		{"wrong type in an alternative", "POST /timeseries/byids", `{"items":[{"id":"1"}]}`, 200, none, "id: 1 fits none"},
		{"unknown status", "POST /timeseries", `{"items":[{}]}`, 200, none, "reply 200: the route does not have this status"},
		{"incomplete reply", "POST /timeseries/byids", byID, 200, byID, "is missing"},
		{"unknown reply property", "POST /timeseries/byids", byID, 200, `{"items":[],"total":0}`, "total: unknown property"},
		{"cut reply", "POST /timeseries/byids", byID, 200, `{"items":[`, "invalid JSON"},
	})
}

func TestPI(t *testing.T) {
	const values = `{"Items":[{"Timestamp":"2024-01-01T00:00:00.1234567Z","Value":1.5},{"Value":{"Name":"On"}},{"Value":null},{"Value":"a"}]}`
	batch := func(part string) string { return `{"a":{"Method":"GET",` + part + `}}` }
	const (
		resource = `"Resource":"https://h/piwebapi/streams/{0}/recorded?maxCount={1}"`
		template = `"RequestTemplate":{` + resource + `}`
		sound    = `{"Status":200,"Content":` + values + `}`
		unsound  = `{"Status":200,"Content":{"Items":[{"Good":"yes"}]}}`
	)
	runAll(t, spectest.PI, "/piwebapi", []trafficCase{
		{"values of any type", "GET /streams/x/recorded?maxCount=5&selectedFields=Items.Value;Items.Timestamp", "", 200, values, ""},
		{"case is ignored", "GET /DataServers/x/points?namefilter=a&sourceFilter=R", "", 200, `{"Items":[]}`, ""},
		{"a parameter picks the operation", "GET /dataservers?name=a", "", 200, `{"Name":"a"}`, ""},
		{"and without it the list answers", "GET /dataservers", "", 200, `{"Name":"a"}`, "Name: unknown property"},
		{"a literal beats a variable", "GET /points/search?dataServerWebId=x", "", 200, `{"Items":[]}`, ""},
		{"an attribute write", "PUT /points/x/attributes/span", "100", 204, "", ""},
		{"a set write", "POST /streamsets/recorded", `[{"WebId":"x","Items":[{"Value":1}]}]`, 202, "", ""},
		{"a failure while streaming", "GET /streams/x/recorded", "", 200, `{"Items":[],"WebException":{"StatusCode":500}}`, ""},
		{"ill-typed parameter", "GET /streams/x/recorded?maxCount=all", "", 200, values, `parameter "maxCount"`},
		{"repeated parameter", "GET /streams/x/recorded?maxCount=1&maxCount=2", "", 200, values, "more than once"},
		{"absent parameter", "GET /streamsets/recorded", "", 200, `{}`, `"webId" is required`},
		{"body keys heed case", "POST /dataservers/x/points", `{"future":true}`, 201, "", "future: unknown property"},
		{"a body after 201", "POST /dataservers/x/points", `{"Future":true}`, 201, "{}", "none is declared"},
		{"a sound batch", "POST /batch", batch(resource), 207, `{"a":` + sound + `}`, ""},
		{"a part that fails in text", "POST /batch", batch(resource), 207, `{"a":{"Status":429,"Content":"Rate limit was reached"}}`, ""},
		{"a part on no route", "POST /batch", batch(`"Resource":"https://h/piwebapi/tags"`), 207, `{}`, `batch part "a": GET /piwebapi/tags`},
		{"a part's body", "POST /batch", `{"a":{"Method":"POST","Resource":"https://h/piwebapi/streams/x/value","Content":"[]"}}`, 207, `{}`, "request body"},
		{"a part's reply", "POST /batch", batch(resource), 207, `{"a":` + unsound + `}`, "at /Items/0/Good"},
		{"a template's replies", "POST /batch", batch(template), 207, `{"a":{"Status":207,"Content":{"Items":[` + sound + "," + unsound + `]}}}`, "at /Items/0/Good"},
	})
}

func TestHandshakeIsCheckedWhileTheSocketIsOpen(t *testing.T) {
	seen := &witness{TB: t}
	handler := spectest.PI(seen, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if w.WriteHeader(http.StatusSwitchingProtocols); len(seen.errors) == 0 {
			t.Error("nothing was reported at the upgrade")
		}
	}))
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/piwebapi/streamsets/channel?webId=a&selectedFields=Items", nil))
	if len(seen.errors) != 1 || !strings.Contains(seen.errors[0], `unknown parameter "selectedFields"`) {
		t.Errorf("violations = %q, want the unknown parameter once", seen.errors)
	}
}
