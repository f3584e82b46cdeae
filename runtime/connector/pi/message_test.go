package pi

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// deliverTo returns the last events that each point receives from a message.
func deliverTo(points []connector.Point, message string) (map[int][]series.Value, error) {
	got := map[int][]series.Value{}
	subscribed := newSubscription(points, func(i int, events series.Column) { got[i] = events.Values() })
	return got, subscribed.deliver(transport.Reply{Body: []byte(message)})
}

func numberedPoints(n int) (points []connector.Point) {
	for i := range int32(n) {
		points = append(points, connector.Point{ID: series.NewTagID("3d792d9c-d1bd-11e5-80c2-000c2908d5b2", i+1), Type: series.Float64})
	}
	return points
}

func TestMessages(t *testing.T) {
	type values = map[int][]series.Value
	points := numberedPoints(3)
	points[1].Type = series.String
	value := func(second int, content string) string {
		return fmt.Sprintf(`{"Timestamp":"%v","Value":%s,"Good":true}`, at(second), content)
	}
	stream := func(i int, rest string) string { return `{` + rest + `,"WebId":"` + pointWebID(points[i].ID) + `"}` }
	list := func(all ...string) string { return `"Items":[` + strings.Join(all, ",") + `]` }
	message := func(streams ...string) string { return `{` + list(streams...) + `}` }
	one, two := series.Value{Time: at(1), Number: 1}, series.Value{Time: at(2), Number: 2}
	for _, test := range []struct {
		name, message string
		want          values
		fails         bool
	}{
		{name: "an empty list is a heartbeat", message: message()},
		{name: "so is no list", message: `{"Links":{}}`},
		{name: "so is a null list", message: `{"Items":null}`},
		{name: "so is no text", message: ""},
		{
			name:    "events are sorted, and twins keep their order",
			message: message(stream(0, list(value(2, "3"), value(2, "2"), value(1, "1")))), want: values{0: {one, {Time: at(2), Number: 3}, two}},
		},
		{
			name:    "a point's items are joined",
			message: message(stream(0, `"Value":`+value(2, "2")), stream(1, `"Value":`+value(1, "1")), stream(0, `"Value":`+value(1, "1"))),
			want:    values{0: {one, two}, 1: {one}},
		},
		{
			name:    "a value with errors is skipped alone",
			message: message(stream(0, list(value(1, "1"), value(2, `null,"Errors":[{"Message":["PI Point not found."]}]`)))), want: values{0: {one}},
		},
		{name: "a stream with errors is skipped", message: message(stream(0, `"Items":null,"Errors":["gone"]`), stream(1, list(value(1, "1")))), want: values{1: {one}}},
		{name: "a stream that was not asked for is skipped", message: message(stream(2, list(value(1, "1"))))},
		{
			name:    "infinity is a number only on a numeric point",
			message: message(stream(0, list(value(1, `"Infinity"`))), stream(1, list(value(1, `"Infinity"`)))),
			want:    values{0: {{Time: at(1), Number: math.Inf(1)}}, 1: {{Time: at(1), Kind: series.Text, Text: "Infinity"}}},
		},
		{name: "a late failure delivers nothing", message: `{` + list(stream(0, list(value(1, "1")))) + `,"WebException":{"StatusCode":500}}`, fails: true},
		{name: "an error is no heartbeat", message: `{"Errors":["The archive is down."]}`, fails: true},
		{name: "nor is a page", message: "<html>", fails: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := deliverTo(points[:2], test.message)
			equal(t, err != nil, test.fails)
			equal(t, got, test.want)
		})
	}
}

// BenchmarkMessage has a fifth of a full channel's streams change, each with all that a real server sends.
func BenchmarkMessage(b *testing.B) {
	points := numberedPoints(pointsPerRead)
	var streams []string
	for i := 0; i < len(points); i += 5 {
		streams = append(streams, fmt.Sprintf(`{"WebId":"%[1]s","Name":"AREA.FI-101.PV","Path":"\\\\PISRV01\\AREA.FI-101.PV",`+
			`"Links":{"Source":"https://pi.example.com/piwebapi/points/%[1]s"},"Items":[{"Timestamp":"2024-03-01T00:00:00.4350128Z","Value":73.68963,`+
			`"UnitsAbbreviation":"","Good":true,"Questionable":false,"Substituted":false,"Annotated":false}],"UnitsAbbreviation":""}`, pointWebID(points[i].ID)))
	}
	message := transport.Reply{Body: []byte(`{"Links":{},"Items":[` + strings.Join(streams, ",") + `]}`)}
	received := 0
	subscribed := newSubscription(points, func(int, series.Column) { received++ })
	b.ReportAllocs()
	for b.Loop() {
		must(b, subscribed.deliver(message))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(received), "ns/value")
}
