package cds

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const base = "/api/v1/Tenants/t/Namespaces/n"

type client struct {
	testing.TB
	*Server
	header http.Header
}

func start(t testing.TB, config Config) *client {
	t.Helper()
	server, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return &client{t, server, http.Header{"Authorization": {"Bearer any"}, "Content-Type": {"application/json"}}}
}

// step is a request as "METHOD path body", and the status and a part of the body that it should get.
type step struct {
	request string
	status  int
	holds   string
}

func (c *client) do(steps ...step) (body string) {
	c.Helper()
	for _, s := range steps {
		parts := append(strings.SplitN(s.request, " ", 3), "")
		if !strings.HasPrefix(parts[1], "/") {
			parts[1] = base + "/" + parts[1]
		}
		r, w := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2])), httptest.NewRecorder()
		r.Header = c.header
		c.ServeHTTP(w, r)
		if body = w.Body.String(); w.Code != s.status || !strings.Contains(body, s.holds) {
			c.Fatalf("%.200s: %d %.600s, want %d with %s", s.request, w.Code, body, s.status, s.holds)
		}
	}
	return body
}

const (
	exampleType = `{"Id":"Ex","SdsTypeCode":1,"Properties":[{"Id":"T","IsKey":true,"SdsType":{"Id":"Time","SdsTypeCode":"DateTime"}},` +
		`{"Id":"V","SdsType":{"SdsTypeCode":13}},{"Id":"N","SdsType":{"SdsTypeCode":107}},{"Id":"S","SdsType":{"SdsTypeCode":18}}]}`
	exampleStream = `{"Id":"a","TypeId":"Ex","Name":"BA:TEMP 1"}`
)

// day is a time, and days the events at such times with no other value.
func day(n int) string { return fmt.Sprintf("2026-01-%02dT00:00:00Z", n) }

func days(ns ...int) string {
	events := make([]string, len(ns))
	for i, n := range ns {
		events[i] = `{"T":"` + day(n) + `"}`
	}
	return "[" + strings.Join(events, ",") + "]"
}

func window(first, last int) string {
	return "Streams/a/Data?startIndex=" + day(first) + "&endIndex=" + day(last)
}

func put(fields string, status int) step {
	return step{`PUT Streams/a/Data [{"T":"` + day(9) + `",` + fields + `}]`, status, ""}
}

func withUnit(property, unit string) string {
	return `PUT Streams/a {"Id":"a","TypeId":"Ex","PropertyOverrides":[{"SdsTypePropertyId":"` + property + `","Uom":"` + unit + `"}]}`
}

func seeded(t testing.TB, quirks ...string) *client {
	t.Helper()
	c := start(t, Config{Quirks: quirks, Lag: time.Hour})
	c.do(step{"POST Types/Ex " + exampleType, 201, ""}, step{"POST Streams/a " + exampleStream, 201, "CreatedDate"}, step{"PUT Streams/a/Data " + days(6, 2, 4), 204, ""})
	return c
}

func TestRules(t *testing.T) {
	for name, steps := range map[string][]step{
		"ids and path words ignore case, and keep the first spelling": {{"GET STREAMS/A", 200, `"Id":"a"`}, {"GET streams/a/TYPE", 200, `"Id":"Ex"`}},
		"namespaces are apart": {{"GET /api/v1/Tenants/t/Namespaces/other/Streams/a", 404, ""}, {"GET " + base, 200, `"Self":"http://example.com` + base}},
		"illegal ids":          {{"GET Streams/a%2Fb", 400, ""}, {"GET Streams/%20a", 400, ""}, {"GET Streams/" + strings.Repeat("x", 251), 400, ""}},
		"a type is immutable": {
			{"POST Types/Ex " + exampleType, 200, ""}, {"POST Types/Ex " + strings.Replace(exampleType, ":13", ":14", 1), 409, ""}, {"PUT Types/Ex " + exampleType, 404, ""},
		},
		"a nested type is a type of its own": {{"GET Types?query=Id:Time", 200, `[{"Id":"Time","SdsTypeCode":16}]`}, {`POST Types/Time {"Id":"Time","SdsTypeCode":14}`, 409, ""}},
		"a type in use stays":                {{"DELETE Types/Ex", 409, ""}, {"DELETE Streams/a", 204, ""}, {"DELETE Types/Ex", 204, ""}, {"GET Types/Ex", 404, ""}},
		"a stream needs a type with a key":   {{`POST Streams/b {"Id":"b","TypeId":"None"}`, 404, ""}, {`POST Streams/b {"Id":"b","TypeId":"Time"}`, 400, ""}},
		"a stream's id is the path's":        {{"POST Streams/b " + exampleStream, 400, ""}},
		"a stream keeps its type": {
			{"POST Types/Ey " + strings.Replace(exampleType, "Ex", "Ey", 1), 201, ""}, {`PUT Streams/a {"Id":"a","TypeId":"Ey"}`, 409, ""},
		},
		"a discrete type cannot be overridden": {
			{"POST Types/D " + strings.Replace(exampleType, `"Ex"`, `"D","InterpolationMode":3`, 1), 201, ""}, {`PUT Streams/d {"Id":"d","TypeId":"D","InterpolationMode":1}`, 400, ""},
		},
		"get-or-create refuses another definition": {{`POST Streams/a {"Id":"a","TypeId":"Ex"}`, 409, ""}},
		"units are exact":                          {{withUnit("V", "kpa"), 400, ""}, {withUnit("V", "kPa"), 204, ""}, {"GET Units", 200, "kPa"}},
		"a bulk look-up answers each id":           {{`POST Bulk/Streams/Resolved ["A","b"]`, 207, `"StatusCode":404,"StreamId":"b"`}, {`POST Bulk/Streams/Resolved ["A"]`, 207, `"Type":{"Id":"Ex"`}},
		"a put of metadata replaces all":           {{`PUT Streams/a/Metadata {"a":"1"}`, 200, ""}, {`PUT Streams/a/Metadata {"b":"2"}`, 200, `{"b":"2"}`}, {"GET Streams/a/Metadata/b", 200, `"2"`}},
		"a patch is all or nothing": {
			{`PATCH Streams/a/Metadata [{"op":"add","path":"/a~1b","value":"1"}]`, 200, `{"a/b":"1"}`},
			{`PATCH Streams/a/Metadata [{"op":"remove","path":"/a~1b"},{"op":"remove","path":"/c"}]`, 409, ""},
			{`PATCH Streams/a/Metadata [{"op":"test","path":"/a~1b","value":"2"}]`, 412, ""}, {"GET Streams/a/Metadata", 200, `{"a/b":"1"}`},
		},
		"tags are kept":               {{`PUT Streams/a/Tags ["x"]`, 200, ""}, {"GET Streams?query=x", 200, `"Id":"a"`}, {"DELETE Streams/a/Tags", 204, ""}, {"GET Streams/a/Tags", 200, "[]"}},
		"a list has a limit":          {{"GET Streams?count=1001", 400, ""}, {"GET Streams?skip=1", 200, "[]"}},
		"an insert is all or nothing": {{"POST Streams/a/Data " + days(1, 2), 409, day(2)}, {"GET " + window(1, 9), 200, days(2, 4, 6)}},
		"a put inserts and replaces":  {{"PUT Streams/a/Data " + days(3, 4, 9), 204, ""}, put(`"V":1`, 204), {"GET " + window(3, 9), 200, strings.TrimSuffix(days(3, 4, 6, 9), "}]") + `,"V":1}]`}},
		"equal keys are refused":      {{"PUT Streams/a/Data " + days(1, 1), 400, ""}},
		"values must fit the type":    {put(`"V":null`, 400), put(`"V":1e39`, 400), put(`"N":1.5`, 400), put(`"N":32768`, 400), put(`"S":1`, 400), put(`"X":1`, 400), {"PUT Streams/a/Data [{}]", 400, ""}},
		"a single holds float32":      {put(`"V":0.123456789012`, 204), {"GET Streams/a/Data/Last", 200, `"V":0.12345679}`}},
		"times are UTC, to 100 ns":    {{`PUT Streams/a/Data [{"T":"1960-01-01T01:00:00.123456789+01:00"}]`, 204, ""}, {"GET Streams/a/Data/First", 200, "1960-01-01T00:00:00.1234567Z"}},
		"a window includes both ends": {{"GET " + window(2, 4), 200, days(2, 4)}, {"DELETE " + window(2, 4), 204, ""}, {"GET " + window(1, 9), 200, days(6)}},
		"boundaries":                  {{"GET " + window(2, 6) + "&boundaryType=1", 200, days(4)}, {"GET " + window(3, 5) + "&boundaryType=Outside", 200, days(2, 4, 6)}},
		"a page needs a token":        {{"GET " + window(1, 9) + "&count=2", 400, ""}, {"GET " + window(1, 9) + "&count=3&continuationToken=", 200, days(2, 4, 6) + `,"ContinuationToken":null`}},
		"a range goes either way": {
			{"GET Streams/a/Data?count=5&startIndex=" + day(3), 200, days(4, 6)}, {"GET Streams/a/Data?count=2&reversed=true&startIndex=" + day(6), 200, days(6, 4)},
		},
		"an empty stream has no last event": {{"DELETE " + window(1, 9), 204, ""}, {"GET Streams/a/Data/Last", 200, "null"}},
		"a large body is refused":           {{"PUT Streams/a/Data " + strings.Repeat(" ", maxSentBytes+1), 413, ""}},
	} {
		t.Run(name, func(t *testing.T) { seeded(t).do(steps...) })
	}
}

func TestQuirks(t *testing.T) {
	many := make([]string, 501)
	for i := range many {
		many[i] = fmt.Sprintf(`{"T":"2026-01-01T00:00:00.%03dZ"}`, i)
	}
	tests := map[string]struct {
		before []step
		usual  step
		status int
		holds  string
	}{
		absentIndexGives400:    {nil, step{"DELETE Streams/a/Data?index=" + day(2) + "&index=" + day(3), 404, ""}, 400, ""},
		bareErrors:             {nil, step{`POST Bulk/Streams/Resolved ["b"]`, 207, "Reason"}, 207, `[{"StatusCode"`},
		bulkCap:                {nil, step{`POST Bulk/Streams/Resolved [` + strings.Repeat(`"a",`, 100) + `"a"]`, 207, ""}, 400, ""},
		enumsAsNames:           {nil, step{"GET Types/Ex", 200, `"SdsTypeCode":107`}, 200, `"SdsTypeCode":"NullableInt16"`},
		metadataKeysIgnoreCase: {nil, step{`PUT Streams/a/Metadata {"Key":"v"}`, 200, "Key"}, 200, "key"},
		nullableZeroDropped:    {[]step{put(`"V":0,"N":0`, 204)}, step{"GET Streams/a/Data/Last", 200, `Z","N":0}`}, 200, `Z"}`},
		plainReplies:           {[]step{put(`"S":"`+strings.Repeat("s", 2000)+`"`, 204)}, step{"GET Streams/a/Data/Last", 200, "\x1f\x8b"}, 200, `{"T"`},
		putKeepsOmitted:        {[]step{{`PUT Streams/a {"Id":"a","TypeId":"Ex"}`, 204, ""}}, step{"GET Streams/a", 200, `"Ex","Created`}, 200, "BA:TEMP"},
		sameGives302:           {nil, step{"POST Streams/a " + exampleStream, 200, "BA:TEMP"}, 302, ""},
		searchLags:             {nil, step{"GET Streams", 200, "BA:TEMP"}, 200, "[]"},
		shortPages: {
			[]step{{"PUT Streams/a/Data [" + strings.Join(many, ",") + "]", 204, ""}}, step{"GET " + window(1, 9) + "&count=1000&continuationToken=", 200, `Token":null`}, 200, `Token":"`,
		},
		strictInput:    {nil, put(`"V":"NaN"`, 204), 400, ""},
		typesNeverSame: {nil, step{"POST Types/Ex " + exampleType, 200, ""}, 409, ""},
		unitsByName:    {[]step{{withUnit("V", "°C"), 204, ""}}, step{"GET Streams/a", 200, "°C"}, 200, "degree Celsius"},
	}
	for _, quirk := range Quirks() {
		t.Run(quirk.Name, func(t *testing.T) {
			test := tests[quirk.Name]
			for c, last := range map[*client]step{seeded(t): test.usual, seeded(t, quirk.Name): {test.usual.request, test.status, test.holds}} {
				if quirk.Name == plainReplies {
					c.header.Set("Accept-Encoding", "gzip")
				}
				c.do(append(test.before, last)...)
			}
		})
	}
	if _, err := New(Config{Quirks: []string{"none"}}); err == nil || !strings.Contains(err.Error(), bulkCap) {
		t.Errorf("an unknown quirk gives %v, want the known ones", err)
	}
}

func TestSearch(t *testing.T) {
	for query, want := range map[string]string{
		`Name:BA\:TEMP`: "found", `Name:"ba\:temp 1"`: "found", `Name:"BA\:TEMP"`: "missed", `Name:"BA\:"*`: "found", `Name:"BA*"`: "missed",
		`*TEMP`: "found", `*TE*`: "found", `TEMP`: "missed", `Id:a AND Name:x`: "missed", `Id:x Id:a`: "found", `(Id:x OR Id:a) AND NOT TypeId:Ex`: "missed",
		`Name:BA:TEMP`: "refused", `B*T*P`: "refused", `(Id:a`: "refused", `Id:a AND`: "refused", `Name:a/b`: "refused",
	} {
		s := map[string]step{"found": {"", 200, `"Id":"a"`}, "missed": {"", 200, "[]"}, "refused": {"", 400, ""}}[want]
		s.request = "GET Streams?query=" + url.QueryEscape(query)
		seeded(t).do(s)
	}
}

func TestATokenLeadsToTheNextPage(t *testing.T) {
	c, request := seeded(t), "GET "+window(1, 9)+"&count=2&continuationToken="
	var page struct{ ContinuationToken string }
	_ = json.Unmarshal([]byte(c.do(step{request, 200, days(2, 4)})), &page)
	c.header.Set("Accept-Verbosity", "verbose")
	c.do(step{request + page.ContinuationToken, 200, `[{"T":"` + day(6) + `","V":0,"N":null,"S":null}],"ContinuationToken":null`})
}

func TestGzipBodiesAreTakenAndCounted(t *testing.T) {
	c := seeded(t)
	var body bytes.Buffer
	zip := gzip.NewWriter(&body)
	_, _ = zip.Write([]byte(days(6, 7)))
	_ = zip.Close()
	c.header.Set("Content-Encoding", "gzip")
	c.do(step{"PUT Streams/a/Data " + body.String(), 204, ""}, step{"GET Streams/a", 200, ""})
	if got, want := c.Stats(), (Stats{Requests: 5, Writes: 4, Streams: 1, EventsWritten: 5, EventsStored: 4}); got != want {
		t.Errorf("Stats = %+v, want %+v", got, want)
	}
}

func TestLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, Config{ClientID: "id", ClientSecret: "right", Tenant: "t", Namespace: "n", TokenLifetime: time.Minute})
		c.header.Set("Content-Type", "application/x-www-form-urlencoded")
		grant, refused := "POST "+tokenPath+" grant_type=client_credentials&client_id=id&client_secret=", step{"GET Streams", 401, ""}
		login := func() {
			var token map[string]any
			_ = json.Unmarshal([]byte(c.do(step{grant + "right", 200, `"expires_in":60`})), &token)
			c.header.Set("Authorization", fmt.Sprint("Bearer ", cmp.Or(token["access_token"], "none")))
			c.do(step{"GET Streams", 200, "[]"})
		}
		c.do(refused, step{"GET " + discoveryPath, 200, "http://example.com" + tokenPath},
			step{grant + "wrong", 400, "invalid_client"}, step{grant + "right&scope=all", 400, "invalid_scope"})
		login()
		c.do(step{"GET /api/v1/Tenants/x/Namespaces/n", 403, ""}, step{"GET /api/v1/Tenants/t/Namespaces/x", 404, ""})
		time.Sleep(time.Minute)
		c.do(refused)
		login()
		c.ExpireTokens()
		c.do(refused)
	})
}
