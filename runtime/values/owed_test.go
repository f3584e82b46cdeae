package values

import (
	"flag"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

var plantTags = flag.Int("plant.tags", 2000, "how many tags the test of a plant's day has")

// piCapacity is what PI Web API allows by default.
var piCapacity = connector.Capacity{Points: 179, Values: 100_000, Requests: 8}

// backfill copies a world whose events are all past, and checks that each was written once.
func (w *world) backfill() {
	w.t.Helper()
	w.countOnly = true
	w.run(10 * time.Minute)
	total := 0
	for _, t := range w.tags {
		total += t.count
	}
	if w.written != total {
		w.t.Errorf("wrote %d of %d events", w.written, total)
	}
}

func (w *world) expectEconomy(mostRatio float64, mostReads int) {
	w.t.Helper()
	ratio := float64(w.eventsRead) / float64(w.written)
	w.t.Logf("%d tags, %d values: read %.4f times as many, in %d reads", len(w.tags), w.written, ratio, w.reads)
	if ratio > mostRatio || w.reads > mostReads {
		w.t.Errorf("want at most %v times as many, in at most %d reads", mostRatio, mostReads)
	}
}

func TestBackfillOfAPlantsDayReadsLittleTwiceInFewRequests(t *testing.T) {
	inWorld(t, func(w *world) {
		w.capacity = piCapacity
		for i := range *plantTags {
			step := time.Hour
			if i%100 == 0 {
				step = time.Second
			} else if i%5 == 0 {
				step = time.Minute
			}
			phase := time.Duration(w.random.Int64N(int64(step)))
			w.add(periodic(-24*time.Hour+phase, -Settling, step))
		}
		w.backfill()
		// Each tag is read at least once for its history, and once for its newest event.
		fewest := w.written/w.capacity.Values + 2*(len(w.tags)/w.capacity.Points+1)
		w.expectEconomy(1.1, 2*fewest)
	})
}

func TestDenseTagIsReadInParallelWindows(t *testing.T) {
	for _, typ := range []series.Type{series.Float64, series.String} {
		t.Run(string(typ), func(t *testing.T) {
			inWorld(t, func(w *world) {
				// The start lies long before the data, which must not spoil the estimate of its density.
				w.setHistoryStart("*-10y")
				dense := periodic(-6*time.Hour, -Settling, time.Second)
				dense.typ = typ
				w.add(dense)
				w.backfill()
				w.expectEconomy(1.1, 2*dense.count*weight(&stream{Stream: &w.saved[0]}, w.capacity)/w.capacity.Values)
				// One request is always left for live values.
				if want := w.capacity.Requests - 1; w.mostReading < want {
					t.Errorf("at most %d reads were under way, want %d", w.mostReading, want)
				}
			})
		})
	}
}

func TestShortGapDoesNotShareALongWindow(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-time.Hour, -time.Minute, time.Second), periodic(-time.Hour, -time.Minute, time.Minute))
		w.run(time.Minute)
		from := grid.Slot(epoch.Add(-time.Hour))
		w.saved[0].Owed = series.Ranges{{From: from, To: from.Add(10 * time.Second)}}
		w.saved[1].Owed = series.Ranges{{From: from, To: from.Add(50 * time.Minute)}}
		// Without a report there is no incident, whose repair would add reads.
		w.tally, w.report = tally{}, store.Report{}
		w.run(time.Minute)
		w.expectEconomy(1.1, 2)
	})
}

func TestUnwritableTagsHistoryIsNotReadOverAndOver(t *testing.T) {
	inWorld(t, func(w *world) {
		w.countOnly = true
		w.add(periodic(-24*time.Hour, 0, time.Second))
		w.tags[0].writeErr = connector.ErrGone
		w.run(5 * time.Minute)
		// Each attempt fills the route, and has one more batch waiting for a place.
		const attempts = 8
		if most := attempts * (w.capacity.Requests + cloud{}.Writers() + 1) * w.capacity.Values; w.eventsRead > most {
			t.Errorf("read %d events that could not be written, want at most %d", w.eventsRead, most)
		}
	})
}

func TestQuietTagsCostOnlyProbes(t *testing.T) {
	inWorld(t, func(w *world) {
		for range 10 {
			crowded := func() *tag {
				return listed(event(-time.Hour, 1), event(-time.Hour, 2), event(-time.Hour+time.Microsecond, 3))
			}
			w.add(listed(), listed(event(-48*time.Hour, 1)), periodic(-5*time.Hour, -time.Hour, time.Hour), crowded(), uncompressed(crowded()))
		}
		w.start()
		w.pass(75 * time.Second)
		w.tally = tally{}
		w.pass(5 * time.Minute)
		if want := (tally{polls: 10, probes: 10 * len(w.tags) / w.capacity.Points}); w.tally != want {
			t.Errorf("did %+v, want %+v", w.tally, want)
		}
	})
}

func TestFollowingReadsManyTagsInEachRequest(t *testing.T) {
	inWorld(t, func(w *world) {
		w.capacity, w.countOnly = piCapacity, true
		w.setHistoryStart("*")
		for i := range 300 {
			step := []time.Duration{time.Second, time.Minute, 5 * time.Minute}[i%3]
			w.add(periodic(time.Duration(w.random.Int64N(int64(step))), 20*time.Minute, step))
		}
		w.run(20 * time.Minute)
		// Each live read starts with the two events that the last one ended on.
		w.expectEconomy(1.2, 6*w.polls)
	})
}
