package values

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

func TestNewestEventIsHeldThenWrittenThenWithdrawn(t *testing.T) {
	for name, omits := range map[string]bool{"listed in history": false, "left out of history": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.omitsSnapshot, w.spec.PollInterval = omits, new("1s")
				w.add(listed(event(-time.Hour, 1), discarded(event(0, 2)), event(time.Minute, 3)))
				w.run(Settling - time.Second)
				w.expectNumbers(1)
				w.run(3 * time.Second)
				w.expectNumbers(1, 2)
				w.run(2 * time.Minute)
				w.expectNumbers(1, 3)
				if w.written != 3 {
					t.Errorf("wrote %d values, want each of 3 once", w.written)
				}
			})
		})
	}
}

func TestYoungValueDoesNotWaitForALongInterval(t *testing.T) {
	inWorld(t, func(w *world) {
		w.spec.PollInterval = new("24h")
		w.add(listed(event(-time.Second, 1)))
		w.run(Settling + 2*time.Second)
		w.expectNumbers(1)
	})
}

func TestReplyThatLacksTheCursorsEventWithdrawsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(listed(event(time.Second, 1), event(2*time.Second, 2), event(2*time.Minute, 3)))
		w.run(time.Minute)
		w.tags[0].offline = series.Range{From: epoch, To: epoch.Add(time.Minute)}
		w.run(2 * time.Minute)
		w.expectNumbers(1, 2, 3)
	})
}

func TestReplyThatLacksTheCursorsEventIsDoubted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(uncompressed(listed(event(0, 1), event(40*time.Second, 2), event(50*time.Second, 3))))
		w.start()
		w.passUntil(45 * time.Second)
		w.tags[0].offline = series.Range{From: epoch, To: epoch.Add(45 * time.Second)}
		w.excuse(0, epoch.Add(40*time.Second))
		w.passUntil(80 * time.Second)
		w.expectNumbers(1, 3)
		w.tags[0].offline = series.Range{}
		w.pass(2 * time.Minute)
		w.expectCopied(0)
	})
}

func TestPointThatHasBegunToCompressIsNoticed(t *testing.T) {
	for name, live := range map[string]bool{"by polling": false, "with a feed": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.spec.LiveFeed = &live
				w.add(uncompressed(listed(event(-time.Hour, 1), discarded(event(20*time.Second, 2)), event(50*time.Second, 3))))
				w.start()
				w.passUntil(55 * time.Second)
				w.tags[0].uncompressed = false
				w.pass(time.Minute)
				w.expect("uncompressed", w.saved[0].Uncompressed, false)
			})
		})
	}
}

func TestUnreadableTraitsAreToldAndStopNoValue(t *testing.T) {
	inWorld(t, func(w *world) {
		w.traitsErr = errTag
		w.add(uncompressed(periodic(-time.Hour, 0, time.Minute)))
		w.start()
		w.pass(time.Minute)
		w.expectCopied(0)
		w.expect("notices", len(w.report.State.Notices), 1)
		w.traitsErr = nil
		w.pass(time.Minute)
		w.expect("notices and traits afterwards", []any{len(w.report.State.Notices), w.saved[0].Uncompressed}, []any{0, true})
	})
}

func TestEarlierStartWaitsForAnInterfaceThatIsBuffering(t *testing.T) {
	inWorld(t, func(w *world) {
		late := event(-time.Hour, 2)
		late.at = epoch.Add(time.Hour)
		w.add(listed(event(-2*time.Hour, 1), late))
		for _, start := range []string{"*", "*-1d"} {
			w.setHistoryStart(start)
			w.run(time.Minute)
		}
		w.run(time.Hour)
		w.expectNumbers(1, 2)
	})
}

func TestMovingTheStart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 0, time.Hour))
		for _, step := range []struct {
			start   string
			written int
		}{{"*-150m", 2}, {"*-330m", 5}, {"*-1h", 5}, {"*-330m", 5}, {"*-1d", 10}} {
			w.setHistoryStart(step.start)
			if w.run(time.Minute); w.written != step.written {
				t.Errorf("from %s: wrote %d values in all, want %d", step.start, w.written, step.written)
			}
		}
	})
}

func TestLaterStartGivesUpOnlyHistoryThatIsStillOwed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-10*time.Hour, 3*time.Hour, time.Hour))
		w.tags[0].writeErr = errTag
		w.run(time.Minute)
		time.Sleep(3 * time.Hour)
		w.tags[0].writeErr = nil
		w.setHistoryStart("*")
		w.run(time.Minute)
		w.expectNumbers(10, 11, 12)
	})
}

func TestRelativeStartCountsFromThePairingByTheSourcesClock(t *testing.T) {
	inWorld(t, func(w *world) {
		w.skew = -5 * time.Hour
		w.setHistoryStart("*-90m")
		w.add(periodic(-8*time.Hour, -2*time.Hour, time.Hour))
		time.Sleep(3 * time.Hour)
		w.run(time.Minute)
		w.expectNumbers(2, 3, 4, 5)
	})
}

func TestOneBadTagShowsItsReasonAndHoldsUpNoOther(t *testing.T) {
	crowd := slices.Repeat([]arrival{event(-time.Hour, 1)}, 2000)
	for _, tt := range []struct {
		name, reason string
		spoil        func(w *world)
	}{
		{"unreadable", "read the source: the tag is locked", func(w *world) { w.tags[1].readErr = errTag }},
		{"unwritable", "write to the destination: the tag is locked", func(w *world) { w.tags[1].writeErr = errTag }},
		{"deleted", "apply the pattern", func(w *world) { w.tags[1].writeErr = connector.ErrGone }},
		{"of another archive", "another archive", func(w *world) { w.saved[1].SourceID = series.NewTagID("old", 1) }},
		{"crowded history", "more events share the time", func(w *world) { w.tags[1] = listed(append(crowd, event(0, 2))...) }},
		{"crowded present", "more events share the time", func(w *world) { w.tags[1] = listed(crowd...) }},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				for range 3 {
					w.add(periodic(-2*time.Hour, 3*time.Minute, time.Minute))
				}
				tt.spoil(w)
				w.run(4 * time.Minute)
				w.expectCopied(0, 2)
				if got := w.saved[1].Error; !strings.Contains(got, tt.reason) {
					t.Errorf("error = %q, want %q in it", got, tt.reason)
				}
			})
		})
	}
}

func TestStoppedTagCatchesUpWithinTheShift(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-2*time.Hour, time.Minute, 2*time.Second))
		w.tags[0].writeErr = errTag
		time.AfterFunc(time.Minute, func() { w.locked(func() { w.tags[0].writeErr = nil }) })
		w.run(5 * time.Minute)
		w.expectCopied(0)
	})
}

func TestHistoryThatKeepsFailingDoesNotStarveLiveValues(t *testing.T) {
	inWorld(t, func(w *world) {
		w.offlineBefore = epoch.Add(-time.Hour)
		w.add(listed(event(-2*time.Hour, 1), event(-time.Minute, 2), event(time.Minute, 3), event(2*time.Minute, 4)))
		for range 4 {
			if err := w.shift(w.t.Context(), time.Minute); !errors.Is(err, errEndpoint) {
				t.Errorf("run = %v, want the source's failure", err)
			}
			time.Sleep(time.Minute)
		}
		w.expectNumbers(2, 3, 4)
	})
}

func TestPresentGoesBeforeHistory(t *testing.T) {
	for _, tt := range []struct {
		name          string
		outage, ahead time.Duration
	}{
		{name: "on joining"},
		{name: "on joining, with a fast interface clock", ahead: 2 * time.Second},
		{name: "after an outage", outage: 24 * time.Hour},
		{name: "after an outage, with a fast interface clock", outage: 24 * time.Hour, ahead: 2 * time.Second},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				punctual := periodic(-24*time.Hour, 48*time.Hour, time.Second)
				w.add(&tag{typ: series.Float64, count: punctual.count, arrival: func(i int) arrival {
					a := punctual.arrival(i)
					a.at = a.at.Add(-tt.ahead)
					return a
				}})
				if w.countOnly = true; tt.outage > 0 {
					w.setHistoryStart("*")
					w.run(time.Second)
					time.Sleep(tt.outage)
				}
				w.stall = 10 * time.Second
				w.crashAfter(40 * time.Second)
				if p := w.saved[0].Progress; w.now().Sub(p.Cursor.At) > time.Minute || p.Owed.Length() < 12*time.Hour {
					t.Errorf("cursor is %v behind with %v owed, want it current while most of the day is owed", w.now().Sub(p.Cursor.At), p.Owed.Length())
				}
			})
		})
	}
}

func TestLossesAreCountedOnceAndThenCountAsHandled(t *testing.T) {
	inWorld(t, func(w *world) {
		text := func(offset time.Duration) arrival {
			a := event(offset, 0)
			a.Kind, a.Text = series.Text, strings.Repeat("é", 200)
			return a
		}
		w.add(listed(text(-3*time.Hour), text(-2*time.Hour), event(-time.Hour, 1), event(-time.Hour, 2), event(-time.Minute, 3), text(time.Minute)))
		w.run(2 * time.Minute)
		w.run(2 * time.Minute)
		w.expectNumbers(2, 3)
		texts, twins := w.losses[0][lostText], w.losses[0][lostTwin]
		if texts.Events != 3 || len(texts.Sample) > sampleBytes || w.saved[0].Copied != 2 {
			t.Errorf("copied %d and lost %+v, want 2, and 3 with a short sample", w.saved[0].Copied, texts)
		}
		if at := epoch.Add(-time.Hour); twins != (store.Loss{Reason: lostTwin, Events: 1, First: at, Last: at, Sample: "1"}) {
			t.Errorf("lost %+v, want the first twin", twins)
		}
	})
}

func TestStopRecordsWhatWasDelivered(t *testing.T) {
	inWorld(t, func(w *world) {
		w.add(periodic(-time.Hour, -time.Minute, time.Minute))
		ctx, cancel := context.WithTimeout(w.t.Context(), saveEvery-time.Millisecond)
		defer cancel()
		w.stall = 100 * time.Millisecond
		w.tolerate(w.shift(ctx, time.Hour))
		w.expectCopied(0)
	})
}

func TestStalledDestinationBoundsTheBatchesOfAllTasksOnARoute(t *testing.T) {
	inWorld(t, func(w *world) {
		w.countOnly, w.stall = true, 24*time.Hour
		for range 300 {
			w.add(periodic(-24*time.Hour, time.Hour, time.Second))
		}
		whole := w.task()
		ctx, cancel := context.WithCancel(w.t.Context())
		for streams := range slices.Chunk(whole.Streams, 100) {
			task := *whole
			task.Streams = streams
			go func() { w.tolerate(task.Run(ctx, Shift{Ledger: ledger{w}})) }()
		}
		time.Sleep(time.Hour)
		cancel()
		synctest.Wait()
		// A batch is at most one read. Live reads of only a held event end without a write.
		batches := 2*w.capacity.Requests + whole.Sink.Writers()
		if most := batches*w.capacity.Values + len(w.tags); w.eventsRead == 0 || w.eventsRead > most {
			t.Errorf("read %d events with nothing written, want at most %d", w.eventsRead, most)
		}
	})
}
