package values

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	firstTagRetry   = 2 * time.Second
	longestTagRetry = 5 * time.Minute
)

// stream is a stored stream with what only this run knows of it.
type stream struct {
	*store.Stream
	live, history lane
	// unclaimed is the part of Owed that no read is working on.
	unclaimed series.Ranges
	// place is its index in the queue, or -1.
	place int
	// losses are those not yet saved.
	losses []store.Loss
}

// lane is what is known of one way of reading a stream: live, or its history.
type lane struct {
	// density is in events per nanosecond, and zero if unknown.
	density float64
	// stalls counts the reads in a row that were cut before they gained anything.
	stalls   int
	failures int
	retryAt  time.Time
	err      string
}

func (l *lane) waiting() bool { return time.Now().Before(l.retryAt) }

func newStream(stored *store.Stream) *stream {
	return &stream{Stream: stored, place: -1, live: lane{err: stored.Error}, history: lane{density: stored.Density}}
}

func point(s *store.Stream) connector.Point {
	return connector.Point{ID: s.SourceID, Type: s.SourceType}
}

func target(s *store.Stream) connector.Target {
	return connector.Target{ID: s.DestinationID, Type: s.DestinationType, SourceType: s.SourceType}
}

// settle records how an attempt on one of the stream's lanes went. The caller holds r.mu.
func (r *run) settle(s *stream, l *lane, err error) {
	// Reads that were under way beside a failed one neither clear its error nor lengthen its wait.
	if l.waiting() {
		return
	}
	if err == nil {
		l.failures, l.err = 0, ""
	} else {
		if l.err = err.Error(); errors.Is(err, connector.ErrGone) {
			l.err += "; apply the pattern to create or pair it again"
		}
		l.retryAt = time.Now().Add(min(firstTagRetry<<min(l.failures, 16), longestTagRetry))
		l.failures++
	}
	if text := cmp.Or(s.live.err, s.history.err); text != s.Error {
		s.Error = text
		r.touch(s)
	}
}

// join sets a stream's floor from history_start, and owes what that adds.
// newest is the source's newest event, if it has one. The caller holds r.mu.
func (r *run) join(s *stream, newest *series.Column, clock clock) error {
	// Counting from when the pair was made, not from now, keeps an outage in between from becoming a gap.
	asked := max(r.HistorySetAt, s.PairedAt).Add(clock.skew)
	start, err := series.ParseTime(r.Spec.HistoryStart, asked.Std().Local())
	if err != nil {
		return fmt.Errorf("read history_start: %w", err)
	}
	floor := r.grid.Slot(series.TimeOf(start))
	joined := floor
	if newest.Len() > 0 {
		joined = max(floor, frontier(r.grid, newest.Time(0), clock.now))
	}
	switch {
	case s.HistoryStart == "":
		s.Floor, s.Joined, s.Cursor, s.Provisional = floor, joined, store.Slot{At: joined}, store.NoSlot
		s.Owed = s.Owed.Add(series.Range{From: floor, To: joined})
	case floor < s.Floor:
		// Until an event has reached the old floor, those before it may still be on their way.
		if s.Cursor == (store.Slot{At: s.Floor}) && s.Provisional == store.NoSlot && joined < s.Floor {
			s.Floor, s.Joined, s.Cursor.At = joined, joined, joined
		}
		s.Owed = s.Owed.Add(series.Range{From: floor, To: s.Floor})
		s.Floor = floor
	default:
		// A later start gives up history that is still owed, but never a backlog since the stream joined.
		dropped := series.Range{From: s.Floor, To: min(floor, s.Joined)}
		if kept := s.Owed.Remove(dropped); kept.Length() != s.Owed.Length() {
			s.Owed, s.Floor = kept, dropped.To
		}
	}
	s.HistoryStart = r.Spec.HistoryStart
	r.requeue(s, s.Owed...)
	r.touch(s)
	return nil
}

// frontier returns the slot before which a tag's history is complete. The newest event is often
// ahead of now: it came after the clock was read, or its interface's clock is fast. A cursor
// cannot go there, and keeps a margin in case that event is a stray and others are in transit.
func frontier(grid series.Grid, newest, now series.Time) series.Time {
	if newest > now {
		newest = now.Add(-time.Minute)
	}
	return grid.Slot(newest)
}

// clock is the source's time at the start of a poll.
type clock struct {
	now series.Time
	// skew is the source's clock minus ours, at least.
	skew time.Duration
}
