package values

import (
	"cmp"
	"errors"
	"slices"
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
	live reader
	// crowned is the digest of the source's newest event, if that shares its slot with others and all are delivered.
	crowned int64
	// enlisted says that lanes has taken over the stored ranges. It holds only those with something due.
	enlisted bool
	lanes    [laneKinds]*lane
	// busy holds the ranges that are being read or written.
	busy []series.Range
	fed  fedValues
	// losses are those not yet saved.
	losses []store.Loss
	// withdrew says that a value has been removed on purpose since a witness was last chosen.
	withdrew bool
	// onTrial keeps an adopted stream from joining until its history has been found to agree.
	onTrial bool
	// retracting holds the Abandoned slots that have a successor, so that history tells whether they were kept.
	retracting series.Ranges
	// absences is set once mirroring has looked at the stream.
	absences *absences
}

// reader is what is known of one way of reading a stream: live, or in one of its lanes.
type reader struct {
	// density is in events per nanosecond, and zero if unknown.
	density float64
	// stalls counts the reads in a row that were cut before they gained anything.
	stalls   int32
	failures int32
	retryAt  time.Time
	err      error
}

func (d *reader) waiting() bool { return d.failures > 0 && time.Now().Before(d.retryAt) }

// backOff makes the reader wait, longer each time.
func (d *reader) backOff() {
	d.retryAt = time.Now().Add(min(firstTagRetry<<min(d.failures, 16), longestTagRetry))
	d.failures++
}

func (s *stream) point() connector.Point { return connector.Point{ID: s.SourceID, Type: s.SourceType} }

func (s *stream) target() connector.Target {
	return connector.Target{ID: s.DestinationID, Type: s.DestinationType, SourceType: s.SourceType}
}

func points(streams []*stream) []connector.Point {
	all := make([]connector.Point, len(streams))
	for i, s := range streams {
		all[i] = s.point()
	}
	return all
}

// final reports whether the stream's newest event is there to stay, so that it can be written at once.
func (s *stream) final() bool { return s.Uncompressed || s.Future || s.Snapshots }

// copiedFrom is where the task's own copy begins.
func (s *stream) copiedFrom() series.Time {
	if s.Takeover != 0 {
		return max(s.Floor, s.Takeover)
	}
	return s.Floor
}

// copiedTo is the end of what has been delivered. Only a live read may go beyond it.
func (s *stream) copiedTo(grid series.Grid) series.Time {
	switch {
	case s.Provisional.Digest != 0:
		return grid.Next(s.Provisional.At)
	case s.Cursor.Digest != 0:
		return grid.Next(s.Cursor.At)
	default:
		return s.Cursor.At
	}
}

// copied returns the parts of span that the task answers for.
func (s *stream) copied(grid series.Grid, span series.Range) series.Ranges {
	if s.HistoryStart == "" {
		return nil
	}
	return series.Ranges{}.Add(span.Clip(series.Range{From: s.copiedFrom(), To: s.copiedTo(grid)})).Without(s.Skipped)
}

// abandon keeps the provisional slot, if there is one, to be looked at later.
func (s *stream) abandon(grid series.Grid) {
	if s.Provisional != store.NoSlot {
		s.Abandoned = s.Abandoned.Add(grid.Cover(s.Provisional.At, s.Provisional.At))
	}
}

// failure returns the error that has stopped the stream, if any.
func (s *stream) failure() error {
	err := s.live.err
	for _, l := range s.lanes {
		if l != nil {
			err = cmp.Or(err, l.err)
		}
	}
	return err
}

// settle records how an attempt by one of the stream's readers went. The caller holds r.mu.
func (r *run) settle(s *stream, d *reader, err error) {
	// Reads that were under way beside a failed one neither clear its error nor lengthen its wait.
	if d.waiting() || (err == nil && d.failures == 0 && d.err == nil) {
		return
	}
	if d.err = err; err == nil {
		d.failures = 0
	} else {
		d.backOff()
	}
	text := ""
	if failure := s.failure(); errors.Is(failure, connector.ErrGone) {
		text = failure.Error() + "; apply the pattern to create or pair it again"
	} else if failure != nil {
		text = failure.Error()
	}
	if text != s.Error {
		s.Error = text
		r.touch(s)
	}
}

// occupiedTo returns the end of the ranges that overlap span and may have a value on its way to the destination,
// or else span's start. Any other write there must wait for them, or the older value could land last.
func (s *stream) occupiedTo(span series.Range) series.Time {
	end := span.From
	if s.fed.underWay.Overlaps(span) {
		end = s.fed.underWay.To
	}
	for _, busy := range s.busy {
		if busy.Overlaps(span) {
			end = max(end, busy.To)
		}
	}
	return end
}

// release ends a claim on span, and offers again what waited for it. The caller holds r.mu.
func (r *run) release(s *stream, span series.Range) {
	if i := slices.Index(s.busy, span); i >= 0 {
		s.busy = slices.Delete(s.busy, i, i+1)
	}
	for _, l := range s.lanes {
		if l != nil && len(l.deferred) > 0 {
			l.unclaimed, l.deferred = l.unclaimed.Union(l.deferred), nil
			r.enqueue(l)
		}
	}
}
