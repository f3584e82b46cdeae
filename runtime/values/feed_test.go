package values

import (
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// listening is inWorld with a feed.
func listening(t *testing.T, test func(w *world)) {
	t.Helper()
	inWorld(t, func(w *world) {
		w.spec.LiveFeed = new(true)
		test(w)
	})
}

// slowReads delays the replies to the reads whose window holds an offset, after the source has answered them.
func (w *world) slowReads(offset, delay time.Duration) {
	w.slowRead = func(window series.Range) time.Duration {
		if window.Holds(epoch.Add(offset)) {
			return delay
		}
		return 0
	}
}

func (w *world) holds(index int, a arrival) bool { return w.held[index][a.Time] == a.Value }

func TestFeedWritesFinalValuesOnceAndMovesNoCursor(t *testing.T) {
	listening(t, func(w *world) {
		w.add(uncompressed(listed(event(-time.Hour, 1), event(10*time.Second, 2), event(12*time.Second, 3))))
		w.start()
		w.passUntil(5 * time.Second)
		cursor := w.saved[0].Cursor
		w.tally = tally{}
		w.passUntil(14 * time.Second)
		w.expectNumbers(1, 2, 3)
		w.expect("reads and cursor before the poll", []any{w.reads + w.probes, w.saved[0].Cursor}, []any{0, cursor})
		w.passUntil(time.Minute)
		w.expect("cursor after it", w.saved[0].Cursor.At, grid.Slot(epoch.Add(12*time.Second)))
		w.expect("written and copied", []int{w.written, int(w.saved[0].Copied)}, []int{2, 3})
	})
}

func TestOnlyValuesThatWillStayAreWrittenStraightFromTheFeed(t *testing.T) {
	for _, tt := range []struct {
		name    string
		prepare func(w *world)
		want    []float64
	}{
		{"a compressing tag", func(*world) {}, []float64{1}},
		{"a tag without compression", func(w *world) { w.tags[0].uncompressed = true }, []float64{1, 2}},
		{"a tag picked for snapshots", func(w *world) { w.spec.SnapshotMasks = []string{"TAG*"} }, []float64{1, 2}},
		{"a tag whose traits are unknown", func(w *world) { w.tags[0].uncompressed, w.traitsErr = true, errTag }, []float64{1}},
		{"a future point", func(w *world) { w.tags[0].uncompressed, w.tags[0].future = true, true }, []float64{1}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.add(listed(event(-time.Hour, 1), event(10*time.Second, 2)))
				tt.prepare(w)
				w.start()
				w.passUntil(5 * time.Second)
				w.tags[0].readErr = errTag
				w.passUntil(20 * time.Second)
				w.expectNumbers(tt.want...)
			})
		})
	}
}

func TestSnapshotsThatCompressionDiscardsAreKeptOnlyWhereAsked(t *testing.T) {
	// With polls between the messages, reads keep overtaking the feed.
	for _, interval := range []string{"30s", "700ms"} {
		t.Run(interval, func(t *testing.T) {
			listening(t, func(w *world) {
				w.spec.SnapshotMasks, w.spec.PollInterval = []string{"tag 0"}, &interval
				arrivals, all := []arrival{event(-time.Hour, 0)}, []float64{0}
				for i := 1; i <= 100; i++ {
					arrivals, all = append(arrivals, discarded(event(2*time.Second+time.Duration(i)*100*time.Millisecond, float64(i)))), append(all, float64(i))
				}
				w.add(listed(arrivals...), listed(arrivals...))
				w.run(time.Minute)
				w.expectNumbers(all...)
				w.expectCopied(1)
				w.expect("verify finds extras", w.verify(api.Selection{}).Extra, int64(0))
			})
		})
	}
}

func TestValuesThatAPollReadFirstAreNotTakenForLateOnes(t *testing.T) {
	listening(t, func(w *world) {
		w.spec.PollInterval = new("700ms")
		w.add(uncompressed(periodic(time.Second, 30*time.Second, 100*time.Millisecond)))
		w.run(time.Minute)
		w.expectCopied(0)
		w.expect("lateness and incidents", []any{w.saved[0].Lateness, len(w.incidents)}, []any{time.Duration(0), 0})
	})
}

func TestChangeThatTheFeedReportsIsCorrectedWithinSeconds(t *testing.T) {
	for name, change := range map[string]arrival{
		"an old value is edited":               event(-5*time.Hour, 7),
		"a value arrives hours late":           event(-270*time.Minute, 7),
		"the last confirmed value is edited":   event(-2*time.Hour, 7),
		"a value arrives just behind the last": event(-time.Hour-time.Second, 7),
		"the newest value is edited":           event(-time.Hour, 7),
	} {
		for kind, final := range map[string]bool{"compressing": false, "uncompressed": true} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				listening(t, func(w *world) {
					w.spec.PollInterval = new("1h")
					w.add(periodic(-10*time.Hour, 0, time.Hour))
					w.tags[0].uncompressed = final
					w.start()
					w.pass(time.Minute)
					w.tally = tally{}
					w.edit(0, change)
					w.pass(2 * time.Second)
					w.expect("corrected", w.holds(0, change), true)
					w.pass(time.Minute)
					w.expectCopied(0)
					if w.written > 2 {
						t.Errorf("wrote %d values for one change", w.written)
					}
				})
			})
		}
	}
}

func TestEditIsNotOverwrittenByAnOlderRead(t *testing.T) {
	for _, tt := range []struct {
		name string
		// The first read that covers the edit's time is slow, and starts at about the offset from.
		from time.Duration
		edit arrival
	}{
		{"of history", 0, event(-5*time.Hour, 7)},
		{"of new values", 29 * time.Second, event(20*time.Second, 7)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.add(uncompressed(listed(event(-5*time.Hour, 1), event(-time.Hour, 2), event(20*time.Second, 3), event(21*time.Second, 4))))
				w.slowReads(tt.edit.Time.Sub(epoch), 10*time.Second)
				w.feed.drops = 1
				w.start()
				w.passUntil(tt.from + 3*time.Second)
				w.slowReads(0, 0)
				w.feed.drops = 0
				w.edit(0, tt.edit)
				w.pass(20 * time.Second)
				w.expect("corrected", w.holds(0, tt.edit), true)
			})
		})
	}
}

func TestEditIsNotOverwrittenByASlowWrite(t *testing.T) {
	for name, drops := range map[string]float64{"from the feed": 0, "from a poll": 1} {
		t.Run(name, func(t *testing.T) {
			listening(t, func(w *world) {
				w.add(uncompressed(listed(event(-time.Hour, 1), event(28*time.Second, 2), event(28*time.Second+time.Millisecond, 3))))
				w.start()
				w.passUntil(20 * time.Second)
				w.stall, w.feed.drops = 10*time.Second, drops
				w.passUntil(29*time.Second + time.Duration(drops)*3*time.Second + 500*time.Millisecond)
				w.stall, w.feed.drops = 0, 0
				w.edit(0, event(28*time.Second, 7))
				w.pass(20 * time.Second)
				w.expectNumbers(1, 7, 3)
			})
		})
	}
}

func TestFloodOfLateValuesCostsFewReads(t *testing.T) {
	listening(t, func(w *world) {
		w.spec.PollInterval = new("1h")
		w.add(periodic(-time.Hour, 0, 5*time.Second))
		w.start()
		w.pass(time.Minute)
		w.tally = tally{}
		for i := range 500 {
			w.edit(0, event(-time.Hour+time.Duration(i)*5*time.Second, -1))
		}
		w.pass(10 * time.Second)
		if w.expectCopied(0); w.reads > 4*lateRanges {
			t.Errorf("made %d reads for 500 edits", w.reads)
		}
	})
}

func TestEditIsKeptWhileATagJoinsAgain(t *testing.T) {
	listening(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		w.run(time.Minute)
		w.setHistoryStart("*-2d")
		w.tags[0].readErr = errTag
		w.start()
		w.pass(time.Second)
		w.edit(0, event(-5*time.Hour, -1))
		w.pass(5 * time.Second)
		w.tags[0].readErr = nil
		w.pass(time.Minute)
		w.expectCopied(0)
	})
}

func TestSilentDropOpensAnOverflowIncident(t *testing.T) {
	listening(t, func(w *world) {
		w.add(uncompressed(listed(event(-2*time.Minute, 1), event(-time.Minute, 2), event(5*time.Second, 3), event(10*time.Second, 4), event(15*time.Second, 5))))
		w.start()
		w.passUntil(8 * time.Second)
		w.feed.drops = 1
		w.edit(0, event(-2*time.Minute, 7))
		w.passUntil(13 * time.Second)
		w.feed.drops = 0
		w.passUntil(45 * time.Second)
		w.expectNumbers(7, 2, 3, 4, 5)
		w.expectIncidents("DataLoss/overflow closed")
	})
}

func TestFeedSaysHowValuesAreNoticed(t *testing.T) {
	for want, prepare := range map[string]func(w *world){
		"channels":                        func(*world) {},
		"polling":                         func(w *world) { w.spec.LiveFeed = new(false) },
		"polling: WebSockets are blocked": func(w *world) { w.feed.blocked = true },
		"polling while a channel is down: the endpoint is down": func(w *world) { w.feed.broken = true },
	} {
		t.Run(want, func(t *testing.T) {
			listening(t, func(w *world) {
				w.add(periodic(-time.Minute, time.Minute, 10*time.Second))
				prepare(w)
				w.run(2 * time.Minute)
				w.expectCopied(0)
				w.expect("feed", w.report.State.Feed, want)
				w.expect("has an incident", len(w.incidents) > 0, strings.Contains(want, "down"))
			})
		})
	}
}

func TestTagsBeyondTheChannelLimitArePolledUntilThereIsRoom(t *testing.T) {
	listening(t, func(w *world) {
		w.capacity.Points, w.spec.SnapshotMasks, w.spec.PollInterval = 1, []string{"tag 1"}, new("1m")
		w.feed.limited, w.feed.room = true, 1
		early, late := event(10*time.Second, 2), event(100*time.Second, 3)
		for range 2 {
			w.add(uncompressed(listed(event(-time.Hour, 1), early, late)))
		}
		stop := w.start()
		w.passUntil(15 * time.Second)
		w.expect("written before the poll", []bool{w.holds(0, early), w.holds(1, early)}, []bool{false, true})
		w.expect("feed", w.report.State.Feed, "polling for 1 of 2 channels: the source's limits.channels leaves no room")
		w.passUntil(70 * time.Second)
		w.expect("written by the poll", w.holds(0, early), true)
		w.locked(func() { w.feed.room++ })
		w.passUntil(105 * time.Second)
		w.expect("written and feed, with room", []any{w.holds(0, late), w.report.State.Feed}, []any{true, ByChannels})
		stop()
		w.expect("free places and incidents", []int{w.feed.room, len(w.incidents)}, []int{2, 0})
	})
}

func TestTheFirstPollWaitsWhileChannelsKeepOpening(t *testing.T) {
	for queue, incident := range map[time.Duration]bool{openingWait / 2: false, 2 * openingWait: true} {
		listening(t, func(w *world) {
			w.capacity.Points, w.feed.queue = 1, queue
			for range 6 {
				w.add(listed(event(-time.Hour, 1)))
			}
			w.start()
			w.pass(4 * openingWait)
			w.expect("copied, and an incident", []bool{w.holds(5, event(-time.Hour, 1)), len(w.incidents) > 0}, []bool{true, incident})
		})
	}
}

func TestStalledDestinationBoundsWhatTheFeedHolds(t *testing.T) {
	listening(t, func(w *world) {
		const tags, perTag = 40, 3 * outboxLimit / 40
		w.countOnly, w.capacity = true, piCapacity
		for range tags {
			w.add(uncompressed(periodic(5*time.Second, 5*time.Second+perTag*time.Millisecond, time.Millisecond)))
		}
		w.spec.PollInterval = new("1h")
		r, err := w.task().newRun(w.t.Context(), Shift{})
		if err != nil {
			t.Fatal(err)
		}
		w.run(time.Second)
		r.Streams = w.task().Streams
		r.admitStreams()
		// Nothing empties the outbox, as while a write does not return.
		marks := 0
		w.passUntil(time.Minute)
		for i, s := range r.streams {
			r.hear(s, plant{w}.news(w.tags[i], &subscription{}))
			if marks += len(s.fed.values); len(s.fed.values) > 2*unconfirmedLimit {
				t.Errorf("a stream has %d values to confirm", len(s.fed.values))
			}
		}
		w.expect("outbox, marks, incidents and streams to read", []int{len(r.feed.outbox), marks, len(r.docket), len(r.looks)}, []int{outboxLimit, outboxLimit, 1, tags})
	})
}

func TestFuturePointIsCopiedAheadOfNow(t *testing.T) {
	for name, live := range map[string]bool{"by polling": false, "with a feed": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.LiveFeed = &live
				text := arriving(0, event(150*time.Minute, 0))
				text.Kind, text.Text = series.Text, "none"
				forecast := func() *tag {
					return listed(event(-time.Hour, 1), arriving(0, event(time.Hour, 2)), text, arriving(0, event(3*time.Hour, 3)))
				}
				w.add(forecast(), forecast())
				w.tags[0].future = true
				w.start()
				w.pass(time.Minute)
				w.expectNumbers(1, 2, 3)
				w.expect("values of an ordinary point", len(w.held[1]), 1)
				w.edit(0, event(time.Hour, 7))
				w.pass(time.Minute)
				w.expectNumbers(1, 7, 3)
				w.passUntil(4 * time.Hour)
				w.expectCopied(0, 1)
				w.expect("losses", w.losses[0][lostText].Events, int64(1))
			})
		})
	}
}

func TestPollsNoticeThatAForecastHasLostItsEnd(t *testing.T) {
	for name, deleted := range map[string][]time.Duration{
		"its last value":    {3 * time.Hour},
		"all that is ahead": {time.Hour, 3 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.add(listed(event(-time.Hour, 1), arriving(0, event(time.Hour, 2)), arriving(0, event(3*time.Hour, 3))))
				w.tags[0].future = true
				w.run(time.Minute)
				w.remove(deleted...)
				w.run(time.Minute)
				w.expect("forecasts reported as extra", w.extras(), int64(len(deleted)))
				w.expectNumbers(1, 2, 3)
			})
		})
	}
}
