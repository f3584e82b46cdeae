package pi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestAWriteThatFailsAfterTakingEffectDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]http.HandlerFunc{
		"the connection is cut":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a proxy gives up":            reply(504, ""),
		"the server fails":            reply(500, `{"Errors":["fault"]}`),
		"it fails after its status":   reply(200, `{"WebException":{"StatusCode":500,"Errors":["fault"]}}`),
		"the statuses are incomplete": reply(207, `{"Items":[{"Items":[{"Substatus":503}]}]}`),
	} {
		// The write takes three requests: a removal, a replacement and an insertion.
		for failing := range int32(3) {
			t.Run(fmt.Sprint(name, " at request ", failing), func(t *testing.T) {
				s := newSite(t, siteConfig{})
				target := s.adopt(t, sim.Point{Name: "A"}, sim.Event{Time: second(0), Value: 7}, sim.Event{Time: second(0), Value: 1}, sim.Event{Time: second(1), Value: 8})
				var writes atomic.Int32
				s.onWrites(func(w http.ResponseWriter, r *http.Request, _ string) {
					if writes.Add(1)-1 != failing {
						s.sim.ServeHTTP(w, r)
						return
					}
					s.apply(r)
					fail(w, r)
				})
				events := []series.Value{reading(0, 1), reading(1, 2), reading(2, 4), reading(2, 3), reading(2, 3)}
				if _, err := s.write(t, target, events...); err != nil {
					s.restart(t)
					s.deliverAll(t, target, events...)
				}
				s.holds(t, "A", 1.0, 2.0, 4.0, 3.0, 3.0)
				equal(t, writes.Load(), 3)
			})
		}
	}
}

func TestAThrottledWriteIsSentAgain(t *testing.T) {
	s := newSite(t, siteConfig{})
	target := s.adopt(t, sim.Point{Name: "A"})
	s.onWrites(func(w http.ResponseWriter, _ *http.Request, _ string) {
		s.intercept(nil)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	s.deliverAll(t, target, reading(0, 1))
	s.holds(t, "A", 1.0)
}

func TestWritesSideBySideDoubleNothing(t *testing.T) {
	s := newSite(t, siteConfig{})
	target := s.adopt(t, sim.Point{Name: "A"})
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if _, err := s.write(t, target, reading(0, 1), reading(1, 2)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	s.holds(t, "A", 1.0, 2.0)
}

func TestAWriteThatWaitsInABufferIsNeitherCountedNorDoubled(t *testing.T) {
	s := newSite(t, siteConfig{buffered: true})
	target := s.adopt(t, sim.Point{Name: "A"})
	queue := make(chan *http.Request, 16)
	s.onWrites(func(w http.ResponseWriter, r *http.Request, body string) {
		if r.URL.Query().Get("bufferOption") != "Buffer" {
			s.sim.ServeHTTP(w, r)
			return
		}
		held := r.Clone(t.Context())
		held.Body = io.NopCloser(strings.NewReader(body))
		queue <- held
		w.WriteHeader(http.StatusAccepted)
	})
	events := []series.Value{reading(0, 1), reading(0, 2), reading(1, 3)}
	for range 2 {
		_, err := s.write(t, target, events...)
		equal(t, errors.Is(err, errNotShown), true)
		s.restart(t)
	}
	s.holds(t, "A")
	for len(queue) > 0 {
		s.apply(<-queue)
	}
	s.holds(t, "A", 1.0, 2.0, 3.0)
	s.deliverAll(t, target, events...)
	equal(t, len(queue), 0)
}

func TestA202CountsOnlyAfterAReadBack(t *testing.T) {
	s := newSite(t, siteConfig{})
	target := s.adopt(t, sim.Point{Name: "A"})
	s.onWrites(func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusAccepted) })
	_, err := s.write(t, target, reading(0, 1))
	equal(t, errors.Is(err, errNotShown), true)
}

func TestABackfillTakesOneReadAndOneWriteABatch(t *testing.T) {
	s := newSite(t, siteConfig{})
	items := make([]connector.Item, 100)
	for i := range items {
		items[i].Target = s.adopt(t, sim.Point{Name: fmt.Sprint("T", i)})
	}
	// The first batch also asks for the snapshots.
	for batch, want := range []int64{3, 2, 2} {
		for i := range items {
			items[i].Events = series.Column{}
			for n := range 20 {
				items[i].Events.Append(reading(batch*100+i%7+n, 1))
			}
		}
		equal(t, s.requestsOf(func() {
			outcomes, err := s.Write(t.Context(), items)
			must(t, err)
			equal(t, outcomes, make([]connector.Outcome, len(items)))
		}), want)
	}
	equal(t, len(s.sim.Events("T99")), 60)
}

func TestCorrectionsDoNotReadTheHistoryBetweenThem(t *testing.T) {
	s := newSite(t, siteConfig{})
	events := make([]sim.Event, 5000)
	for i := range events {
		events[i] = sim.Event{Time: second(i), Value: 0}
	}
	s.deliverAll(t, s.adopt(t, sim.Point{Name: "A"}, events...), reading(1, 1), reading(4998, 2))
	held := s.sim.Events("A")
	equal(t, []any{len(held), held[1].Value, held[4998].Value, s.sim.Stats().ValuesServed < 50}, []any{5000, 1.0, 2.0, true})
}

func TestAWriteKeepsUnderTheCapOnABody(t *testing.T) {
	for name, test := range map[string]struct{ cap, values int }{"the default": {4 << 20, 4500}, "a lowered one": {50_000, 200}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, siteConfig{})
			target := s.adopt(t, sim.Point{Name: "A", PointType: "String"})
			var refused atomic.Bool
			s.onWrites(func(w http.ResponseWriter, r *http.Request, body string) {
				if len(body) < test.cap {
					s.sim.ServeHTTP(w, r)
					return
				}
				refused.Store(true)
				w.WriteHeader(http.StatusRequestEntityTooLarge)
			})
			events, text := make([]series.Value, test.values), strings.Repeat("a", 900)
			for i := range events {
				events[i] = series.Value{Time: at(i), Kind: series.Text, Text: text}
			}
			s.deliverAll(t, target, events...)
			equal(t, []any{len(s.sim.Events("A")), refused.Load()}, []any{test.values, test.cap < largestBody})
		})
	}
}

func TestAPointThatFailsAWholeRequestFailsAlone(t *testing.T) {
	s := newSite(t, siteConfig{})
	var items []connector.Item
	for _, name := range []string{"A", "B", "C"} {
		items = append(items, connector.Item{Target: s.adopt(t, sim.Point{Name: name}), Events: series.ColumnOf(reading(0, 1))})
	}
	s.onWrites(func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Contains(body, pointWebID(series.TagID(items[1].Target.ID))) {
			w.WriteHeader(http.StatusForbidden)
		} else {
			s.sim.ServeHTTP(w, r)
		}
	})
	outcomes, err := s.Write(t.Context(), items)
	must(t, err)
	equal(t, []bool{outcomes[0].Err == nil, outcomes[1].Err == nil, outcomes[2].Err == nil}, []bool{true, false, true})
	s.holds(t, "A", 1.0)
	s.holds(t, "C", 1.0)
}

func TestAPointThatCompressesKeepsEveryValue(t *testing.T) {
	s := newSite(t, siteConfig{quirks: []string{"recorded-omits-snapshot"}})
	target := s.adopt(t, sim.Point{Name: "A", Compressing: true}, sim.Event{Time: second(0), Value: 1})
	// Its former writer has left a snapshot that recorded reads do not show.
	must(t, s.sim.Snapshot("A", sim.Event{Time: second(1), Value: 1}))
	s.deliverAll(t, target, reading(1, 1), reading(2, 1), reading(3, 1), reading(4, 1))
	s.holds(t, "A", 1.0, 1.0, 1.0, 1.0, 1.0)
}

func TestTheArchivesOwnEventsAreNoDifference(t *testing.T) {
	s, shutdown := newSite(t, siteConfig{}), sim.SystemState("Shutdown")
	own := []sim.Event{{Time: second(0), Value: sim.SystemState("Pt Created")}}
	for i := range 20 {
		own = append(own, sim.Event{Time: second(i + 1), Value: shutdown})
	}
	target := s.adopt(t, sim.Point{Name: "A"}, own...)
	s.deliverAll(t, target, reading(0, 1), reading(1, 2), outage(2, "Shutdown"))
	outcomes, err := s.Withdraw(t.Context(), []connector.Item{{Target: target, Events: series.ColumnOf(reading(1, 0), reading(3, 0))}})
	must(t, errors.Join(err, outcomes[0].Err))
	equal(t, len(s.sim.Events("A")), len(own)+1)
	pages, err := s.Latest(t.Context(), []connector.Target{target}, at(100), 1, new(series.Column))
	must(t, errors.Join(err, pages[0].Err))
	equal(t, pages[0].Events.Values(), []series.Value{reading(0, 1)})
}

func TestACopiedShutdownIsNotTheArchivesOwn(t *testing.T) {
	s := newSite(t, siteConfig{})
	target := s.adopt(t, sim.Point{Name: "A"}, sim.Event{Time: second(0), Value: sim.SystemState("Shutdown")})
	s.deliverAll(t, target, outage(1, "Shutdown"), outage(2, "Shutdown"), outage(3, "Pt Created"))
	s.restart(t)
	must(t, s.Connect(t.Context()))
	s.deliverAll(t, target, reading(1, 7))
	outcomes, err := s.Withdraw(t.Context(), []connector.Item{{Target: target, Events: series.ColumnOf(reading(3, 0))}})
	must(t, errors.Join(err, outcomes[0].Err))

	pages, err := s.Read(t.Context(), []connector.Query{{Target: target, Window: series.Range{From: at(0), To: at(9)}, Limit: 9}}, new(series.Column))
	must(t, errors.Join(err, pages[0].Err))
	own, copied := outage(0, "Shutdown"), outage(2, "Shutdown")
	own.Number, copied.Number, own.Quality = 254, 254, own.Quality|series.Native
	equal(t, pages[0].Events.Values(), []series.Value{own, reading(1, 7), copied})
}

func TestWhatAServerCannotHoldIsCountedAndHoldsNothingUp(t *testing.T) {
	state := func(second, code int) series.Value {
		return series.Value{Time: at(second), Kind: series.State, Number: float64(code)}
	}
	forecast := series.Value{Time: series.Now().Add(time.Hour), Number: 2}
	digital, text := sim.Point{PointType: "Digital", DigitalSetName: "Valve"}, sim.Point{PointType: "String"}
	for _, test := range []struct {
		name    string
		config  siteConfig
		point   sim.Point
		events  []series.Value
		want    []any
		reasons []string
	}{
		{name: "a future point takes a forecast", point: sim.Point{Future: true}, events: []series.Value{forecast}, want: []any{2.0}},
		{name: "another point does not", events: []series.Value{reading(0, 1), forecast}, want: []any{1.0}, reasons: []string{lostFuture}},
		{
			name: "a buffer cannot hide that", config: siteConfig{buffered: true, quirks: []string{"buffer-swallows-errors"}},
			events: []series.Value{reading(0, 1), forecast}, want: []any{1.0}, reasons: []string{lostFuture},
		},
		{name: "a code that the set lacks is dropped", point: digital, events: []series.Value{state(0, 5), state(1, 0)}, want: []any{"Open"}, reasons: []string{lostRefused}},
		{name: "an outage never becomes the point's own state", point: digital, events: []series.Value{outage(0, "Bad")}, reasons: []string{lostRefused}},
		{
			name: "it is kept where states can be sent whole", config: siteConfig{quirks: []string{"state-objects-accepted"}},
			point: digital, events: []series.Value{outage(0, "Bad")}, want: []any{sim.SystemState("Bad")},
		},
		{name: "an outage never becomes good text", point: text, events: []series.Value{outage(0, "Comm Fail")}, reasons: []string{lostSystemState}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, test.config)
			s.adopt(t, sim.Point{Name: "OTHER", PointType: "Digital", DigitalSetName: "Valve"}, sim.Event{Time: second(0), Value: "Open"}, sim.Event{Time: second(1), Value: "Bad"})
			test.point.Name = "A"
			equal(t, s.deliverAll(t, s.adopt(t, test.point), test.events...), test.reasons)
			s.holds(t, "A", test.want...)
		})
	}
}

func TestAStateThatTheServerStoresAsTextIsTakenBack(t *testing.T) {
	s := newSite(t, siteConfig{})
	target := s.adopt(t, sim.Point{Name: "A", PointType: "String"})
	s.onWrites(func(w http.ResponseWriter, r *http.Request, body string) {
		r.Body = io.NopCloser(strings.NewReader(strings.Replace(body, `{"IsSystem":true,"Value":313,"Name":"Comm Fail"}`, `"Comm Fail"`, 1)))
		s.sim.ServeHTTP(w, r)
	})
	equal(t, s.deliverAll(t, target, outage(0, "Comm Fail")), []string{lostSystemState})
	s.holds(t, "A")
}

func TestARefusalIsForGoodOnlyIfItLastsWhileOtherValuesAreTaken(t *testing.T) {
	for _, test := range []struct {
		name     string
		patience time.Duration
		status   int
		events   []series.Value
		dropped  bool
	}{
		{"a lasting refusal drops the value", 0, 409, []series.Value{reading(0, 13), reading(1, 1)}, true},
		{"a recent one does not", time.Hour, 409, []series.Value{reading(0, 13), reading(1, 1)}, false},
		{"nor one of all values", 0, 409, []series.Value{reading(0, 13)}, false},
		{"nor one for want of a permission", 0, 403, []series.Value{reading(0, 13), reading(1, 1)}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, siteConfig{})
			target := s.adopt(t, sim.Point{Name: "A"}, sim.Event{Time: second(1), Value: 1})
			s.lessons.patience = test.patience
			s.onWrites(func(w http.ResponseWriter, r *http.Request, _ string) {
				reply(207, fmt.Sprintf(`{"Items":[{"Items":[{"Substatus":%d,"Message":"no"}]}]}`, test.status))(w, r)
			})
			for range 2 {
				_, err := s.write(t, target, test.events...)
				equal(t, err != nil, true)
			}
			reasons, err := s.write(t, target, test.events...)
			equal(t, []bool{len(reasons) == 1, err == nil}, []bool{test.dropped, test.dropped})
		})
	}
}
