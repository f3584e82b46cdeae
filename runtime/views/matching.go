package views

import (
	"reflect"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// selected returns the subjects of the matches, but for frames.
func (r *run) selected() (subjects []subject) {
	for _, m := range r.active {
		if m.Frame == nil {
			subjects = append(subjects, m.subject)
		}
	}
	return subjects
}

// adopt brings the matches into line with a survey. One that failed changes none.
func (r *run) adopt(s survey) {
	if r.unsaved, r.surveyErr = true, s.err; s.err != nil {
		return
	}
	found := make(map[*match]bool, len(s.subjects))
	// After an edit of the view, its former matches prove nothing.
	unsure := s.unsure && r.report.Applied == r.Applied
	for _, next := range s.subjects {
		if m := r.matches[next.ID]; !unsure || m == nil || !losesInputs(m.Inputs, next.Inputs) {
			found[r.adoptOne(next)] = true
		}
	}
	if s.selected != nil {
		for _, m := range r.matches {
			if !found[m] && !m.Retired && !unsure {
				m.Retired, r.dirty[m] = true, true
			}
		}
		r.report.Applied, r.report.MatchedAt, r.report.Warnings = r.Applied, series.Now(), nil
		for _, w := range slices.Concat(s.warnings, r.Layout.clashes(s.found())) {
			r.report.Warnings = append(r.report.Warnings, w.Message)
		}
	}
	r.listActive()
}

// losesInputs reports whether a match has come to lack an attribute that it had.
func losesInputs(before, after []tags.Input) bool {
	return len(before) == len(after) && !slices.EqualFunc(before, after, func(a, b tags.Input) bool { return a.ID == "" || b.ID != "" })
}

func (r *run) listActive() {
	r.active = r.active[:0]
	for _, m := range r.matches {
		if !m.Retired {
			r.active = append(r.active, m)
		}
	}
	slices.SortFunc(r.active, inReadingOrder)
}

// clashes tells of the numeric columns in which some match has text.
func (l *Layout) clashes(selected []tags.Match) (warnings api.Problems) {
	for _, c := range l.columns {
		i := slices.IndexFunc(selected, func(m tags.Match) bool { return inputAt(m, c.input).Type.Textual() && m.Inputs[c.input].ID != m.ID })
		if i >= 0 && c.Type == api.NumberType {
			warnings.Add(api.Path{"shape"}, `The column %q holds numbers, so it is null for %s and any other text. Add the attribute under another column, with type = "text".`,
				c.Name, selected[i].Inputs[c.input].Path)
		}
	}
	return warnings
}

// begin returns a match that has published nothing.
func (v *View) begin(s subject, now series.Time) match {
	m := match{subject: s, From: v.Start(now), wake: series.MinTime}
	if s.Frame != nil {
		m.From = s.Frame.From
	} else if v.fromNow() {
		m.From = now
	}
	if m.Through = m.From; v.Spec.Is(api.LatestView) {
		m.Through = series.MinTime
	}
	return m
}

// fromNow reports whether a match starts when it is found, and not at history_start.
func (v *View) fromNow() bool { return v.Spec.Is(api.LatestView, api.TriggeredView) }

func (r *run) adoptOne(next subject) *match {
	m, fresh := r.matches[next.ID], r.begin(next, r.now())
	fresh.Target, fresh.Layout, fresh.Window = r.target, r.layout, r.Spec.RollingStart()
	if r.takesOver {
		fresh.Inherits = r.now()
	}
	if m == nil {
		m = new(match)
		r.matches[next.ID] = m
	}
	if m.Target != r.target {
		*m, r.dirty[m] = fresh, true
		return m
	}
	next.Inputs = keepUnread(m.Inputs, next.Inputs)
	was := m.subject
	same := was.Name == next.Name && was.Path == next.Path && was.Element == next.Element && was.ElementPath == next.ElementPath && was.Template == next.Template &&
		sameInputs(was.Inputs, next.Inputs) && api.Or(was.Frame, always) == api.Or(next.Frame, always)
	rolls := fresh.Window != "" && m.Window == fresh.Window
	if same && !m.Retired && m.Layout == r.layout && m.Window == fresh.Window && (r.fromNow() || rolls || m.From == fresh.From) {
		return m
	}
	// An attribute that is gone changes no cell.
	retagged := !slices.EqualFunc(was.Inputs, next.Inputs, func(a, b tags.Input) bool { return b.ID == "" || (a.ID != "" && a.SameSource(b)) })
	m.subject, m.Window, m.wake, r.dirty[m] = next, fresh.Window, series.MinTime, true
	lost := m.noteLosses(was.Inputs)
	switch {
	case r.Spec.Is(api.LatestView) && (retagged || (!next.Inputs[0].Fed() && staticValue(was.Inputs[0]) != staticValue(next.Inputs[0]))):
		m.From, m.Through, m.Sent, m.Due = fresh.From, fresh.Through, 0, nil
	case r.Spec.Is(api.LatestView) && !same:
		r.owe(m, always)
	case r.Spec.Is(api.TriggeredView) && m.Retired:
		fresh.Revision = m.Revision
		*m = fresh
	case r.Spec.Is(api.TriggeredView):
		m.noteStatics(was.Inputs, r.now())
		m.rekey(keyNames(r.Spec), lost)
	case r.fromNow():
	case rolls && (!retagged || fresh.From <= m.From):
		// It moves with the window, unless it needs other tags, whose history may not reach back as far.
	case next.Frame != nil:
		r.reframe(m, was)
	default:
		earlier := series.Range{From: fresh.From, To: m.From}
		if m.From, m.Due = fresh.From, m.Due.Within(series.Range{From: fresh.From, To: series.MaxTime}); m.Through == earlier.To || m.Through < m.From {
			m.Through = m.From
		}
		r.owe(m, earlier)
	}
	// A table gets its new columns filled, and the edits that a retired match has missed. A topic is not sent all of its history again.
	if r.Spec.Table != nil && (retagged || m.Retired || m.Layout != r.layout) {
		r.owe(m, always)
	}
	m.Retired, m.Layout = false, r.layout
	return m
}

// sameInputs takes an empty list for none, as the store may give either.
func sameInputs(a, b []tags.Input) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// reframe has a frame's row published again if the frame itself was edited, or has ended.
func (r *run) reframe(m *match, was subject) {
	own := r.elementInputs()
	if *was.Frame == *m.Frame && was.Name == m.Name && (m.Layout != r.layout || sameInputs(was.Inputs[min(own, len(was.Inputs)):], m.Inputs[own:])) {
		return
	}
	if m.started() || m.Revision > 0 {
		if m.Revision++; m.From != m.Frame.From {
			m.Gone = append(m.Gone, instant{m.From, 1})
		}
	}
	m.From, m.Through, m.Sent, m.Due = m.Frame.From, m.Frame.From, 0, nil
}
