package pi_test

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// noon, a Wednesday, is the server's time in every scenario.
var noon = time.Date(2024, 3, 13, 12, 0, 0, 0, time.UTC)

func at(minute int, value any) pi.Event {
	return pi.Event{Time: noon.Add(time.Duration(minute-60) * time.Minute), Value: value}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPlant returns a server with these points, whose ids count from 1. Their events start at 11:01.
func newPlant(t testing.TB, config pi.Config) *pi.Server {
	t.Helper()
	config.ClockOffset = time.Until(noon)
	s, err := pi.New(config)
	must(t, err)
	for _, p := range []struct {
		pi.Point
		events []pi.Event
	}{
		{pi.Point{Name: "Flow", Descriptor: "Feed rate", PointSource: "R", InstrumentTag: "FT1"}, []pi.Event{at(1, 1), at(2, 2), at(3, 3), at(4, 4)}},
		{pi.Point{Name: "Mode", PointType: "Digital", DigitalSetName: "Modes"}, []pi.Event{at(1, "Off"), at(2, "7"), at(3, pi.SystemState("Shutdown"))}},
		{pi.Point{Name: "Note", PointType: "String"}, []pi.Event{at(1, `é "x"`)}},
		{pi.Point{Name: "Twins", PointType: "Int32"}, []pi.Event{at(1, 1), at(1, 2)}},
		{pi.Point{Name: "Odd"}, []pi.Event{at(1, 65.66323), at(2, math.NaN()), at(3, math.Inf(-1)), at(4, 1e20), at(5, 1e-5)}},
		{pi.Point{Name: "Packed", Compressing: true}, nil},
		{pi.Point{Name: "B_Small", PointType: "Int16"}, nil},
		{pi.Point{Name: "BA:Half", PointType: "Float16"}, nil},
		{pi.Point{Name: "Plan", PointType: "Float64", Future: true}, nil},
		{pi.Point{Name: "Gone"}, nil},
	} {
		must(t, s.AddPoint(p.Point))
		must(t, s.Insert(p.Name, p.events...))
	}
	must(t, s.DeletePoint("Gone"))
	return s
}

var placeholder = regexp.MustCompile(`<(#?)([\w.:]+)>`)

// expand replaces <Name> by a point's path-only WebID, <#1> by its local one, and <DS> by the data server's.
func expand(text string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		if id, _ := strconv.Atoi(parts[2]); parts[1] == "#" {
			return "L1DP" + encode(binary.LittleEndian.AppendUint32(nil, uint32(id)))
		}
		if parts[2] == "DS" {
			return "P1DSUElTUlYwMQ"
		}
		return "P1DP" + encode([]byte(`PISRV01\`+strings.ToUpper(parts[2])))
	})
}

// newRequest builds a request from "METHOD path body". In the path, ␣ is a space.
func newRequest(line string) *http.Request {
	method, rest, _ := strings.Cut(expand(line), " ")
	path, body, _ := strings.Cut(rest, " ")
	r := httptest.NewRequest(method, "http://pi/piwebapi/"+strings.ReplaceAll(path, "␣", "%20"), strings.NewReader(body))
	r.SetBasicAuth("svc", "secret")
	r.Header.Set("X-Requested-With", "test")
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// step is a request and the reply expected, as "status body", in which … matches anything.
// The method READ is a GET whose values are shown as minute=value. For channels, see [subscriber.outcome].
type step struct {
	do, want string
	// quirked is the reply expected under the scenario's quirk, if it differs.
	quirked string
	// header replaces a request header, as "Name: value".
	header string
	// show names a reply header to put before the body.
	show string
	// admin runs first.
	admin func(*pi.Server) error
}

type scenario struct {
	name   string
	config pi.Config
	steps  []step
}

func (s step) request(line string) *http.Request {
	r := newRequest(line)
	if name, value, ok := strings.Cut(s.header, ":"); ok {
		if r.Header.Del(name); value != "" {
			r.Header.Set(name, strings.TrimSpace(value))
		}
	}
	return r
}

func (s step) outcome(t testing.TB, h http.Handler) string {
	t.Helper()
	path, brief := strings.CutPrefix(s.do, "READ ")
	if brief {
		path = "GET " + path
	}
	w := serve(h, s.request(path))
	body := w.Body.String()
	if strings.Contains(w.Header().Get("Content-Type"), "json") && w.Header().Get("Content-Encoding") == "" && !json.Valid(w.Body.Bytes()) {
		t.Errorf("%s: invalid JSON: %s", s.do, body)
	}
	if brief && w.Code == http.StatusOK {
		var reply valueNode
		must(t, json.Unmarshal(w.Body.Bytes(), &reply))
		body = reply.String()
	}
	if s.show != "" {
		body = "[" + w.Header().Get(s.show) + "] " + body
	}
	return strings.TrimSpace(fmt.Sprint(w.Code, " ", body))
}

// valueNode is a value, a stream or a set of streams.
type valueNode struct {
	Name                            string
	Timestamp                       time.Time
	Value                           json.RawMessage
	Good, Questionable, Substituted bool
	Items                           []valueNode
}

func (n valueNode) String() string {
	if n.Timestamp.IsZero() {
		if n.Value != nil {
			_ = json.Unmarshal([]byte("["+string(n.Value)+"]"), &n.Items) // a failure shows as an empty stream
		}
		return n.Name + fmt.Sprint(n.Items)
	}
	var state struct{ Name string }
	_ = json.Unmarshal(n.Value, &state) // only states have a name
	text := fmt.Sprintf("%v=%s", n.Timestamp.Sub(at(0, nil).Time).Minutes(), cmp.Or(state.Name, string(n.Value)))
	for i, flagged := range []bool{!n.Good, n.Questionable, n.Substituted} {
		if flagged {
			text += "!?~"[i : i+1]
		}
	}
	return text
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(expand(pattern)), "…", ".*") + `$`).MatchString(strings.ToValidUTF8(text, "?"))
}

// play runs the steps against a new plant, on a clock that moves only when a step waits.
func play(t *testing.T, config pi.Config, steps []step) {
	synctest.Test(t, func(t *testing.T) {
		server := newPlant(t, config)
		channel := newSubscriber(t, server)
		for _, s := range steps {
			if s.admin != nil {
				must(t, s.admin(server))
			}
			got, ok := channel.outcome(s)
			if !ok {
				got = s.outcome(t, server)
			}
			if len(config.Quirks) > 0 && s.quirked != "" {
				s.want = s.quirked
			} else if s.quirked != "" && matches(s.quirked, got) {
				t.Errorf("%.200s\n got %s, which is what the quirk should give", s.do, got)
			}
			if !matches(s.want, got) {
				t.Errorf("%.200s\n got %.900s\nwant %s", s.do, got, s.want)
			}
		}
	})
}

func playAll(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { play(t, s.config, s.steps) })
	}
}

// values returns a JSON list of values, at 11:10 and each minute after.
func values(list ...string) string {
	for i, v := range list {
		list[i] = value(10+i, v)
	}
	return "[" + strings.Join(list, ",") + "]"
}

func value(minute int, v string) string {
	return fmt.Sprintf(`{"Timestamp":%q,"Value":%s}`, at(minute, nil).Time.Format(time.RFC3339), v)
}

// names is the reply to a listing with onlyNames.
func names(list ...string) string {
	for i, name := range list {
		list[i] = fmt.Sprintf(`{"Name":%q}`, name)
	}
	return `200 {"Items":[` + strings.Join(list, ",") + "]}"
}

const (
	onlyNames = "selectedFields=Items.Name"
	listing   = "GET dataservers/<DS>/points?" + onlyNames
	searching = "GET points/search?dataServerWebId=<DS>&" + onlyNames + "&query="
	creating  = "POST dataservers/<DS>/points "
	refused   = `400 {"Errors":["…"]}`
)
