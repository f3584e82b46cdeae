package tasks

import (
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestEarlierStartSendsOnlyTheAddedRange(t *testing.T) {
	s := newSite(t, "A")
	s.fill("A", 9*day, 3*day, 2*day, 2*time.Hour, time.Hour)
	s.follow()
	s.want("A", 4, 5)
	s.task.HistoryStart = "*-5d"
	s.follow()
	s.want("A", 2, 3, 4, 5)
	plant.Equal(t, "values sent", s.CDF.Stats().DatapointsWritten, 4)
}

// closedHours is a span of hours that lies well away from now.
func closedHours() *string {
	from := time.Now().UTC().Add(6 * time.Hour)
	return new(from.Format("15:04") + "-" + from.Add(time.Hour).Format("15:04") + " UTC")
}

func TestHistoryWaitsForBackfillHours(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name         string
		historyFirst bool
		meanwhile    []float64
	}{
		{"current values go on meanwhile", false, []float64{3, 4}},
		{"history_first holds current values back too", true, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t, "A")
			s.task.BackfillHours, s.task.HistoryFirst = closedHours(), &test.historyFirst
			s.fill("A", 3*time.Hour, 2*time.Hour, time.Hour)
			s.start()
			s.awaitState(api.TaskBackfilling)
			if at := s.send("A", 4); !test.historyFirst {
				s.awaitValue("A", at, 4)
			}
			s.awaitPoll()
			s.want("A", test.meanwhile...)
			plant.Contains(t, s.tagsync(0, "status"), "History waits for backfill_hours, "+*s.task.BackfillHours)
			plant.Contains(t, s.tagsync(0, "tags", "feed"), "A backfilling")
			plant.Contains(t, s.tagsync(0, "verify", "feed"), "history still to copy")

			s.task.BackfillHours = new("00:00-24:00")
			s.runtime.PutTask(s.task)
			s.awaitEqual("A")
		})
	}
}

func TestHistoryEndFinishes(t *testing.T) {
	s := newSite(t, "A", "EMPTY")
	s.fill("A", 4*time.Hour, 3*time.Hour, 2*time.Hour, time.Hour)
	s.task.HistoryEnd, s.task.VerifyValuesPerSecond = new(stamp(s.ago(3*time.Hour))), nil
	s.start()
	s.awaitState(api.TaskFinished)
	s.want("A", 1, 2)
	plant.Contains(t, s.tagsync(0, "verify", "feed"), "2 values equal")

	s.tagsync(0, "pause", "feed")
	s.tagsync(0, "resume", "feed")
	plant.Equal(t, "error", s.awaitState(api.TaskFinished).Error, "")
	plant.Contains(t, s.tagsync(0, "incidents"), "No incidents")

	s.WriteValue("pi:A", s.ago(4*time.Hour).UnixMilli(), 99)
	plant.Contains(t, s.tagsync(0, "repair", "feed"), "Wrote 1 value")
	s.want("A", 1, 2)

	s.task.HistoryEnd = new(stamp(s.ago(2 * time.Hour)))
	s.runtime.PutTask(s.task)
	s.awaitState(api.TaskFinished)
	s.want("A", 1, 2, 3)
	plant.Equal(t, "values sent, with the one written by hand and its repair", s.CDF.Stats().DatapointsWritten, 5)
}

func TestHistoryEndAheadFollowsUntilThen(t *testing.T) {
	s := newSite(t, "A")
	s.task.HistoryEnd = new("*+7m")
	s.follow()
	s.awaitValue("A", s.send("A", 1), 1)
	s.insert("A", s.ago(-5*time.Minute), 2.0)
	s.insert("A", s.ago(-9*time.Minute), 3.0)
	s.PI.SetClockOffset(time.Hour)
	s.awaitState(api.TaskFinished)
	s.want("A", 1, 2)
	plant.Await(t, "the channel to close", func() bool { return s.PI.Stats().Channels == 0 })
	requests := s.PI.Stats().Requests
	s.runtime.Stop()
	s.runtime.Start()
	s.awaitState(api.TaskFinished)
	s.runtime.Stop()
	plant.Equal(t, "requests since it finished", s.PI.Stats().Requests-requests, 0)
}

func TestMaxCatchUpReportsWhatItSkips(t *testing.T) {
	s := newSite(t, "A")
	s.task.MaxCatchUp = new("1h")
	s.fill("A", time.Hour)
	s.follow()
	s.runtime.Stop()
	s.PI.SetClockOffset(5 * time.Hour)
	s.insert("A", s.ago(-2*time.Hour), 2.0)
	s.insert("A", s.ago(-270*time.Minute), 3.0)
	s.runtime.Start()
	s.awaitRepaired(api.Reconnection, api.Restart)
	s.want("A", 1, 3)

	// An operator copies the range from the table.
	row := regexp.MustCompile(`DataLoss +other +(\S+) +(\S+) .*max_catch_up`).FindStringSubmatch(s.tagsync(0, "incidents", "--open"))
	if row == nil {
		t.Fatal("no open incident tells of the skipped range")
	}
	s.tagsync(2, "verify", "feed", "--start", row[1], "--end", row[2])
	plant.Contains(t, s.tagsync(0, "repair", "feed", "--start", row[1], "--end", row[2]), "Wrote 1 value")
	s.want("A", 1, 2, 3)
	s.awaitCalm()
}

// meter counts the bytes of a reply.
type meter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (m meter) Write(b []byte) (int, error) {
	m.bytes.Add(int64(len(b)))
	return m.ResponseWriter.Write(b)
}

func TestBytesPerSecondCapsABackfill(t *testing.T) {
	const limit = 50_000
	s := newSiteWith(t, []string{"no-gzip"}, "A")
	s.Record("A", 20*time.Hour, make([]float64, 1100)...)
	source := s.SourceEndpoint()
	source.Limits, s.task.LiveFeed = &api.Limits{BytesPerSecond: new(limit)}, new(false)
	s.runtime.PutEndpoint(source)
	s.runtime.Apply(s.pattern)
	var served atomic.Int64
	s.Source.Intercept(func(w http.ResponseWriter, r *http.Request) { s.PI.ServeHTTP(meter{w, &served}, r) })
	started := time.Now()
	s.runtime.PutTask(s.task)
	s.AwaitValues(1100)
	// The cap allows a burst of up to a second's worth.
	if got, took := served.Load(), time.Since(started); got < 2*limit || float64(got) > limit*(took.Seconds()+1) {
		t.Errorf("%d bytes in %v, want at least %d, at no more than %d a second", got, took, 2*limit, limit)
	}
	s.awaitEqual("A")
}
