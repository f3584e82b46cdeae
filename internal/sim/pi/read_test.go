package pi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"
	_ "time/tzdata" // the timeZone rows must not depend on the host's zone files

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	flow        = "READ streams/<Flow>/recorded?"
	flowAndMode = "READ streamsets/recorded?webId=<Flow>&webId=<Mode>"
	withGone    = "streamsets/recorded?webId=<#1>&webId=<#10>&maxCount=1"
)

// between is a window in minutes after 11:00.
func between(start, end float64) string {
	return fmt.Sprintf("startTime=*-%vm&endTime=*-%vm", 60-start, 60-end)
}

func TestReads(t *testing.T) {
	playAll(t, []scenario{
		{name: "values have PI's wire form", steps: []step{
			{do: "GET streams/<Flow>/end", want: `200 {"Timestamp":"2024-03-13T11:04:00Z","Value":4.0,"UnitsAbbreviation":"","Good":true,"Questionable":false,"Substituted":false,"Annotated":false}`},
			{do: "GET streams/<Mode>/recorded?startTime=*-58m&selectedFields=Items.Value;Items.Good",
				want: `200 {"Items":[{"Value":{"Name":"7","Value":1,"IsSystem":false},"Good":true},{"Value":{"Name":"Shutdown","Value":254,"IsSystem":true},"Good":false}]}`},
			{do: "READ streams/<Odd>/recorded", want: `200 [1=65.66323 2="NaN" 3="-Infinity" 4=1E+20 5=1E-05]`},
			{do: "READ streams/<Note>/recorded", want: `200 [1="é \"x\""]`},
			{do: "READ streams/<Twins>/recorded", want: "200 [1=1 1=2]"},
		}},
		{name: "windows include both ends", steps: []step{
			{do: flow + between(2, 3), want: "200 [2=2.0 3=3.0]"},
			{do: flow + between(3, 2), want: "200 [3=3.0 2=2.0]"},
			{do: flow + between(2, 2), want: "200 [2=2.0]"},
			{do: "GET streams/<Flow>/recorded?" + between(8, 9), want: `200 {"Links":{},"Items":[],"UnitsAbbreviation":""}`},
		}},
		{name: "boundary types", steps: []step{
			{do: flow + between(2.5, 2.5) + "&boundaryType=outside", want: "200 [2=2.0 3=3.0]"},
			{do: flow + between(0, 9) + "&boundaryType=Outside", want: "200 [1=1.0 2=2.0 3=3.0 4=4.0]"},
			{do: flow + between(1.5, 3) + "&boundaryType=Interpolated", want: "200 [1.5=1.5 2=2.0 3=3.0]"},
			{do: flow + between(9, 0) + "&boundaryType=Interpolated", want: "200 [9=4.0 4=4.0 3=3.0 2=2.0 1=1.0 0=No Data!]"},
			{do: flow + between(1.5, 9) + "&boundaryType=Interpolated&maxCount=2", want: "200 [1.5=1.5 2=2.0]"},
			{do: flow + "boundaryType=Near", want: refused},
		}},
		{name: "maxCount cuts silently, nearest the start", steps: []step{
			{do: flow + "maxCount=2", want: "200 [1=1.0 2=2.0]"},
			{do: flow + between(9, 0) + "&maxCount=2", want: "200 [4=4.0 3=3.0]"},
			{do: flow + "maxCount=150000", want: "200 …"},
			{do: flow + "maxCount=150001", want: "400 …is greater than the maximum allowed…"},
			{do: flow + "maxCount=x", want: refused},
		}},
		{name: "what points cannot do is refused", steps: []step{
			{do: flow + "desiredUnits=m", want: refused},
			{do: flow + "filterExpression=x", want: "501 …"},
			{do: "GET streamsets/recorded", want: refused},
			{do: flowAndMode + "&webId=junk", want: refused},
		}},
		{name: "sets", steps: []step{
			{do: flowAndMode + "&maxCount=1&sortField=name&sortOrder=Descending", want: "200 [Mode[1=Off] Flow[1=1.0]]"},
			{do: "READ streamsets/end?webId=<Flow>&webId=<Twins>", want: "200 [Flow[4=4.0] Twins[1=2]]"},
			{do: "GET streamsets/value?webId=<Flow>&selectedFields=Items.Name;Items.Value.Value", want: `200 {"Items":[{"Name":"Flow","Value":{"Value":4.0}}]}`},
			{do: "GET streamsets/value?webId=<Gone>", want: `200 …"Value":null,…"Good":true,…"Errors":[{"FieldName":"Value","Message":["PI Point not found."]}]}}]}`},
		}},
		{name: "current values", steps: []step{
			{do: "READ streams/<Flow>/value", want: "200 4=4.0"},
			{do: "READ streams/<Flow>/value?time=*-57.5m", want: "200 2.5=2.5"},
			{do: "READ streams/<Mode>/value?time=*-58.5m", want: "200 1.5=Off"},
			{do: "READ streams/<Packed>/end", want: "200 …=No Data!"},
			{do: "READ streams/<Plan>/value", want: "200 60=No Data!", admin: func(s *pi.Server) error { return s.Insert("Plan", at(600, 1)) }},
			{do: "READ streams/<Plan>/end", want: "200 600=1.0"},
		}},
		{name: "selectedFields reaches into values", steps: []step{
			{do: "GET streams/<Mode>/end?selectedFields=Value.Name", want: `200 {"Value":{"Name":"Shutdown"}}`},
			{do: "GET streams/<Mode>/end?selectedFields=Value.Name;Value;Value.Value", want: `200 {"Value":{"Name":"Shutdown","Value":254,"IsSystem":true}}`},
			{do: "GET streams/<Twins>/recorded?selectedFields=Items.Nothing", want: `200 {"Items":[{},{}]}`},
			{do: "GET " + withGone + "&selectedFields=Items.Items.Errors.FieldName", want: `200 {"Items":[{"Items":[{}]},{"Items":[{"Errors":[{"FieldName":"Value"}]}]}]}`},
		}},
		{name: "generated values run from 1970 to now", config: pi.Config{Generate: 1, Every: time.Minute}, steps: []step{
			{do: "READ streams/<SIM.0000001>/recorded?startTime=*-1m&endTime=*%2B1h", want: "200 [59=… 60=…]"},
			{do: "READ streams/<SIM.0000001>/end", admin: wait(119 * time.Second), want: "200 61=…"},
			{do: "GET streams/<SIM.0000001>/recorded?startTime=1900-01-01&maxCount=1&selectedFields=Items.Timestamp", want: `200 {"Items":[{"Timestamp":"1970-01-01T00:00:00Z"}]}`},
		}},
	})
}

func TestTimeStrings(t *testing.T) {
	var steps []step
	for _, row := range [][3]string{
		{"*", "2024-03-13T12:00:00Z"},
		{"-1h30m", "2024-03-13T10:30:00Z"},
		{"* - 1.5 hours + 250ms", "2024-03-13T10:30:00.25Z"},
		{"T+8h", "2024-03-13T08:00:00Z"},
		{"yesterday", "2024-03-12T00:00:00Z"},
		{"thu", "2024-03-07T00:00:00Z"},
		{"January", "2024-01-13T00:00:00Z"},
		{"2", "2024-03-02T00:00:00Z"},
		{"2020", "2020-03-13T00:00:00Z"},
		{"*-1y-1mo-1w", "2023-02-06T12:00:00Z"},
		{"1-Feb-2024 03:04:05", "2024-02-01T03:04:05Z"},
		{"2024-02-01T03:04:05.0000001+01:00-1s", "2024-02-01T02:04:04.0000001Z"},
		{"2024-02-01 03:00", "2024-02-01T08:00:00Z", "America/New_York"},
		{"2024-02-01T03:00:00Z", "2024-02-01T03:00:00Z", "America/New_York"},
		{"*-4d", "2024-03-09T13:00:00Z", "America/New_York"},
		{"*-96h", "2024-03-09T12:00:00Z", "America/New_York"},
		{"*", "", "Nowhere"},
		{"t 8h"}, {"*-1.5d"}, {"*-1"}, {"soon"}, {"99"}, {"*-99999999999999h"}, {"*+99999y"},
	} {
		s := step{do: "GET streams/<Flow>/recorded?boundaryType=Interpolated&maxCount=1&selectedFields=Items.Timestamp&" +
			url.Values{"startTime": {row[0]}, "timeZone": {row[2]}}.Encode(), want: refused}
		if row[1] != "" {
			s.want = `200 {"Items":[{"Timestamp":"` + row[1] + `"}]}`
		}
		steps = append(steps, s)
	}
	play(t, pi.Config{}, steps)
}

func TestGeneratedValuesLookMeasuredAndNeverChange(t *testing.T) {
	read := func(window string) (reply struct {
		Items []struct{ Timestamp, Value any }
	}) {
		s := newPlant(t, pi.Config{Generate: 1_000_000, Every: 100 * time.Millisecond})
		must(t, json.Unmarshal(serve(s, newRequest("GET streams/<SIM.1000000>/recorded?"+window)).Body.Bytes(), &reply))
		return reply
	}
	page := read("startTime=2024-03-01").Items
	distinct := map[any]bool{}
	for _, v := range page {
		if distinct[v.Value] = true; len(fmt.Sprint(v.Value)) > 8 {
			t.Errorf("%v has more than 7 digits", v.Value)
		}
	}
	if len(page) != 1000 || len(distinct) < 500 || page[1].Timestamp != "2024-03-01T00:00:00.1000061Z" {
		t.Fatalf("got %d values, %d distinct, the second %v", len(page), len(distinct), page[1])
	}
	if again := read(fmt.Sprint("startTime=", page[999].Timestamp)).Items[0]; again != page[999] {
		t.Errorf("the next page starts with %v, want %v", again, page[999])
	}
}

// discard is a reply that goes nowhere.
type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) WriteHeader(int)             {}

func BenchmarkRecorded(b *testing.B) {
	const selected = "&selectedFields=Items.Timestamp;Items.Value;Items.Good"
	s := newPlant(b, pi.Config{Generate: 1, RateLimit: 1e9})
	for i := range 10_000 {
		must(b, s.Insert("Packed", pi.Event{Time: noon.Add(time.Duration(i-10_000) * 1001 * time.Millisecond), Value: float64(i) / 7}))
	}
	for _, c := range []struct{ name, point, query, encoding string }{
		{"generated", "<SIM.0000001>", "", ""},
		{"generated gzip", "<SIM.0000001>", "", "gzip"},
		{"generated selected gzip", "<SIM.0000001>", selected, "gzip"},
		{"stored", "<Packed>", "", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRequest("GET streams/" + c.point + "/recorded?maxCount=10000" + c.query)
			r.Header.Set("Accept-Encoding", c.encoding)
			before := s.Stats().ValuesServed
			b.ReportAllocs()
			for b.Loop() {
				s.ServeHTTP(discard{http.Header{}}, r)
			}
			b.ReportMetric(float64(s.Stats().ValuesServed-before)/b.Elapsed().Seconds(), "values/s")
		})
	}
}

func BenchmarkListMillionPoints(b *testing.B) {
	for b.Loop() {
		s := newPlant(b, pi.Config{Generate: 1_000_000, RateLimit: 1e9})
		for start := 0; start < 1_000_000; start += 1000 {
			s.ServeHTTP(discard{http.Header{}}, newRequest(fmt.Sprint(listing, ";Items.Id;Items.WebId;Items.PointType&nameFilter=SIM.*&startIndex=", start)))
		}
	}
}
