package pi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	openFlow   = "OPEN streams/<Flow>/channel?"
	openPacked = "OPEN streams/<Packed>/channel"
	openSet    = "OPEN streamsets/channel?webId=<Flow>&webId=<Mode>&webId=<Note>"
	heartbeat  = `{"Links":{},"Items":[]}`
)

func insert(name string, events ...pi.Event) func(*pi.Server) error {
	return func(s *pi.Server) error { return s.Insert(name, events...) }
}

func replace(name string, events ...pi.Event) func(*pi.Server) error {
	return func(s *pi.Server) error { return s.Replace(name, events...) }
}

func remove(name string, events ...pi.Event) func(*pi.Server) error {
	return func(s *pi.Server) error { return s.Remove(name, events...) }
}

func deletePoint(name string) func(*pi.Server) error {
	return func(s *pi.Server) error { return s.DeletePoint(name) }
}

func TestChannels(t *testing.T) {
	playAll(t, []scenario{
		{name: "a message has the shape of a real one", steps: []step{
			{do: openFlow, want: "101"},
			{do: "RAW", admin: insert("Flow", at(5, 5)), want: `{"Links":{},"Items":[{"WebId":"` + flowFull + `","Name":"Flow","Path":"\\\\PISRV01\\Flow","Links":{},` +
				`"Items":[{"Timestamp":"2024-03-13T11:05:00Z","Value":5.0,"UnitsAbbreviation":"","Good":true,"Questionable":false,"Substituted":false,"Annotated":false}],` +
				`"UnitsAbbreviation":""}]}`},
		}},
		{name: "only changed streams are sent, each change once", steps: []step{
			{do: openSet, want: "101"},
			{do: "HEAR", want: "silence"},
			{do: writeFlow + value(5, "5"), admin: insert("Odd", at(9, 9)), want: "202"},
			{do: `POST streamsets/recorded [{"WebId":"<Mode>","Items":` + values("0", `"Bad Input"`) + "}]", want: "202"},
			{do: "HEAR", want: "[Flow[5=5.0] Mode[10=Off 11=Bad Input!]]"},
			{do: "HEAR", want: "silence"},
		}},
		{name: "a write that changes nothing is not sent", steps: []step{
			{do: openFlow, want: "101"},
			{do: "POST streams/<Flow>/value?updateOption=NoReplace " + value(1, "9"), want: "202"},
			{do: "POST streams/<Flow>/value?updateOption=ReplaceOnly " + value(9, "9"), want: "202"},
			{do: writeFlow + value(99, "9"), want: "409 …"},
			{do: "HEAR", want: "silence"},
		}},
		{name: "initial values come first, in a message of their own", steps: []step{
			{do: openSet + "&webId=<Packed>&includeInitialValues=true", want: "101"},
			{do: "HEAR", admin: insert("Flow", at(5, 5)), want: `[Flow[4=4.0] Mode[3=Shutdown!] Note[1="é \"x\""] Packed[60=No Data!]] [Flow[5=5.0]]`},
		}},
		{name: "streams do not come in the order asked, and ids take the type asked", steps: []step{
			{do: "OPEN streamsets/channel?webId=<Flow>&webId=<Mode>&includeInitialValues=true&webIdType=IDOnly", want: "101"},
			{do: "RAW", want: `…"Name":"Mode"…"WebId":"` + flowIDOnly + `","Name":"Flow"…`},
		}},
		{name: "heartbeats count quiet polling intervals", config: pi.Config{ChannelInterval: 500 * time.Millisecond}, steps: []step{
			{do: openFlow + "heartbeatRate=4", want: "101"},
			{do: "RAW", want: "silence"},
			{do: "RAW", want: heartbeat},
			{do: "HEAR", admin: insert("Flow", at(5, 5)), want: "[Flow[5=5.0]]"},
			{do: "RAW", want: "silence"},
			{do: "RAW", want: heartbeat},
		}},
		{name: "a negative rate means no heartbeat", steps: []step{
			{do: openFlow + "heartbeatRate=-1", want: "101"},
			{do: "RAW", want: "silence"},
		}},
		{name: "generated points follow the clock", config: pi.Config{Generate: 2, Every: 30 * time.Second}, steps: []step{
			{do: "OPEN streamsets/channel?webId=<SIM.0000002>", want: "101"},
			{do: "HEAR", admin: wait(28 * time.Second), want: "silence"},
			{do: "HEAR", want: "[SIM.0000002[60.5=…]]"},
			{do: "HEAR", admin: func(s *pi.Server) error { time.Sleep(time.Millisecond); return s.DeletePoint("SIM.0000002") }, want: "silence"},
			{do: "HEAR", admin: wait(time.Minute), want: "silence"},
		}},
		{name: "a renamed point keeps its channel, and one made again does not", steps: []step{
			{do: openFlow, want: "101"},
			{do: "POST streams/<#1>/value " + value(5, "5"), admin: rename("Flow", "Feed"), want: "202"},
			{do: "HEAR", want: "[Feed[5=5.0]]"},
			{do: "DELETE points/<#1>", want: "204"},
			{do: writeFlow + value(6, "6"), admin: func(s *pi.Server) error { return s.AddPoint(pi.Point{ID: 1, Name: "Flow"}) }, want: "202"},
			{do: "HEAR", want: "silence"},
		}},
		{name: "an upgrade is refused as any request is", config: pi.Config{RateLimit: 6}, steps: []step{
			{do: openFlow, header: "Authorization:", want: "401 …"},
			{do: openSet + strings.Repeat("&webId=<Flow>", 700), want: "414 …"},
			{do: openSet + "&webId=nonsense", want: "400 …invalid WebID…"},
			{do: openFlow + "heartbeatRate=1s", want: refused},
			{do: "OPEN streamsets/channel", want: refused},
			{do: "OPEN streams/<Gone>/channel", want: "404 …"},
			{do: openFlow, want: "101"},
			{do: openFlow, want: "429 …"},
		}},
		{name: "a channel needs an upgrade", steps: []step{
			{do: "GET streams/<Flow>/channel", want: refused},
			{do: batchOf(`"1":{"Method":"GET","Resource":"~/streams/<Flow>/channel","Headers":{"Upgrade":"websocket"}}`), want: `207 {"1":{"Status":400,…`},
		}},
	})
}

var channelQuirkScenarios = []scenario{
	{name: "no-websockets", steps: []step{{do: openFlow, want: "101", quirked: "403 <!DOCTYPE HTML>…"}, {do: "GET system", want: "200 …"}}},
	{name: "upgrade-stripped", steps: []step{{do: openFlow, want: "101", quirked: refused}}},
	{name: "channel-shuffled", steps: []step{
		{do: openFlow, want: "101"},
		{do: "HEAR", admin: insert("Flow", at(5, 5), at(6, 6)), want: "[Flow[5=5.0 6=6.0]]", quirked: "[Flow[6=6.0 5=5.0]]"},
	}},
	{name: "channel-deletes-as-values", steps: []step{
		{do: openFlow, want: "101"},
		{do: "HEAR", admin: remove("Flow", at(2, nil), at(9, nil)), want: "silence", quirked: "[Flow[2=2.0]]"},
	}},
	{name: "channel-omits-late", steps: []step{
		{do: openFlow, want: "101"},
		{do: "HEAR", admin: insert("Flow", at(0, 7), at(5, 5)), want: "[Flow[0=7.0 5=5.0]]", quirked: "[Flow[5=5.0]]"},
		{do: "HEAR", admin: replace("Flow", at(2, 8)), want: "[Flow[2=8.0~]]", quirked: "silence"},
	}},
	{name: "channel-archived-only", steps: []step{
		{do: openPacked, want: "101"},
		{do: writePacked + values("1", "1", "1", "9"), want: "202"},
		{do: readPacked, want: "200 [10=1.0 12=1.0 13=9.0]"},
		{do: "HEAR", want: "[Packed[10=1.0 11=1.0 12=1.0 13=9.0]]", quirked: "[Packed[10=1.0 12=1.0]]"},
		{do: "HEAR", admin: insert("Packed", at(14, 2)), want: "[Packed[14=2.0]]", quirked: "[Packed[13=9.0 14=2.0]]"},
	}},
	{name: "channel-overflows", steps: []step{
		{do: openFlow, want: "101"},
		{do: "POST streams/<Flow>/recorded " + values(strings.Fields(strings.Repeat("1 ", 17))...), want: "202"},
		{do: "HEAR", want: "[Flow[10=1.0 … 26=1.0]]", quirked: "[Flow[10=1.0 … 25=1.0]]"},
		{do: "HEAR", admin: insert("Flow", at(30, 3)), want: "[Flow[30=3.0]]"},
	}},
	{name: "channel-value-field", steps: []step{
		{do: openFlow, want: "101"},
		{do: "RAW", admin: insert("Flow", at(5, 5)), want: `…"Links":{},"Items":[{"Timestamp"…`, quirked: `…"Links":{},"Value":{"Timestamp"…`},
		{do: "HEAR", admin: insert("Flow", at(6, 6), at(7, 7)), want: "[Flow[6=6.0 7=7.0]]", quirked: "[Flow[6=6.0] Flow[7=7.0]]"},
	}},
	{name: "channel-bad-id-as-error", steps: []step{
		{do: openFlow, want: "101"},
		{do: "RAW", admin: deletePoint("Flow"), want: "silence", quirked: `…"WebId":"<Flow>"…"Value":null…"Errors":[…`},
		{do: "RAW", want: "silence"},
		{do: openSet, want: "404 …", quirked: "101"},
		{do: "RAW", want: "silence", quirked: `…"WebId":"<Flow>"…"Value":null…"Errors":[…`},
	}},
	{name: "heartbeat-without-items", steps: []step{
		{do: openFlow + "heartbeatRate=1", want: "101"},
		{do: "RAW", want: heartbeat, quirked: `{"Links":{}}`},
	}},
	{name: "no-shutdown-events", steps: []step{
		{do: "READ streams/<Flow>/end", admin: restart(0), want: "200 60=Shutdown!", quirked: "200 4=4.0"},
	}},
}

func TestChannelCarriesTheGeneratedValuesThatReadsReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newPlant(t, pi.Config{Generate: 2, Every: 300 * time.Millisecond, Stagger: true})
		c := newSubscriber(t, s)
		c.open(newRequest("GET streams/<SIM.0000002>/channel"))
		var pushed []valueNode
		for range 3 {
			var set valueNode
			must(t, json.Unmarshal([]byte(c.hear(strings.TrimSpace)), &set))
			pushed = append(pushed, set.Items[0].Items...)
		}
		read := step{do: "READ streams/<SIM.0000002>/recorded?startTime=*-3s"}.outcome(t, s)
		if got := fmt.Sprint("200 ", pushed); got != read {
			t.Errorf("the channel carried %s, but a read gives %s", got, read)
		}
		if got, want := s.Stats(), (pi.Stats{Requests: 2, ValuesServed: 10, ValuesPushed: 10, Channels: 1}); got != want {
			t.Errorf("Stats = %+v, want %+v", got, want)
		}
		must(t, c.conn.Close(websocket.StatusNormalClosure, ""))
		if synctest.Wait(); s.Stats().Channels != 0 {
			t.Error("a channel that its client closed still counts as open")
		}
	})
}

func TestChannelsMissNothingUnderConcurrentWrites(t *testing.T) {
	const events = 300
	s := newPlant(t, pi.Config{ChannelInterval: time.Millisecond})
	server := httptest.NewServer(s)
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	var readers sync.WaitGroup
	for range 3 {
		conn := dial(t, server, "streams/<Twins>/channel")
		readers.Go(func() {
			for heard := 0; heard < events; {
				var set valueNode
				_, message, err := conn.Read(ctx)
				if err != nil || json.Unmarshal(message, &set) != nil {
					t.Errorf("after %d values, read %q: %v", heard, message, err)
					return
				}
				for _, v := range set.Items[0].Items {
					if string(v.Value) != fmt.Sprint(heard) {
						t.Errorf("value %d is %s", heard, v.Value)
					}
					heard++
				}
			}
		})
	}
	for i := range events {
		must(t, s.Insert("Twins", at(5, i)))
		time.Sleep(20 * time.Microsecond)
	}
	readers.Wait()
}

// dial opens a channel over a real socket.
func dial(t testing.TB, server *httptest.Server, path string) *websocket.Conn {
	t.Helper()
	r := newRequest("GET " + path)
	conn, _, err := websocket.Dial(t.Context(), server.URL+r.URL.RequestURI(), &websocket.DialOptions{HTTPHeader: r.Header}) //nolint:bodyclose // Dial owns the body
	must(t, err)
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}
