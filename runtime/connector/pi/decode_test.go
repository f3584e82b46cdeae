package pi

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const someWebID = "I1DPnC15Pb3R5RGAwgAMKQjVsgJPYAAA"

func streamSet(events string) []byte {
	return []byte(`{"Items":[{"WebId":"` + someWebID + `","Errors":[],"Items":` + events + `}]}`)
}

// event returns a list of one event.
func event(value string, good bool) string {
	return fmt.Sprintf(`[{"Timestamp":"2024-03-01T00:00:00Z","Value": %s ,"Good":%t,"Errors":null}]`, value, good)
}

func decodeEvents(t *testing.T, events string) []series.Value {
	t.Helper()
	streams, err := decodeStreamSet(transport.Reply{Body: streamSet(events)}, 1, new(series.Column))
	must(t, err)
	page := streams[pointKey(someWebID)]
	must(t, page.Err)
	return page.Events.Values()
}

func TestPointWebID(t *testing.T) {
	equal(t, pointWebID("3d792d9c-d1bd-11e5-80c2-000c2908d5b2/63012"), someWebID)
}

func TestShapesThatTheSimulatorLacks(t *testing.T) {
	for _, test := range []struct {
		name, value string
		good        bool
		want        series.Value
	}{
		{"an exponent", "1.5E-07", true, series.Value{Number: 1.5e-7}},
		{"a boolean", "true", true, series.Value{Number: 1}},
		{"an array is kept as text", "[1,2]", true, series.Value{Kind: series.Text, Text: "[1,2]"}},
		{"invalid UTF-8 is replaced", "\"a\xff\"", true, series.Value{Kind: series.Text, Text: "a\uFFFD"}},
		{"an escaped surrogate pair", `"\ud83d\udee2"`, true, series.Value{Kind: series.Text, Text: "🛢"}},
		{"errors as the value are a bad event", `{"Errors":["Calc failed"]}`, false, series.Value{Kind: series.Empty, Quality: series.Bad}},
		{"null is never a good zero", "null", true, series.Value{Kind: series.Empty, Quality: series.Bad}},
		{
			"a system state is bad whatever Good says", `{"Name":"No Data","Value":248,"IsSystem":true}`, true,
			series.Value{Kind: series.SystemState, Text: "No Data", Number: 248, Quality: series.Bad},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.want.Time = at(0)
			equal(t, decodeEvents(t, event(test.value, test.good)), []series.Value{test.want})
		})
	}
}

func TestEveryCutOfAStreamSetFails(t *testing.T) {
	whole := streamSet(event(`{"Name":"On","Value":1,"IsSystem":false}`, true))
	for n := range whole {
		if _, err := decodeStreamSet(transport.Reply{Body: whole[:n]}, 1, new(series.Column)); !errors.Is(err, errMalformed) {
			t.Errorf("%s: error %v", whole[:n], err)
		}
	}
}
