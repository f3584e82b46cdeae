package tasks

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestChannelsDeliverWithoutPolling(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{
		"", "channel-shuffled", "channel-deletes-as-values", "channel-omits-late", "channel-archived-only",
		"channel-overflows", "channel-value-field", "channel-bad-id-as-error", "heartbeat-without-items",
	} {
		t.Run(cmp.Or(quirk, "no quirk"), func(t *testing.T) {
			s := newSiteWith(t, strings.Fields(quirk), "RAW", "DOOMED")
			s.addPoint(pi.Point{Name: "SQUEEZED", Compressing: true})
			s.task.PollInterval = new("24h")
			s.fill("RAW", 3*time.Hour, 2*time.Hour, time.Hour)
			s.fill("SQUEEZED", 3*time.Hour, 2*time.Hour, time.Hour)
			s.follow()
			first := s.awaitCalm()
			plant.Equal(t, "feed", first.Feed, "channels")

			plant.Must(t, s.PI.DeletePoint("DOOMED"))
			for _, value := range []float64{10, 10, 10, 10, 90, 20} {
				s.send("SQUEEZED", value)
			}
			s.awaitEqual("SQUEEZED")
			for i := range 10 {
				s.send("RAW", float64(i))
			}
			s.awaitEqual("RAW")

			if quirk != "channel-omits-late" {
				for _, tag := range []string{"RAW", "SQUEEZED"} {
					s.insert(tag, s.ago(90*time.Minute), 7.0)
					s.insert(tag, s.ago(150*time.Minute), 8.0)
					s.replace(tag, s.ago(2*time.Hour), 9)
				}
				s.awaitEqual("RAW", "SQUEEZED")
			}
			plant.Equal(t, "last poll", s.awaitCalm().PolledAt, first.PolledAt)
		})
	}
}

func TestBlockedWebSocketsMeanPolling(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, quirk string
		liveFeed    bool
		says        string
	}{
		{"a proxy refuses the upgrade", "no-websockets", true, "noticed by polling: WebSockets are blocked"},
		{"a proxy drops the upgrade", "upgrade-stripped", true, "noticed by polling: WebSockets are blocked"},
		{"the feed is switched off", "", false, "noticed by polling."},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSiteWith(t, strings.Fields(test.quirk), "A")
			s.task.LiveFeed = &test.liveFeed
			s.follow()
			s.awaitValue("A", s.send("A", 5), 5)
			output := s.tagsync(0, "status")
			plant.Contains(t, output, test.says)
			plant.Equal(t, "two full stops", strings.Contains(output, ".."), false)
			plant.Equal(t, "open incidents", s.awaitCalm().OpenIncidents, 0)
		})
	}
}

func TestQuietChannelIsOpenedAgain(t *testing.T) {
	s := newSite(t, "A")
	s.task.PollInterval = new("24h")
	s.fill("A", 2*time.Minute, time.Minute)
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			s.PI.ServeHTTP(w, r)
			return
		}
		s.Source.Restore()
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			<-conn.CloseRead(context.Background()).Done()
		}
	})
	s.follow()
	s.send("A", 3)
	s.replace("A", s.ago(2*time.Minute), 9)
	plant.Contains(t, s.awaitRepaired(api.Reconnection, api.Failure).Note, "a channel was down", "silent")
	s.want("A", 9, 2, 3)
	s.awaitValue("A", s.send("A", 4), 4)
}

func TestPairsJoinAndLeaveARunningTask(t *testing.T) {
	s := newSite(t, "STAYS", "LEAVES")
	s.follow()
	s.addPoint(pi.Point{Name: "JOINS"})
	s.fill("JOINS", 2*day, 2*time.Hour, time.Hour)
	s.pattern.Queries, s.pattern.Tags = nil, []string{"STAYS", "JOINS"}
	s.runtime.Apply(s.pattern)
	for _, tag := range []string{"LEAVES", "STAYS", "JOINS"} {
		s.send(tag, 7)
	}
	s.awaitPoll()
	s.awaitCalm()
	s.want("JOINS", 2, 3, 7)
	s.want("STAYS", 7)
	s.want("LEAVES")

	s.pattern.Tags = append(s.pattern.Tags, "LEAVES")
	s.runtime.Apply(s.pattern)
	s.awaitEqual("LEAVES")
}

func TestMissingTagsAreSkippedAndCounted(t *testing.T) {
	s := newSite(t, "THERE", "ABSENT")
	s.CreateSeries(plant.Series{ExternalID: "pi:THERE"})
	s.pattern.CreateMissing = nil
	s.fill("THERE", time.Hour)
	s.follow()
	s.want("THERE", 1)
	s.WantKeys("pi:THERE")
	plant.Contains(t, s.tagsync(0, "status"), "Missing at the destination, and so skipped: 1 tag.")
}

func TestSnapshotMasksKeepWhatCompressionDiscards(t *testing.T) {
	s := newSite(t)
	s.task.SnapshotMasks, s.task.Deletes, s.task.PollInterval = []string{"snap*"}, new(api.MirrorExtras), new("24h")
	for _, tag := range []string{"SNAP.1", "ARCHIVE"} {
		s.addPoint(pi.Point{Name: tag, Compressing: true})
		s.insert(tag, s.ago(time.Hour), 5.0)
	}
	s.follow()
	for range 4 {
		s.send("ARCHIVE", 5)
		s.awaitValue("SNAP.1", s.send("SNAP.1", 5), 5)
	}
	s.awaitEqual("ARCHIVE")
	plant.Contains(t, s.tagsync(0, "repair", "feed"), "Wrote 0 values")
	s.tagsync(0, "verify", "feed")
	s.want("ARCHIVE", 5, 5)
	s.want("SNAP.1", 5, 5, 5, 5, 5)
}

func TestCompressingIsLearnedOnlyByTheTask(t *testing.T) {
	s := newSite(t, "A")
	var questions atomic.Int64
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); strings.Contains(strings.ToLower(r.URL.RawQuery+string(body)), "compressing") {
			questions.Add(1)
		}
		s.PI.ServeHTTP(w, r)
	})
	s.runtime.Apply(s.pattern)
	s.runtime.Plan(s.pattern)
	_, err := s.runtime.PreviewBackfill(t.Context(), api.BackfillRequest{Task: s.task})
	plant.Must(t, err)
	plant.Equal(t, "questions by plan and apply", questions.Load(), 0)
	s.runtime.PutTask(s.task)
	plant.Await(t, "the task to ask", func() bool { return questions.Load() > 0 })
}

func TestFutureDataIsCopiedAheadOfNow(t *testing.T) {
	t.Parallel()
	for name, liveFeed := range map[string]bool{"by channels": true, "by polling": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			if s.task.LiveFeed = &liveFeed; liveFeed {
				s.task.PollInterval = new("24h")
			}
			s.addPoint(pi.Point{Name: "FORECAST", Future: true})
			s.fill("FORECAST", time.Hour, -time.Hour, -30*day)
			s.start()
			s.awaitEqual("FORECAST")
			s.replace("FORECAST", s.ago(-time.Hour), 9)
			s.insert("FORECAST", s.ago(-60*day), 4.0)
			s.awaitEqual("FORECAST")
			s.send("FORECAST", 5)
			s.awaitEqual("FORECAST")
			plant.Contains(t, s.tagsync(0, "verify", "feed"), "5 values equal")
		})
	}
}
