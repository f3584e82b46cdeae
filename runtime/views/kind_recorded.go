package views

import "github.com/tagsync/terraform-provider-tagsync/runtime/series"

// recorded has a row for each event.
type recorded struct{ drafting }

// limit lets history be published while the rest of it is still being read, unless a formula needs the events on both sides.
func (recorded) limit(m *match, h horizon) series.Time {
	if m.Inputs[0].Formula != "" && !m.complete() {
		return series.MinTime
	}
	return min(h.fresh, m.whole(), m.feeds.newest()+1)
}

func (k recorded) ready(m *match, h horizon) bool {
	return m.feeds != nil && max(m.Through, m.wake) < k.limit(m, h)
}

// advance leaves Through on the last event, so that one that is merely slow to arrive is no correction.
func (k recorded) advance(s *sheet, h horizon) error {
	m := s.match
	t := k.follow(m, m.Inputs[0], series.Range{From: m.Through, To: series.MaxTime}, exactly)
	k.addEvents(s, t, k.limit(m, h))
	m.Through, m.wake = max(m.Through, t.last.Time+1), t.next.Time
	return t.err
}

func (k recorded) redo(s *sheet, span series.Range) (series.Time, error) {
	if s.match.feeds == nil {
		return span.To, nil
	}
	t := k.follow(s.match, s.match.Inputs[0], span, exactly)
	k.addEvents(s, t, span.To)
	return min(t.next.Time, span.To), t.err
}

func (recorded) addEvents(s *sheet, t *track, end series.Time) {
	for t.before(end) && (!s.full() || t.next.Time == t.last.Time) {
		s.addEvent(t.next)
		if t.pop(); s.takesAll() {
			s.addNumbers(t.passNumbers(end, s.room))
		}
	}
}

func (recorded) affected(m *match, c *change) (series.Range, error) {
	if m.Inputs[0].Formula == "" {
		return c.Range, nil
	}
	return c.reach(c.input.step)
}

// latest has one row for each tag or attribute. Through is just after the time of the newest that it has had.
type latest struct{ drafting }

func (latest) limit(m *match, h horizon) series.Time { return min(h.fresh, m.feeds.newest()+1) }

func (k latest) ready(m *match, h horizon) bool {
	if m.feeds == nil {
		return m.Through == series.MinTime && !unread(m.Inputs[0])
	}
	return m.complete() && max(m.Through, m.wake) < k.limit(m, h)
}

func (k latest) advance(s *sheet, h horizon) error {
	m := s.match
	if m.feeds == nil {
		m.Through = m.From + 1
		_, err := k.redo(s, always)
		return err
	}
	t := k.before(m, k.limit(m, h))
	if m.wake = t.next.Time; t.last.Time >= m.Through && t.last.Time != series.MinTime {
		m.Through, s.replaces = t.last.Time+1, always
		s.addEvent(t.last)
	}
	return t.err
}

func (k latest) before(m *match, end series.Time) *track {
	return k.follow(m, m.Inputs[0], series.Range{From: end, To: end + 1}, withNeighbours)
}

// redo dates a static value from when it was first seen.
func (k latest) redo(s *sheet, _ series.Range) (series.Time, error) {
	m := s.match
	if s.replaces = always; m.feeds == nil {
		v := staticValue(m.Inputs[0])
		v.Time = m.From
		s.addEvent(v)
		return series.MaxTime, nil
	}
	end := m.published().To
	t := k.before(m, end)
	if t.last.Time != series.MinTime {
		s.addEvent(t.last)
	} else {
		s.gone = append(s.gone, instant{end - 1, 1})
	}
	return series.MaxTime, t.err
}

func (latest) affected(m *match, c *change) (series.Range, error) {
	if c.From >= m.published().To {
		return series.Range{}, nil
	}
	span, err := c.reach(true)
	if span.To >= m.Through {
		return always, err
	}
	return series.Range{}, err
}
