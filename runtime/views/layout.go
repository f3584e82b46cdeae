package views

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// Natures holds what each attribute was found to be when its column was first applied, by
// the column's folded name. Columns then change only by an apply, whatever is edited in AF.
type Natures map[string]nature

type nature struct {
	Text   bool `json:"text,omitzero"`
	Static bool `json:"static,omitzero"`
}

func columnOf(a api.ShapeAttribute) string { return api.Or(a.Column, strings.TrimSpace(a.Name)) }

// narrow reports whether a view has a row for each tag or attribute, and not a column.
func narrow(v api.View) bool { return v.Is(api.RecordedView, api.LatestView) }

// Cover reports whether the natures are all that a view's columns need.
func (n Natures) Cover(v api.View) bool {
	return narrow(v) || !slices.ContainsFunc(v.Attributes(), func(a api.ShapeAttribute) bool {
		_, known := n[series.Fold(columnOf(a))]
		return !known
	})
}

// With returns the natures, with those of the view's other attributes as the matches show them.
func (n Natures) With(v api.View, matches []tags.Match) Natures {
	all := Natures{}
	for i, a := range v.Attributes() {
		var found nature
		var fed bool
		for _, m := range matches {
			if in := inputAt(m, i); in.ID != "" {
				found.Text, found.Static, fed = found.Text || !numeric(in.Type), true, fed || in.Fed()
			}
		}
		found.Static = (found.Static && !fed) || i >= len(v.Attributes())-len(v.FrameAttributes())
		all[series.Fold(columnOf(a))] = found
	}
	if narrow(v) {
		clear(all)
	}
	maps.Copy(all, n)
	return all
}

// inputAt allows for an element, which has none of a frame's own.
func inputAt(m tags.Match, i int) tags.Input {
	if i >= len(m.Inputs) {
		return tags.Input{}
	}
	return m.Inputs[i]
}

func numeric(t series.Type) bool { return !t.Textual() && t != series.Digital && t != series.Timestamp }

// column is one that is made from one of a match's inputs.
type column struct {
	connector.Field
	input   int
	summary string
	// words leaves a number out, where another column has it.
	words bool
}

// Layout is a view's columns and filters.
type Layout struct {
	// Fields has those that describe the match, then any that describe the row, and last the columns.
	Fields     []connector.Field
	describing int
	columns    []column
	filters    []filter
}

func fields(t connector.FieldType, names ...string) (all []connector.Field) {
	for _, name := range names {
		all = append(all, connector.Field{Name: name, Type: t})
	}
	return all
}

// NewLayout returns a valid view's.
func NewLayout(v api.View, natures Natures) (*Layout, error) {
	l := &Layout{Fields: fields(connector.TextField, "name", "path", "web_id")}
	add := func(when bool, t connector.FieldType, names ...string) {
		if when {
			l.Fields = append(l.Fields, fields(t, names...)...)
		}
	}
	framed := v.Is(api.EventView)
	add(framed || (narrow(v) && v.Shape != nil), connector.TextField, "element", "element_path")
	add(framed, connector.TextField, "template")
	l.describing = len(l.Fields)
	add(framed, connector.TimeField, "start_time", "end_time")
	add(framed, connector.NumberField, "duration_seconds")
	add(v.TimeZone != nil, connector.TextField, "local_time")
	add(v.Is(api.TriggeredView), connector.TextField, "changed")
	add(narrow(v), connector.NumberField, "value")
	add(narrow(v), connector.TextField, "text", "quality")
	add(narrow(v), connector.BooleanField, "substituted")

	var p api.Problems
	if !narrow(v) {
		l.addColumns(v, natures, &p)
	}
	for i, f := range v.Filters {
		l.addFilter(f, api.Path{"filters", strconv.Itoa(i)}, &p)
	}
	return l, p.Err()
}

func (l *Layout) addColumns(v api.View, natures Natures, p *api.Problems) {
	usual := v.Summaries
	if usual == nil && v.Is(api.EventView) {
		usual = []string{api.Average}
	} else if usual == nil {
		usual = []string{api.Interpolated}
	}
	add := func(name string, c column) {
		if c.summary != api.Interpolated {
			name += "_" + c.summary
		}
		if c.summary == api.EventCount {
			c.Type = connector.IntegerField
		}
		if c.Name = connector.ColumnName(name); l.place(c.Name) >= 0 {
			p.Add(api.Path{"shape"}, "two columns would be named %q, ignoring case; set column on the attribute, and list each summary once", c.Name)
		}
		l.Fields, l.columns = append(l.Fields, c.Field), append(l.columns, c)
	}
	number, text := connector.Field{Type: connector.NumberField}, connector.Field{Type: connector.TextField}
	if v.Shape == nil {
		for _, summary := range usual {
			add("value", column{Field: number, summary: summary})
		}
		if slices.Contains(usual, api.Interpolated) {
			add("text", column{Field: text, summary: api.Interpolated, words: true})
		}
	}
	for i, a := range v.Attributes() {
		n, summaries := natures[series.Fold(columnOf(a))], a.Summaries
		if a.Type != nil {
			n.Text = *a.Type == api.TextType
		}
		if summaries == nil && (n.Text || n.Static) {
			summaries = []string{api.Interpolated}
		} else if summaries == nil {
			summaries = usual
		}
		for _, summary := range summaries {
			c := column{Field: number, input: i, summary: summary}
			if n.Text && summary == api.Interpolated {
				c.Field = text
			} else if n.Text && summary != api.EventCount {
				p.Add(api.Path{"shape"}, `the attribute %q holds states or text, which have no %s; remove that, or set type = "number" to use the states' codes`, a.Name, summary)
			}
			add(columnOf(a), c)
		}
	}
}

// place returns the index of a field, or -1.
func (l *Layout) place(name string) int {
	return slices.IndexFunc(l.Fields, func(f connector.Field) bool { return strings.EqualFold(f.Name, name) })
}

// Status returns the columns as Terraform shows them.
func (l *Layout) Status() api.ViewStatus {
	status := api.ViewStatus{Columns: map[string]string{}}
	for _, f := range l.Fields {
		status.Columns[f.Name] = string(f.Type)
	}
	return status
}

func (l *Layout) names() (names []string) {
	for _, f := range l.Fields {
		names = append(names, f.Name)
	}
	return names
}

// summarises reports whether a row needs a whole interval.
func (l *Layout) summarises() bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return c.summary != api.Interpolated })
}

// cell returns a value in a column. A bad one is null.
func (c column) cell(v series.Value) connector.Cell {
	switch {
	case v.Quality&series.Bad != 0:
	case c.Type == connector.NumberField:
		return numberOf(v)
	case v.Kind == series.Text || v.Kind == series.State:
		return connector.TextCell(v.Text)
	case !c.words && measured(v):
		return connector.TextCell(strconv.FormatFloat(v.Number, 'f', -1, 64))
	}
	return connector.Cell{}
}

func numberOf(v series.Value) connector.Cell {
	if v.Kind != series.Number && v.Kind != series.State {
		return connector.Cell{}
	}
	return connector.FitNumber(v.Number)
}

// summaryCell returns a column's summary of a range. As in PI, a total takes the value for a rate per day, and its average for the bad time too.
func (c column) summaryCell(s summary, span series.Range) connector.Cell {
	value := math.NaN()
	switch {
	case c.summary == api.EventCount:
		return connector.IntegerCell(int64(s.count))
	case c.summary == api.Minimum:
		value = s.lowest
	case c.summary == api.Maximum:
		value = s.highest
	case s.good == 0:
	case c.summary == api.Average:
		value = s.average()
	case c.summary == api.Total:
		value = s.average() * float64(span.Length()) / float64(day)
	}
	return numberOf(series.Value{Number: value})
}

// average stays within the extremes, which rounding could make a constant leave.
func (s summary) average() float64 { return min(max(s.area/float64(s.good), s.lowest), s.highest) }
