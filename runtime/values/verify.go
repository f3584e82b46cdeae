package values

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// inTransit is how long a value may be at the destination before a read of the source shows it.
const inTransit = 10 * time.Second

// catchingUp is how long after its poll a healthy task may still lack a value.
const catchingUp = 5 * time.Minute

// audit is the findings of a run that only compares.
type audit struct {
	grid series.Grid
	now  series.Time
	// lenient says that no end was asked for, so values that the task has yet to come to are not missing.
	lenient bool
	// overdue is the time before which the task should have come to every value.
	overdue series.Time
	// idle holds the streams whose new values wait on purpose: they are switched off, or history goes first.
	idle map[*stream]bool
	tags map[*stream]*api.TagComparison
	// total and done are lengths of time, summed over tags.
	total, done float64
	// pending counts the values that lenient has excused. Comparisons run side by side.
	pending atomic.Int64
}

// Verify reads both sides of a selection and compares them. It writes nothing, and tells progress the share that is done.
func (t *Task) Verify(ctx context.Context, selection api.Selection, progress func(done float64)) (api.Verification, error) {
	r, err := t.newRun(ctx, Shift{RepairOnly: true})
	if err != nil {
		return api.Verification{}, err
	}
	result, err := r.queueAudit(selection)
	if err != nil {
		return result, err
	}
	loops, loopCtx := errgroup.WithContext(ctx)
	loops.Go(func() error { return r.pay(loopCtx, r.queued, r.Route.bulk, sweepLane) })
	loops.Go(func() error {
		for idle := false; !idle && wait.Sleep(loopCtx, 10*time.Millisecond) == nil; {
			var done float64
			r.locked(func() { idle, done = r.idle(sweepLane), r.audit.done/max(r.audit.total, 1) })
			progress(done)
		}
		return cmp.Or(loopCtx.Err(), errDone)
	})
	if err := loops.Wait(); !errors.Is(err, errDone) {
		return result, err
	}
	for _, s := range r.streams {
		tag := r.audit.tags[s]
		if result.Add(tag.Comparison); !tag.Same() || tag.Error != "" {
			result.Differences = append(result.Differences, *tag)
		}
	}
	result.Pending = r.audit.pending.Load()
	slices.SortFunc(result.Differences, func(a, b api.TagComparison) int { return cmp.Compare(a.Tag, b.Tag) })
	return result, nil
}

func (r *run) queueAudit(selection api.Selection) (api.Verification, error) {
	result := api.Verification{Differences: []api.TagComparison{}}
	now, selected, off := r.clock.now(), api.Masks(selection.Tags), api.Masks(r.Spec.DisabledTags)
	span, err := Resolve(selection, r.clock.skew)
	if err != nil {
		return result, err
	}
	asked := r.grid.Cover(span.From, span.To)
	r.audit = &audit{
		grid: r.grid, now: now, lenient: selection.End == "", overdue: now.Add(-r.Spec.PollEvery() - catchingUp),
		idle: map[*stream]bool{}, tags: map[*stream]*api.TagComparison{},
	}
	for i := range r.Streams {
		s := &stream{Stream: &r.Streams[i], enlisted: true}
		if len(selection.Tags) > 0 && !selected(s.SourceName) {
			continue
		}
		r.streams, r.audit.tags[s] = append(r.streams, s), &api.TagComparison{Tag: s.SourceName}
		if off(s.SourceName) || (r.awaitsHistory(s) && s.Error == "") {
			r.audit.idle[s] = true
		}
		parts := series.Ranges{asked}
		if selection.End == "" {
			if parts[0].To = min(r.grid.Next(now), r.ceiling); s.Future {
				parts[0].To = r.forecastEnd(now)
			}
		}
		if selection.Start == "" {
			if parts = parts.Within(series.Range{From: s.copiedFrom(), To: series.MaxTime}).Without(s.Owed).Without(s.Skipped); s.HistoryStart == "" {
				parts = nil
			}
			owing := s.HistoryStart == "" || len(s.Owed) > 0
			if owing || len(s.Skipped) > 0 {
				result.Owing++
			}
			if owing && s.Error != "" && !r.audit.idle[s] {
				r.audit.fail(s, errors.New("it has stopped with history still to copy: "+s.Error))
			}
		}
		r.audit.total += float64(parts.Length())
		r.owe(s, sweepLane, parts...)
	}
	result.Tags = len(r.streams)
	return result, nil
}

// forecastReach is beyond the end of PI's time.
const forecastReach = 20 * 365 * greatestExpand

// forecastEnd is how far a future point is copied.
func (r *run) forecastEnd(now series.Time) series.Time {
	return min(r.grid.Next(now.Add(forecastReach)), r.ceiling)
}

// Resolve returns the first and last time of a selection, for a source whose clock is skew ahead of ours.
func Resolve(selection api.Selection, skew time.Duration) (series.Range, error) {
	now := time.Now().Add(skew)
	first, firstErr := series.ParseTime(cmp.Or(selection.Start, "1970-01-01T00:00:00Z"), now)
	last, lastErr := series.ParseTime(cmp.Or(selection.End, "*"), now)
	return series.Range{From: series.TimeOf(first), To: series.TimeOf(last)}, cmp.Or(firstErr, lastErr)
}

// excuseTail drops the differences that only show a running task at work: beyond
// its cursor, the values after the destination's last, and those that have only just arrived.
// A tag that has stopped or fallen far behind has no such excuse, unless it is idle.
func (a *audit) excuseTail(s *stream, f *finding, have series.Column) {
	if !a.lenient {
		return
	}
	reached := s.copiedTo(a.grid)
	f.extra = slices.DeleteFunc(f.extra, func(t series.Time) bool { return t >= reached && a.now.Sub(t) < inTransit && t <= a.now })
	if n := have.Len(); n > 0 {
		reached = max(reached, have.Time(n-1))
	}
	if !a.idle[s] {
		if s.Error != "" {
			return
		}
		reached = max(reached, a.overdue)
	}
	due, _ := slices.BinarySearch(f.missing, reached)
	a.pending.Add(int64(len(f.missing) - due))
	f.missing = f.missing[:due]
}

// add and fail are called under r.mu.
func (a *audit) add(s *stream, done series.Range, f *finding) {
	tag := a.tags[s]
	tag.Add(f.counts())
	a.done += float64(done.Length())
	for _, times := range [][]series.Time{f.missing, f.different, f.extra} {
		if len(times) == 0 {
			continue
		}
		if first := times[0].Std(); tag.First.IsZero() || first.Before(tag.First) {
			tag.First = first
		}
		if last := times[len(times)-1].Std(); last.After(tag.Last) {
			tag.Last = last
		}
	}
}

func (a *audit) fail(s *stream, err error) { a.tags[s].Error = err.Error() }
