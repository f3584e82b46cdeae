package views

import (
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// kind is what is particular to one kind of view.
type kind interface {
	// ready reports whether a match has new rows. It reads nothing, as it is asked all the time.
	ready(m *match, h horizon) bool
	// advance adds new rows until the sheet is full, and moves the match past them.
	advance(s *sheet, h horizon) error
	// redo adds the rows of a published range until the sheet is full, and returns how far it got.
	redo(s *sheet, span series.Range) (series.Time, error)
	// affected returns the rows that depend on a change of an input.
	affected(m *match, c *change) (series.Range, error)
}

// horizon is how far rows may be published, by the source's clock. Both times allow for delay and history_end.
type horizon struct {
	// The events before fresh have been read as they came. Of those up to settled, none is expected any more.
	fresh, settled series.Time
}

// reader opens tracks.
type reader func(tag series.TagID, span series.Range, r reach) *track

// drafting is what all kinds work from.
type drafting struct {
	*Layout
	spec api.View
	open reader
}

func newKind(spec api.View, layout *Layout, open reader) kind {
	d := drafting{layout, spec, open}
	switch spec.Form {
	case api.RecordedView:
		return recorded{d}
	case api.LatestView:
		return latest{d}
	case api.EventView:
		return framed{d}
	case api.TriggeredView:
		return triggered{d, keyNames(spec)}
	default:
		zone, _ := time.LoadLocation(api.Or(spec.TimeZone, "UTC")) // Validate has checked it
		return sampled{d, calendar{api.Span(spec.Interval, 0), zone}}
	}
}

// tracks is one for each of a match's inputs.
type tracks []*track

func (d drafting) tracks(m *match, span series.Range) tracks {
	all := make(tracks, len(m.Inputs))
	for i, in := range m.Inputs {
		all[i] = d.follow(m, in, span, withNeighbours)
	}
	return all
}

func (all tracks) err() error {
	for _, t := range all {
		if t != nil && t.err != nil {
			return t.err
		}
	}
	return nil
}

// holds reports whether an input keeps its value until the next event. A message tells what was known at its time.
func (d drafting) holds(step bool) bool {
	return step || tellsCurrent(d.spec)
}

// cells appends the columns for a range: values at its start, and summaries of all of it.
func (d drafting) cells(cells []connector.Cell, m *match, all tracks, span series.Range) []connector.Cell {
	var value series.Value
	var sum summary
	summed := false
	for i, c := range d.columns {
		t, step := all[c.input], d.holds(m.Inputs[c.input].Step)
		if i == 0 || d.columns[i-1].input != c.input {
			value, summed = t.sample(span.From, step), false
		}
		switch {
		case m.Inputs[c.input].ID == "":
			cells = append(cells, connector.Cell{})
		case c.summary == api.Interpolated:
			cells = append(cells, c.cell(value))
		default:
			if !summed {
				sum, summed = t.summarise(span, step), true
			}
			cells = append(cells, c.summaryCell(sum, span))
		}
	}
	return cells
}

// change is an edit of an input.
type change struct {
	series.Range
	input *input
	open  reader
	// around, once it is read, is from the event before the edit to the one after.
	around series.Range
}

// reach returns the times at which the input's value depends on the change.
func (c *change) reach(holds bool) (series.Range, error) {
	if c.around.Empty() {
		before := c.open(c.input.tag, series.Range{From: c.From, To: c.From + 1}, withNeighbours)
		after := c.open(c.input.tag, series.Range{From: c.To, To: c.To + 1}, withNeighbours)
		if err := (tracks{before, after}).err(); err != nil {
			return series.Range{}, err
		}
		c.around = series.Range{From: before.last.Time + 1, To: after.next.Time}
	}
	if holds {
		return series.Range{From: c.From, To: c.around.To}, nil
	}
	return c.around, nil
}
