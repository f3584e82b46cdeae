package pi_test

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

func login(credentials string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func wait(d time.Duration) func(*pi.Server) error {
	return func(*pi.Server) error {
		time.Sleep(d)
		return nil
	}
}

func TestTransport(t *testing.T) {
	const denied = `401 [Basic realm="piwebapi"] {"Message":"Authorization has been denied for this request."}`
	playAll(t, []scenario{
		{name: "any non-empty login passes", steps: []step{
			{do: "GET system/userinfo", header: login(`PLANT\x:y`), want: `200 …"Name":"PLANT\\x"…`},
			{do: "GET system", header: "Authorization:", show: "WWW-Authenticate", want: denied},
			{do: "GET system", header: login("x:"), want: "401 …"},
		}},
		{name: "a given login is the only one", config: pi.Config{Username: "svc", Password: "secret"}, steps: []step{
			{do: "GET ", want: `200 {"Links":{"Self":"http://pi/piwebapi/",…`},
			{do: "GET system", header: login("other:secret"), want: "401 …"},
			{do: "GET system", want: "401 …", admin: func(s *pi.Server) error { s.SetPassword("new"); return nil }},
			{do: "GET system", header: login("SVC:new"), show: "Content-Type", want: "200 [application/json; charset=utf-8] …"},
		}},
		{name: "changes need the CSRF header, even read-only batches", steps: []step{
			{do: "GET system", header: "X-Requested-With:", want: "200 …"},
			{do: "DELETE points/<Flow>", header: "X-Requested-With:", want: `403 {"Errors":…`},
			{do: "POST batch {}", header: "X-Requested-With:", want: "403 …"},
		}},
		{name: "the rate limit resets after a second", config: pi.Config{RateLimit: 1}, steps: []step{
			{do: "GET system", want: "200 …"},
			{do: "GET system", show: "Retry-After", want: `429 [] {"Errors":["Rate limit was reached"]}`},
			{do: "GET system", admin: wait(time.Second), want: "200 …"},
		}},
		{name: "a body must be under 4 MB", steps: []step{
			{do: "POST streams/<Flow>/recorded []" + strings.Repeat(" ", 4<<20-3), want: "202"},
			{do: "POST streams/<Flow>/recorded []" + strings.Repeat(" ", 4<<20-2), want: "413 …"},
		}},
		{name: "long URLs get HTML", steps: []step{
			{do: "GET system?x=" + strings.Repeat("x", 16<<10), want: "414 <!DOCTYPE…"},
			{do: "GET system?x=" + strings.Repeat("x", 9000), header: "Cookie: " + strings.Repeat("x", 9000), want: "400 <!DOCTYPE…"},
			{do: "GET points/" + strings.Repeat("x", 261), want: "400 <!DOCTYPE…"},
		}},
		{name: "routes, parameters and options ignore case", steps: []step{
			{do: "GET DataServers/<DS>/POINTS?NAMEFILTER=flow&selectedfields=items.webid&webidtype=pathonly", want: `200 {"Items":[{"WebId":"<Flow>"}]}`},
		}},
		{name: "unknown routes answer with a Message", steps: []step{
			{do: "GET nothing?a=1", want: `404 {"Message":"No HTTP resource was found that matches the request URI 'http://pi/piwebapi/nothing?a=1'."}`},
			{do: "DELETE system", want: `405 {"Message":…`},
			{do: "GET streams/<Flow>/plot", want: `501 {"Errors":…`},
		}},
		{name: "gzip only when it is accepted", steps: []step{
			{do: "GET system", header: "Accept-Encoding: br, gzip;q=0.5", show: "Content-Encoding", want: "200 [gzip] …"},
			{do: "GET system", header: "Accept-Encoding: gzip;q=0", show: "Content-Encoding", want: "200 [] {…"},
		}},
		{name: "servers tell the time by their own clock", steps: []step{
			{do: "GET system/status", show: "Date", want: `200 [Wed, 13 Mar 2024 12:00:00 GMT] …"ServerTime":"2024-03-13T12:00:00Z"}`},
			{do: "GET dataservers?selectedFields=Items.Name;Items.ServerTime", want: `200 {"Items":[{"Name":"PISRV01","ServerTime":"2024-03-13T12:00:00Z"}]}`},
		}},
		{name: "servers are found by name, path and id", steps: []step{
			{do: "GET dataservers?name=pisrv01&webIdType=PathOnly", want: `200 {"WebId":"<DS>",…`},
			{do: `GET dataservers?path=\\PISRV01`, want: `200 {"WebId":"F1DS…`},
			{do: "GET dataservers/<DS>?selectedFields=Path", want: `200 {"Path":"\\\\PISRV01"}`},
			{do: "GET dataservers?name=other", want: `404 {"Errors":…`},
			{do: "GET dataservers/P1DST1RIRVI/points", want: "404 …"},
			{do: "GET assetservers?" + onlyNames, want: names("AF01")},
		}},
	})
}

func TestRateLimitIsPerAddress(t *testing.T) {
	s := newPlant(t, pi.Config{RateLimit: 1})
	for _, address := range []string{"192.0.2.1:1", "192.0.2.2:1"} {
		r := newRequest("GET system")
		if r.RemoteAddr = address; serve(s, r).Code != http.StatusOK {
			t.Errorf("the first request from %s was refused", address)
		}
	}
}

func TestGzipHoldsTheSameReply(t *testing.T) {
	s := newPlant(t, pi.Config{Generate: 1})
	// Long enough to be sent in parts.
	read := `{"Method":"GET","Resource":"http://pi/piwebapi/streams/<SIM.0000001>/recorded?startTime=y&maxCount=3000"}`
	line := `POST batch {"a":` + read + `,"b":` + read + `}`
	plain := step{do: line}.outcome(t, s)

	r := newRequest(line)
	r.Header.Set("Accept-Encoding", "gzip")
	unzipped, err := gzip.NewReader(serve(s, r).Body)
	must(t, err)
	got, err := io.ReadAll(unzipped)
	must(t, err)
	if "207 "+string(got) != plain || strings.Count(plain, "Timestamp") != 6000 {
		t.Errorf("got %d bytes zipped and %d plain, want the same 6000 values", len(got), len(plain))
	}
}

func TestStatsUnderConcurrentUse(t *testing.T) {
	const clients = 8
	s := newPlant(t, pi.Config{})
	var wg sync.WaitGroup
	for range clients {
		wg.Go(func() {
			serve(s, newRequest(`POST batch {"a":{"Method":"GET","Resource":"http://pi/piwebapi/streams/<Flow>/recorded"}}`))
			serve(s, newRequest(`POST streams/<Packed>/value {"Value":1}`))
			serve(s, newRequest(`PATCH points/<Flow> {"Descriptor":"x"}`))
			serve(s, newRequest(listing))
			r := newRequest("GET system")
			r.Header.Del("Authorization")
			serve(s, r)
		})
	}
	wg.Wait()
	if got, want := s.Stats(), (pi.Stats{Requests: 6 * clients, Writes: 2 * clients, ValuesServed: 4 * clients, Unauthorized: clients}); got != want {
		t.Errorf("Stats() = %+v, want %+v", got, want)
	}
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]pi.Config{
		`unknown quirk "gzip": choose from version-2018, …`: {Quirks: []string{"gzip"}},
		"cannot generate 10000000 points…":                  {Generate: 10_000_000},
		"…give 1ms or more":                                 {Every: time.Microsecond},
		"limits cannot be negative…":                        {MaxItems: -1},
		"speeds cannot be negative…":                        {Latency: -1},
		"cannot generate a value every 0s…":                 {Mix: []pi.Rate{{Share: 1}}},
		"cannot give 0% of the points…":                     {Mix: []pi.Rate{{Every: time.Second}}},
		"cannot give 50% of the points…":                    {Mix: []pi.Rate{{Share: 0.6, Every: time.Second}, {Share: 0.5, Every: time.Hour}}},
		"name the archive…":                                 {Archive: `a\b`},
	} {
		if _, err := pi.New(config); err == nil || !matches(want, err.Error()) {
			t.Errorf("New(%+v) = %v, want %s", config, err, want)
		}
	}
}
