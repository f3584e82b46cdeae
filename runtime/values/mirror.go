package values

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	// absenceGap is the least time between the two reads that must both lack a value.
	absenceGap = 3 * time.Second
	// deletePeriod is how long one allowance of max_deletes lasts.
	deletePeriod = 24 * time.Hour
)

// absences is what mirroring knows of a stream.
type absences struct {
	created series.Time
	// since holds when each value was first found to be absent from the source.
	since map[series.Time]time.Time
}

// mirror condemns the extra values that pass every guard, since a partly offline
// archive or a lagging collective member answers with only some of its events.
func (r *run) mirror(ctx context.Context, room share, g *group, payments []payment) error {
	if !r.Spec.Mirrors() {
		return nil
	}
	for i, c := range g.claims {
		p := &payments[i]
		if p.err != nil {
			continue
		}
		candidates, err := r.deletable(ctx, room, c.stream, p.finding.extra)
		if err != nil {
			return err
		}
		r.condemn(c.stream, series.Range{From: c.span.From, To: p.through}, candidates, p)
	}
	return nil
}

// deletable returns the extra values that are newer than the adoption and the point, and lie between events that the source still has.
func (r *run) deletable(ctx context.Context, room share, s *stream, extra []series.Time) ([]series.Time, error) {
	r.mu.Lock()
	after, known := max(s.NoDeletesBefore, s.copiedFrom()), s.absences
	r.mu.Unlock()
	if known != nil {
		after = max(after, known.created)
	}
	if len(extra) == 0 || extra[len(extra)-1] <= after {
		return nil, nil
	}
	bounds, err := holding(ctx, room.reads, func() (series.Range, error) { return r.survivors(ctx, s, known) })
	if err != nil {
		return nil, sourceFailed(err)
	}
	return slices.DeleteFunc(slices.Clone(extra), func(t series.Time) bool { return t <= after || !bounds.Holds(t) }), nil
}

// survivors returns the range between the source's oldest and newest events, and after the point was created.
// It is empty if any of that cannot be read.
func (r *run) survivors(ctx context.Context, s *stream, known *absences) (none series.Range, err error) {
	if known == nil {
		dates, err := r.Source.Created(ctx, r.archive, []series.TagID{s.SourceID})
		created, exists := dates[s.SourceID]
		if err != nil || !exists {
			return none, err
		}
		known = &absences{created: created, since: map[series.Time]time.Time{}}
		r.mu.Lock()
		if s.absences == nil {
			s.absences = known
		}
		r.mu.Unlock()
	}
	point, buffer := []connector.Point{s.point()}, new(series.Column)
	newest, err := r.Source.Newest(ctx, point, buffer)
	if err != nil || newest[0].Events.Len() == 0 {
		return none, err
	}
	last := r.grid.Slot(newest[0].Events.Time(0))
	oldest, err := r.Source.Read(ctx, point, series.Range{From: r.grid.Slot(0), To: last}, min(smallestPage, r.Source.Capacity().Values), buffer)
	if err != nil || oldest[0].Events.Len() == 0 {
		return none, err
	}
	return series.Range{From: max(r.grid.Next(oldest[0].Events.Time(0)), known.created), To: last}, nil
}

// condemn withdraws the candidates that an earlier read lacked too, if max_deletes allows all of them, and revisits the others.
func (r *run) condemn(s *stream, read series.Range, candidates []series.Time, p *payment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.absences == nil {
		return
	}
	since := s.absences.since
	maps.DeleteFunc(since, func(t series.Time, _ time.Time) bool {
		_, stillAbsent := slices.BinarySearch(candidates, t)
		return read.Holds(t) && !stillAbsent
	})
	if len(candidates) == 0 || !r.mayDelete(len(candidates)) {
		return
	}
	for _, t := range candidates {
		if first, seen := since[t]; !seen {
			since[t] = time.Now()
		} else if time.Since(first) >= absenceGap {
			p.discard(t)
			p.deleted++
			delete(since, t)
		}
	}
	r.amend(func(state *store.TaskState) { state.Deleted += p.deleted })
	// Those that are deleted are revisited too, to prove that they are gone.
	span := r.grid.Cover(candidates[0], candidates[len(candidates)-1])
	p.revisit, p.finding.extra = p.revisit.Add(span), slices.DeleteFunc(p.finding.extra, span.Holds)
}

// mayDelete reports whether n more values fit the allowance. The caller holds r.mu.
func (r *run) mayDelete(n int) bool {
	if series.Now().Sub(r.report.State.DeletedSince) > deletePeriod {
		r.renewDeletes()
	}
	limit := r.Spec.DeleteBudget()
	if r.report.State.Deleted+n <= limit {
		return true
	}
	// So many absences look more like an offline archive than like edits, so the rest of the allowance goes too.
	r.amend(func(state *store.TaskState) { state.Deleted = max(state.Deleted, limit) })
	allowance := "max_deletes"
	if r.Lease.Shards > 1 {
		allowance = "one shard's part of max_deletes"
	}
	r.notice("deletes", fmt.Sprintf("Mirroring has stopped, as it would delete more than %s, %d values, in a day. "+
		"Check that all of the source's archives are online; then raise max_deletes or run tagsync repair.", allowance, limit))
	return false
}

// reviewDeletes withdraws the notice once its cause has passed: by a new day, other settings, or a share of another size. The caller holds r.mu.
func (r *run) reviewDeletes() {
	state := &r.report.State
	if !r.Spec.Mirrors() || state.Deleted < r.Spec.DeleteBudget() || series.Now().Sub(state.DeletedSince) > deletePeriod {
		r.notice("deletes", "")
	}
}

func (r *run) renewDeletes() {
	r.amend(func(state *store.TaskState) { state.Deleted, state.DeletedSince = 0, series.Now() })
	r.notice("deletes", "")
}
