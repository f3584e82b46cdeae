package pi

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// margin widens a read, in case a server shows an instant of the archive's grid a tick away from where we do.
const margin = 2 * tick

var errCrowded = errors.New("more events share one timestamp than the server returns at once")

// A scan reads one point's window, a page at a time.
type scan struct {
	target connector.Target
	// window is what is still to be read.
	window series.Range
	limit  int
	named  bool
	// take is given all the events from the window's start up to through, which are valid
	// during the call only. It returns where to go on, which is the window's end to stop.
	take func(events series.Column, through series.Time) series.Time
	err  error
}

func (s *scan) done() bool { return s.err != nil || s.window.Empty() }

func pointOf(t connector.Target) connector.Point {
	return connector.Point{ID: series.TagID(t.ID), Type: series.Type(t.Type)}
}

// scanAll reads many points a request, although one window serves all the streams of a request.
func (d *Destination) scanAll(ctx context.Context, all []*scan) error {
	if _, err := d.connected(ctx); err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(all), (*scan).done)
	slices.SortFunc(open, byStart)
	scratch := new(series.Column)
	for group := range slices.Chunk(open, d.source.Capacity().Points) {
		if err := d.scanGroup(ctx, group, scratch); err != nil {
			return err
		}
	}
	failed := map[string]*error{}
	for _, s := range all {
		if s.err != nil {
			failed[s.target.ID] = &s.err
		}
	}
	return d.explain(ctx, failed)
}

func byStart(a, b *scan) int { return cmp.Compare(a.window.From, b.window.From) }

// scanGroup reads the span of all the windows. Where that fills most pages before their own window starts, it parts the group.
func (d *Destination) scanGroup(ctx context.Context, group []*scan, scratch *series.Column) error {
	for len(group) > 0 {
		stuck, err := d.scanPage(ctx, group, scratch)
		if err != nil {
			return err
		}
		asked := len(group)
		group = slices.DeleteFunc(slices.Clone(group), (*scan).done)
		switch {
		case 2*stuck <= asked:
		case asked > 1:
			slices.SortFunc(group, byStart)
			_, err := connector.InHalves(group, func(half []*scan) ([]struct{}, error) { return nil, d.scanGroup(ctx, half, scratch) })
			return err
		case group[0].limit >= d.source.allowance.values():
			group[0].err = errCrowded
			return nil
		default:
			group[0].limit *= 4
		}
	}
	return nil
}

// scanPage makes one read, and counts the scans that it did not move.
func (d *Destination) scanPage(ctx context.Context, group []*scan, scratch *series.Column) (stuck int, err error) {
	points, span, limit := make([]connector.Point, len(group)), group[0].window, 0
	for i, s := range group {
		points[i], limit = pointOf(s.target), max(limit, s.limit)
		span = series.Range{From: min(span.From, s.window.From), To: max(span.To, s.window.To)}
	}
	if len(group) > 1 {
		limit = min(limit, d.source.Capacity().Values/len(group))
	}
	span = series.Range{From: span.From.Add(-margin), To: span.To.Add(margin)}
	scratch.Reset()
	// The last instant of a full page is left out, hence one more.
	pages, err := d.source.Read(ctx, points, span, limit+1, scratch)
	if err != nil {
		return 0, err
	}
	for i, s := range group {
		through := s.window.To
		if pages[i].Through == span.From {
			through = s.window.From
		} else if pages[i].Through < span.To {
			through = min(through, onArchiveGrid(pages[i].Through))
		}
		switch s.err = pages[i].Err; {
		case s.err != nil:
		case through <= s.window.From:
			stuck++
		default:
			s.window.From = s.take(d.asHeld(pages[i].Events, s.target, series.Range{From: s.window.From, To: through}, s.named), through)
		}
	}
	return stuck, nil
}

// asHeld puts the events that were read in the form that Fit gives, in place, and returns those in window.
func (d *Destination) asHeld(events series.Column, target connector.Target, window series.Range, named bool) series.Column {
	facts := d.server.Load()
	for i := range events.Len() {
		read := events.At(i)
		held := facts.canonical(read, series.Type(target.Type))
		if named && read.Kind == series.State {
			held.Text = read.Text
		}
		events.Set(i, held)
	}
	return events.Within(window)
}

// explain replaces the error of each point, by id, that no longer exists. A stream's own error does not say so reliably.
func (d *Destination) explain(ctx context.Context, failed map[string]*error) error {
	tags, err := d.pointsByID(ctx, slices.Collect(maps.Keys(failed)))
	if err != nil {
		return err
	}
	for id, failure := range failed {
		if _, exists := tags[id]; !exists {
			*failure = connector.ErrGone
		}
	}
	return nil
}
