package views

import (
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// sheet is one match's part of a batch.
type sheet struct {
	layout *Layout
	match  *match
	rows   connector.Rows
	// replaces is the range in which the match has no other rows.
	replaces series.Range
	// correction says that the rows take the place of published ones, and gone tells of instants that have lost some.
	correction bool
	gone       []instant
	// earliest is the time of the first event of a key that was looked at.
	earliest series.Time
	// room is how many more rows to work out.
	room int
	row  []connector.Cell
	kept heirloom
	// trail, if set, is shared with the other sheets of the batch.
	trail *trail
}

// instant is a time that had so many rows.
type instant struct {
	At   series.Time `json:"at"`
	Rows int         `json:"rows"`
}

func newSheet(l *Layout, m *match, room int) *sheet {
	s := &sheet{layout: l, match: m, room: room, earliest: series.MaxTime, rows: connector.Rows{Columns: make([]connector.Cells, len(l.Fields))}}
	s.row = make([]connector.Cell, 0, len(l.Fields))
	for _, text := range []string{m.Name, m.Path, m.ID, m.Element, m.ElementPath, m.Template}[:l.describing] {
		s.row = append(s.row, connector.TextCell(text))
	}
	return s
}

func (s *sheet) full() bool { return s.room <= 0 }

// mayLose notes one more row at a time, which may have met the filters before and fail them now.
func (s *sheet) mayLose(at series.Time) {
	if n := len(s.gone); n > 0 && s.gone[n-1].At == at {
		s.gone[n-1].Rows++
	} else {
		s.gone = append(s.gone, instant{at, 1})
	}
}

// add adds a row, unless a filter holds it back. It takes the cells after those that describe the match.
func (s *sheet) add(at series.Time, cells ...connector.Cell) {
	s.room--
	if s.row = append(s.row[:s.layout.describing], cells...); s.kept.before != nil {
		if s.inherit(at); slices.ContainsFunc(s.layout.filters, func(f filter) bool { return s.untold(f.field, at) }) {
			return
		}
	}
	if s.correction && len(s.layout.filters) > 0 {
		s.mayLose(at)
	}
	for _, f := range s.layout.filters {
		if !f.passes(s.row[f.field]) {
			return
		}
	}
	n, from := s.rows.Len(), s.layout.describing
	if s.rows.Times = append(s.rows.Times, at); n == 0 {
		from = 0
	}
	// A column repeats its last cell, so most stay one cell long.
	for i := from; i < len(s.row); i++ {
		if column := s.rows.Columns[i]; n == 0 || column[len(column)-1] != s.row[i] {
			s.rows.Columns[i] = spareCells.withRoom(column, n+1, s.room).Put(n, s.row[i])
		}
	}
}

// recycle gives up the memory of the rows, which nothing may read any more.
func (s *sheet) recycle() {
	spareTimes.giveBack(s.rows.Times)
	for _, column := range s.rows.Columns {
		spareCells.giveBack(column)
	}
	s.rows = connector.Rows{}
}

// takesAll reports whether each row is added just as it is given.
func (s *sheet) takesAll() bool { return len(s.layout.filters) == 0 && s.kept.before == nil }

// addNumbers is addEvent for events that differ from the last row in nothing but their time and number, on a sheet that takes all.
func (s *sheet) addNumbers(events series.Column) {
	s.room -= events.Len()
	n := s.rows.Len()
	times, numbers := spareTimes.withRoom(s.rows.Times, n+events.Len(), s.room), spareCells.withRoom(s.rows.Columns[s.layout.describing], n+events.Len(), s.room)
	var v series.Value
	for i := range events.Len() {
		events.Load(i, &v)
		times, numbers = append(times, v.Time), numbers.Put(n+i, connector.FitNumber(v.Number))
	}
	s.rows.Times, s.rows.Columns[s.layout.describing] = times, numbers
}

var (
	good         = connector.TextCell("good")
	questionable = connector.TextCell("questionable")
	bad          = connector.TextCell("bad")
)

// addEvent adds the row of a recorded or latest view.
func (s *sheet) addEvent(v series.Value) {
	quality := good
	if v.Quality&series.Bad != 0 {
		quality = bad
	} else if v.Quality&series.Questionable != 0 {
		quality = questionable
	}
	s.add(v.Time, numberOf(v), connector.TextCell(v.Text), quality, connector.BooleanCell(v.Quality&series.Substituted != 0))
}
