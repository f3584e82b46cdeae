package views

import (
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

const (
	// A sample has up to rowsPerSample rows from each of a few matches, and reads up to sampleEvents of each tag.
	sampleRows, rowsPerSample = 6, 2
	sampledMatches            = 10
	sampleEvents              = 5000
)

// Preview returns what the view would publish, and sets its Layout. It writes nothing.
func (v *View) Preview(ctx context.Context, natures Natures) (p api.ViewPreview, err error) {
	s := v.survey(ctx, nil)
	if s.err != nil {
		return p, s.err
	}
	if v.Layout, err = NewLayout(v.Spec, natures.With(v.Spec, s.found())); err != nil {
		return p, err
	}
	p = api.ViewPreview{
		ViewStatus: v.Layout.Status(), Matches: len(subjectsOf(v.Spec, s.selected)),
		Heading: append([]string{"time"}, v.Layout.names()...), Warnings: slices.Concat(s.warnings, v.Layout.clashes(s.found())),
	}
	if now := series.Now(); v.Spec.Interval != nil {
		p.Intervals = max(0, int(min(now, v.Window.To).Sub(v.Start(now))/api.Span(v.Spec.Interval, 0)))
	}
	if api.Or(v.Spec.Rolling, "") == api.DeleteRows {
		p.Warnings.Add(api.Path{"rolling"}, "Rows from before %s will be deleted from the table, also any that are published already.", *v.Spec.HistoryStart)
	}
	if err := v.compareColumns(ctx, &p); err != nil {
		return p, api.EndpointFailure(api.Path{"destination"}, v.Spec.Destination, err)
	}
	if v.Spec.Is(api.EventView) {
		s.subjects = s.subjects[p.Matches:]
		p.Frames = len(s.subjects)
	}
	if p.Sample, err = v.sample(ctx, s.subjects[:min(len(s.subjects), sampledMatches)]); err != nil {
		return p, api.EndpointFailure(api.Path{"source"}, v.Spec.Source, err)
	}
	return p, nil
}

// Discover returns the natures, with those of the view's other attributes as the source has them now.
func (v *View) Discover(ctx context.Context, natures Natures) (Natures, error) {
	s := v.survey(ctx, nil)
	return natures.With(v.Spec, s.found()), s.err
}

func (v *View) compareColumns(ctx context.Context, p *api.ViewPreview) error {
	if err := v.Outlet.Connect(ctx); err != nil {
		return err
	}
	tables, is := v.Outlet.(connector.Tables)
	if !is {
		return v.Outlet.(connector.Publisher).CheckTopic(ctx, *v.Spec.Topic)
	}
	published, err := tables.Columns(ctx, v.tableSpec())
	if err != nil || len(published) == 0 {
		return err
	}
	all, _, err := v.tableSpec().Widen(published)
	for i, f := range all {
		if i >= len(published) {
			p.Added = append(p.Added, f.Name)
		} else if v.Layout.place(f.Name) < 0 {
			p.Kept = append(p.Kept, f.Name)
		}
	}
	return err
}

// sample works out the first rows of some subjects. A view with no history shows those that it would have had lately.
func (v *View) sample(ctx context.Context, subjects []subject) (rows [][]string, err error) {
	archive, err := v.Source.Connect(ctx)
	if err != nil {
		return nil, err
	}
	end := min(archive.Now, v.Window.To)
	lately := end.Add(-max(time.Hour, (rowsPerSample+1)*api.Span(v.Spec.Interval, 0)))
	for _, subject := range subjects {
		m := v.begin(subject, lately)
		if v.Spec.Is(api.LatestView) {
			m.From = end
		} else if m.Frame == nil && m.From > end.Add(-time.Minute) {
			m.From, m.Through = lately, lately
		}
		events, err := v.readSample(ctx, &m, end)
		if err != nil {
			return nil, err
		}
		k := newKind(v.Spec, v.Layout, func(tag series.TagID, span series.Range, _ reach) *track {
			t := trackOf(events[tag])
			t.pass(span.From)
			return t
		})
		s, h := newSheet(v.Layout, &m, sampleEvents), horizon{end, end}
		if k.ready(&m, h) {
			err = k.advance(s, h)
		}
		for i := range min(s.rows.Len(), rowsPerSample, sampleRows-len(rows)) {
			row := []string{s.rows.Times[i].String()}
			for c, cell := range s.rows.Row(i, nil) {
				row = append(row, cellText(v.Layout.Fields[c].Type, cell))
			}
			rows = append(rows, row)
		}
		if err != nil || len(rows) == sampleRows {
			return rows, err
		}
	}
	return rows, nil
}

// readSample gives a match inputs, and returns their first events. One that is cut short or fails counts as stopped there.
func (v *View) readSample(ctx context.Context, m *match, end series.Time) (map[series.TagID]series.Column, error) {
	var points []connector.Point
	byTag := map[series.TagID]*input{}
	m.link(func(in tags.Input) *input {
		if byTag[in.Tag] == nil {
			points, byTag[in.Tag] = append(points, connector.Point{ID: in.Tag, Type: in.Type}), &input{tag: in.Tag, newest: series.MinTime}
		}
		return byTag[in.Tag]
	})
	before, err := v.neighbours(ctx, points, func(ctx context.Context, some []connector.Point, limit int, buffer *series.Column) ([]connector.Page, error) {
		return v.Source.Preceding(ctx, some, m.From, limit, buffer)
	})
	if err != nil {
		return nil, err
	}
	after, err := v.neighbours(ctx, points, func(ctx context.Context, some []connector.Point, _ int, buffer *series.Column) ([]connector.Page, error) {
		return v.Source.Read(ctx, some, series.Range{From: m.From, To: max(end, m.From) + 1}, sampleEvents, buffer)
	})
	all := map[series.TagID]series.Column{}
	for i, page := range after {
		in, events := byTag[points[i].ID], series.ColumnOf(append(before[i].Events.Values(), page.Events.Values()...)...)
		if in.standing = (standing{owedFrom: series.MaxTime, stoppedAt: page.Through - 1}); events.Len() > 0 {
			in.newest = events.Time(events.Len() - 1)
		}
		all[in.tag] = new(replica).Fit(connector.Target{SourceType: points[i].Type}, events, func(connector.Loss) {})
	}
	return all, err
}

// CheckTarget fails where a plan would for the view's table or topic. It writes nothing.
func (v *View) CheckTarget(ctx context.Context) error {
	return v.compareColumns(ctx, new(api.ViewPreview))
}
