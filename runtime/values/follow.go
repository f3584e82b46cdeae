package values

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// follow polls every stream at the task's interval, until the shift or loop ends. Only ctx
// cuts a poll short, so that history that keeps failing cannot starve live values.
func (r *run) follow(ctx, loop context.Context) error {
	every := r.Spec.PollEvery()
	for due := r.FirstPoll; r.sleepUntil(loop, due); {
		started := time.Now()
		due = started.Add(every)
		held, err := r.poll(ctx, r.streams, false)
		if err == nil {
			err = r.save(ctx)
		}
		if err == nil {
			err = r.Recorder.ReportPolled(ctx, r.Lease, series.TimeOf(started))
		}
		// One more look, even past the shift's end, keeps a value that was too young from waiting a whole long interval.
		if err == nil && len(held) > 0 && every > 2*settling && sleep(loop, settling) {
			_, err = r.poll(ctx, held, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lead is a stream whose source may have something new.
type lead struct {
	*stream
	newest series.Value
}

// poll brings the streams up to the source's present, and returns those whose
// newest event is held back. With settledOnly it skips those that would be again.
func (r *run) poll(ctx context.Context, streams []*stream, settledOnly bool) (held []*stream, err error) {
	archive, err := r.Source.Connect(ctx)
	if err != nil {
		return nil, sourceFailed(err)
	}
	now := clock{archive.Now, archive.Now.Sub(series.Now())}
	leads, err := r.probe(ctx, r.due(streams, archive), now)
	if settledOnly {
		leads = slices.DeleteFunc(leads, func(l lead) bool { return !settled(l.newest.Time, now.now) })
	}
	for err == nil && len(leads) > 0 {
		var unfinished []lead
		reads, readCtx := errgroup.WithContext(ctx)
		for g, members := range r.groupLeads(leads, now.now) {
			if spawn(readCtx, reads, r.Route.live, func(buffer *series.Column) error {
				steps, err := r.advance(readCtx, g, members, now.now, buffer)
				r.mu.Lock()
				defer r.mu.Unlock()
				for i, step := range steps {
					if step.again {
						unfinished = append(unfinished, members[i])
					} else if step.held {
						held = append(held, members[i].stream)
					}
				}
				return err
			}) != nil {
				break
			}
		}
		err = cmp.Or(reads.Wait(), ctx.Err())
		leads = unfinished
	}
	return held, err
}

// due leaves out the streams that are waiting after a failure, and those of another archive.
func (r *run) due(streams []*stream, archive series.Archive) []*stream {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(streams), func(s *stream) bool {
		if !s.SourceID.In(archive) {
			r.settle(s, &s.live, fmt.Errorf("it was paired on another archive than the present %s; plan the pattern again", archive.Name))
		}
		return s.live.waiting()
	})
}

// probe reads only each stream's newest event, so that quiet streams cost little.
func (r *run) probe(ctx context.Context, streams []*stream, now clock) ([]lead, error) {
	capacity := r.Source.Capacity()
	return connector.InChunks(ctx, streams, capacity.Points, capacity.Requests, func(ctx context.Context, streams []*stream) (leads []lead, err error) {
		points := make([]connector.Point, len(streams))
		for i, s := range streams {
			points[i] = point(s.Stream)
		}
		pages, err := r.Source.Newest(ctx, points, new(series.Column))
		if err != nil {
			return nil, sourceFailed(err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for i, s := range streams {
			newest := &pages[i].Events
			if pages[i].Err != nil {
				r.settle(s, &s.live, sourceFailed(pages[i].Err))
				continue
			}
			if s.HistoryStart != r.Spec.HistoryStart {
				if err := r.join(s, newest, now); err != nil {
					return nil, err
				}
			}
			digest := newest.Digest()
			if digest == 0 || newest.Time(0) < s.Cursor.At || s.Cursor.At > now.now || digest == s.Cursor.Digest || digest == s.Provisional.Digest {
				r.settle(s, &s.live, nil)
			} else {
				leads = append(leads, lead{s, newest.At(0)})
			}
		}
		return leads, nil
	})
}

// groupLeads packs leads into requests, in the order of their cursors.
func (r *run) groupLeads(leads []lead, now series.Time) map[*group][]lead {
	const openGroups = 4
	r.mu.Lock()
	defer r.mu.Unlock()
	slices.SortFunc(leads, func(a, b lead) int { return cmp.Compare(a.Cursor.At, b.Cursor.At) })
	members := map[*group][]lead{}
	var groups []*group
	for _, l := range leads {
		c := claim{l.stream, &l.live, series.Range{From: l.Cursor.At, To: r.grid.Next(now)}}
		open := groups[max(0, len(groups)-openGroups):]
		i := slices.IndexFunc(open, func(g *group) bool { return g.admit(c) })
		if i < 0 {
			g := &group{capacity: r.Source.Capacity()}
			g.admit(c)
			groups, open, i = append(groups, g), []*group{g}, 0
		}
		members[open[i]] = append(members[open[i]], l)
	}
	return members
}
