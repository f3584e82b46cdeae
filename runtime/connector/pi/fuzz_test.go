package pi

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

func addEventSeeds(f *testing.F) {
	for _, value := range []string{`1.5`, `"NaN"`, "\"\xff\"", `true`, `[1,2]`, `null`, `{"Name":"Auto","Value":2}`, `{"Name":"Shutdown","Value":254,"IsSystem":true}`} {
		f.Add(streamSet(event(value, true)))
	}
	f.Add(streamSet(`[{},{},{"Errors":["no"]}]`))
	f.Add([]byte(`{"Items":[],"WebException":{"StatusCode":500,"Errors":["late"]}}`))
}

// checkEvents holds for whatever a server sends.
func checkEvents(t *testing.T, events series.Column) {
	t.Helper()
	for _, v := range events.Values() {
		contentless := v.Kind == series.SystemState || v.Kind == series.Empty
		if v.Time == series.MinTime || !utf8.ValidString(v.Text) || (contentless && v.Quality&series.Bad == 0) {
			t.Errorf("an event is taken as %+v", v)
		}
	}
}

func FuzzStreamSet(f *testing.F) {
	addEventSeeds(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		var buffer series.Column
		streams, err := decodeStreamSet(transport.Reply{Body: body}, 1, &buffer)
		if shortest := len(`{"Timestamp":"2024-03-01T00:00:00Z"}`); buffer.Len() > len(body)/shortest {
			t.Errorf("%d bytes fill the buffer with %d events", len(body), buffer.Len())
		}
		if err == nil && !json.Valid(body) {
			t.Error("a reply that is not JSON is taken")
		}
		for _, page := range streams {
			if checkEvents(t, page.Events); page.Err != nil && page.Events.Len() > 0 {
				t.Error("a stream that failed has events")
			}
		}
	})
}

func FuzzChannelMessage(f *testing.F) {
	addEventSeeds(f)
	points := []connector.Point{{ID: "3d792d9c-d1bd-11e5-80c2-000c2908d5b2/63012"}}
	f.Fuzz(func(t *testing.T, body []byte) {
		delivered := false
		err := newSubscription(points, func(_ int, events series.Column) {
			delivered = true
			if checkEvents(t, events); !events.Sorted() {
				t.Error("the events are out of order")
			}
		}).deliver(transport.Reply{Body: body})
		if delivered && (err != nil || !json.Valid(body)) {
			t.Errorf("a broken message gives events: %v", err)
		}
	})
}
