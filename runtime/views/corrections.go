package views

import (
	"context"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	editsPerRead = 5000
	// Writing a table's row again is harmless, so few ranges will do. A topic should hear only of what has changed.
	tableRanges, topicRanges = 4, 512
)

func (r *run) owe(m *match, span series.Range) {
	ranges := tableRanges
	if r.Spec.Topic != nil {
		ranges = topicRanges
	}
	if m.owe(span, ranges) {
		r.dirty[m] = true
	}
}

// absorbEdits makes the published rows due that depend on the replica's edits.
func (r *run) absorbEdits(ctx context.Context) error {
	open := r.reader(ctx)
	for more := true; more; {
		edits, err := r.Store.Edits(ctx, r.ID, r.lastEdit, editsPerRead)
		if err != nil {
			return fmt.Errorf("load the view's edits: %w", err)
		}
		for _, edit := range edits {
			if in := r.inputs[edit.StreamID]; in != nil {
				if err := r.absorb(edit, &change{Range: edit.Range, input: in, open: open}); err != nil {
					return err
				}
			}
			r.lastEdit, r.unsaved = edit.ID, true
		}
		more = len(edits) == editsPerRead
	}
	return nil
}

func (r *run) absorb(edit store.Edit, c *change) error {
	c.input.newest = max(c.input.newest, edit.To-1)
	for _, m := range c.input.matches {
		m.wake = min(m.wake, edit.From)
		if !m.started() {
			continue
		}
		if edit.Held > 0 && r.Spec.Is(api.RecordedView) && m.published().Holds(edit.From) {
			m.Gone = append(m.Gone, instant{edit.From, edit.Held})
		}
		span, err := r.kind.affected(m, c)
		if err != nil {
			return err
		}
		r.owe(m, span)
	}
	return nil
}

// correctable reports whether a match has rows due, and all that they are worked out from.
func (r *run) correctable(m *match) bool {
	return len(m.Due) > 0 && (m.complete() || (r.Spec.Is(api.RecordedView) && m.Due[0].To <= m.owedFrom()))
}

// correct fills a sheet from the match's first range that is due.
func (r *run) correct(ctx context.Context, s *sheet) error {
	m, span := s.match, s.match.Due[0]
	s.correction = true
	if kept, err := r.keptRows(ctx, m); err != nil || kept.Holds(span.From) {
		m.Due = m.Due.Remove(kept)
		return err
	}
	through, err := r.kind.redo(s, span)
	if span.To = through; s.replaces.Empty() {
		s.replaces = span
	}
	m.Due, s.gone = m.Due.Remove(span), append(s.gone, m.takeGone(span)...)
	return err
}
