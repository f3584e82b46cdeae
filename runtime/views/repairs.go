package views

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// repair is an operator's, with the matches that it waits for.
type repair struct {
	store.Incident
	matches map[*match]bool
}

// openRepair has a range published again, now that the replica agrees with the source there.
func (r *run) openRepair(ctx context.Context, incident store.Incident) error {
	p := &repair{incident, map[*match]bool{}}
	p.Written, r.repairs = 0, append(r.repairs, p)
	span, fits := series.Range{From: series.TimeOf(p.Start), To: series.TimeOf(p.End) + 1}, api.Masks(p.Tags)
	if p.Copied {
		span.From = series.MinTime
	}
	if r.Spec.Is(api.EventView) {
		s := r.surveyFrames(ctx, r.selected(), max(span.From, r.Window.From))
		if s.err != nil {
			return fmt.Errorf("find the event frames: %w", s.err)
		}
		r.adopt(s)
		r.link()
	}
	for _, m := range r.active {
		if len(p.Tags) > 0 && !slices.ContainsFunc(m.Inputs, func(in tags.Input) bool { return readsAny(in, fits) }) {
			continue
		}
		switch p.matches[m] = true; {
		case r.Spec.Is(api.LatestView), m.Frame != nil && (span.Holds(m.Frame.To) || (p.Ahead && m.Frame.To == series.MaxTime)):
			r.admitFrame(m)
			r.owe(m, always)
		case !r.Spec.Is(api.EventView):
			r.owe(m, span)
		}
	}
	return nil
}

// admitFrame lets a repair publish a frame that is new or has been edited, if its values were read before the view came to rest.
func (r *run) admitFrame(m *match) {
	read := max(r.covered, r.Last.State.Covered).Add(-values.Settling - api.Span(r.Spec.Delay, 0))
	if r.report.Finished == r.Applied {
		read = r.Window.To
	}
	if m.Frame != nil && m.complete() && m.Frame.To <= min(read, m.whole()) {
		m.Through = series.MaxTime
	}
}

func readsAny(in tags.Input, fits func(tag string) bool) bool {
	return slices.ContainsFunc(in.Leaves(), func(leaf tags.Input) bool { return leaf.Tag != "" && fits(leaf.TagName) })
}

// takeRepaired returns the repairs that have nothing left to publish, or at the end of a shift all of them.
func (r *run) takeRepaired(all bool) (done []*repair) {
	r.repairs = slices.DeleteFunc(r.repairs, func(p *repair) bool {
		maps.DeleteFunc(p.matches, func(m *match, _ bool) bool { return len(m.Due) == 0 || m.Retired })
		if len(p.matches) > 0 && !all {
			return false
		}
		if done = append(done, p); len(p.matches) > 0 {
			p.Note += " Some rows wait for history that has yet to be read, and follow when the view goes on."
		}
		return true
	})
	return done
}

func (r *run) closeRepairs(ctx context.Context, done []*repair) error {
	for _, p := range done {
		p.RepairCompletedAt = time.Now().UTC()
		if err := r.Store.SaveIncident(ctx, r.Lease, &p.Incident); err != nil {
			return fmt.Errorf("record the repair: %w", err)
		}
	}
	return nil
}
