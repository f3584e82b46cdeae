package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	sim "github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

var quickChannels = sim.Config{ChannelInterval: 5 * time.Millisecond}

// listen calls opened, and listens until it has n events.
func listen(t *testing.T, s *Source, points []connector.Point, n int, opened func()) (map[int][]series.Value, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	got := map[int][]series.Value{}
	count := func(events int) {
		if n -= events; n <= 0 {
			cancel()
		}
	}
	err := s.Listen(ctx, points, func() { opened(); count(0) }, func(i int, events series.Column) {
		got[i] = append(got[i], events.Values()...)
		count(events.Len())
	})
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return got, err
}

func (p *plant) blocksChannels() bool { return p.has("no-websockets") || p.has("upgrade-stripped") }

func TestAFeedReportsChangesAndOutlivesDeletedPoints(t *testing.T) {
	eachServer(t, quickChannels, func(t *testing.T, p *plant) {
		points := []connector.Point{
			p.add(t, sim.Point{Name: "deleted before"}),
			p.add(t, sim.Point{Name: "flow"}, sim.Event{Time: second(0), Value: 9.0}),
			p.add(t, sim.Point{Name: "deleted while open"}),
			p.add(t, sim.Point{Name: "batch", PointType: "String"}),
			p.add(t, sim.Point{Name: "quiet"}),
		}
		must(t, p.sim.DeletePoint("deleted before"))
		got, err := listen(t, p.Source, points, 4, func() {
			must(t, p.sim.DeletePoint("deleted while open"))
			must(t, p.sim.Insert("flow", sim.Event{Time: second(1), Value: 1.5},
				sim.Event{Time: second(2), Value: 2.5, Questionable: true}, sim.Event{Time: second(3), Value: sim.SystemState("Shutdown")}))
			must(t, p.sim.Snapshot("batch", sim.Event{Time: second(1), Value: "B7"}))
		})
		if equal(t, errors.Is(err, connector.ErrNoFeed), p.blocksChannels()); p.blocksChannels() {
			return
		}
		must(t, err)
		equal(t, got, map[int][]series.Value{
			1: {
				{Time: at(1), Number: 1.5},
				{Time: at(2), Number: 2.5, Quality: series.Questionable},
				{Time: at(3), Kind: series.SystemState, Text: "Shutdown", Number: 254, Quality: series.Bad},
			},
			3: {{Time: at(1), Kind: series.Text, Text: "B7"}},
		})
	})
}

func TestAFullChannelOpens(t *testing.T) {
	p := newPlant(t, quickChannels, direct)
	points := make([]connector.Point, p.Capacity().Points)
	for i := range points {
		points[i] = p.add(t, sim.Point{Name: fmt.Sprint("tag", i)})
	}
	last := len(points) - 1
	got, err := listen(t, p.Source, points, 1, func() { must(t, p.sim.Snapshot(fmt.Sprint("tag", last), sim.Event{Time: second(1), Value: 1})) })
	must(t, err)
	equal(t, got, map[int][]series.Value{last: {{Time: at(1), Number: 1}}})
}

func TestAFeedOfOnlyDeletedPointsIsQuiet(t *testing.T) {
	p := newPlant(t, quickChannels, direct)
	gone := p.add(t, sim.Point{Name: "gone"})
	must(t, p.sim.DeletePoint("gone"))
	_, err := listen(t, p.Source, []connector.Point{gone}, 0, func() {})
	must(t, err)
}

func TestARestartEndsAFeedButDoesNotBlockIt(t *testing.T) {
	p := newPlant(t, quickChannels, direct)
	_, err := listen(t, p.Source, []connector.Point{p.add(t, sim.Point{Name: "flow"})}, 1, func() { p.sim.Restart(0) })
	if err == nil || errors.Is(err, connector.ErrNoFeed) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v, want that of a dropped connection", err)
	}
}

// onUpgrade diverts WebSocket handshakes.
func onUpgrade(divert func(w http.ResponseWriter, r *http.Request, usual http.Handler)) func(http.Handler) http.Handler {
	return func(usual http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Upgrade") == "" {
				usual.ServeHTTP(w, r)
			} else {
				divert(w, r, usual)
			}
		})
	}
}

func TestOnlyALastingRefusalMeansNoFeed(t *testing.T) {
	for status, blocked := range map[int]bool{
		200: true, 302: true, 400: true, 403: true, 404: true, 405: true, 426: true, 501: true,
		401: false, 408: false, 429: false, 500: false, 502: false, 503: false, 504: false,
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			p := newPlant(t, sim.Config{}, onUpgrade(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) }))
			points := []connector.Point{p.add(t, sim.Point{Name: "a"}), p.add(t, sim.Point{Name: "b"})}
			if _, err := listen(t, p.Source, points, 0, func() {}); err == nil || errors.Is(err, connector.ErrNoFeed) != blocked {
				t.Errorf("error %v, want ErrNoFeed: %t", err, blocked)
			}
		})
	}
	t.Run("a dropped connection", func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		defer server.Close()
		if _, err := listen(t, open(t, settingsFor(server.URL)), numberedPoints(1), 0, func() {}); err == nil || errors.Is(err, connector.ErrNoFeed) {
			t.Errorf("error %v, want an outage", err)
		}
	})
}

func TestASlowServersIntervalIsLearned(t *testing.T) {
	p := newPlant(t, sim.Config{ChannelInterval: 100 * time.Millisecond, Generate: 1, Every: 10 * time.Millisecond}, direct)
	p.patience.least = 20 * time.Millisecond
	tags, err := p.ByName(t.Context(), p.archive, []string{"SIM.0000001"})
	must(t, err)
	for silences := 0; ; silences++ {
		_, err := listen(t, p.Source, []connector.Point{{ID: tags[0].ID}}, 25, func() {})
		if _, silent := errors.AsType[*transport.StallError](err); !silent || silences == 10 {
			must(t, err)
			equal(t, silences > 0, true)
			return
		}
	}
}

func TestHeartbeatsKeepAQuietChannelOpen(t *testing.T) {
	p := newPlant(t, quickChannels, direct)
	p.patience.latest.Store(int64(mostPatience))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		// Only messages bring the patience down.
		for p.patience.initial() > leastPatience && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if err := p.Listen(ctx, []connector.Point{p.add(t, sim.Point{Name: "quiet"})}, func() {}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want to have heard heartbeats", err)
	}
}

func TestPatience(t *testing.T) {
	const s = time.Second
	for _, test := range []struct {
		name          string
		current, beat time.Duration
		gap           time.Duration
		heartbeat     bool
		want, silence time.Duration
	}{
		{"a busy channel needs the least", 12 * s, 0, s, false, 12 * s, 24 * s},
		{"a quiet one may be silent for less than a poll", 12 * s, 0, heartbeatRate * s, true, 25 * s, 50 * s},
		{"a long interval needs room for a heartbeat", 12 * s, 0, 9 * s, false, 108 * s, 216 * s},
		{"a rare value is no long interval where heartbeats show a short one", 25 * s, 10 * s, 9 * s, false, 25 * s, 50 * s},
		{"messages that arrive together lower it only a little", 100 * s, 0, 0, false, 80 * s, 160 * s},
		{"and so does a heartbeat among them", 100 * s, 40 * s, 0, true, 80 * s, 160 * s},
		{"it has a limit", mostPatience, 0, mostPatience, false, mostPatience, mostPatience},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := patience{least: leastPatience}
			p.beat.Store(int64(test.beat))
			equal(t, p.afterMessage(test.current, test.gap, test.heartbeat), test.want)
			// Channels that fall silent together double it once.
			p.afterSilence(test.want)
			p.afterSilence(test.want)
			equal(t, p.initial(), test.silence)
		})
	}
}

func TestAByteCapShrinksReads(t *testing.T) {
	for bytesPerSecond, want := range map[int]connector.Capacity{
		0:           {Points: pointsPerRead, Values: 50_000, Requests: 8},
		1000:        {Points: 100, Values: 400, Requests: 1},
		110_000:     {Points: pointsPerRead, Values: 833, Requests: 6},
		100_000_000: {Points: pointsPerRead, Values: 50_000, Requests: 8},
	} {
		s := open(t, settingsFor(""))
		s.http.Limiter().Set(api.Load{RequestsPerSecond: 200, Concurrency: 8, BytesPerSecond: bytesPerSecond})
		equal(t, s.Capacity(), want)
	}
}
