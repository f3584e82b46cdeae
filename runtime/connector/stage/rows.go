package stage

import (
	"iter"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// rowSet is rows on their way to a table: a view's, or that of events.
type rowSet struct {
	table  string
	fields []connector.Field
	// verbatim says that the cells are not to be fitted as a view's are.
	verbatim bool
	// pieces each last until the next.
	pieces iter.Seq[connector.Rows]
}

func (s *rowSet) fit(kind connector.FieldType, cell connector.Cell) connector.Cell {
	if s.verbatim {
		return cell
	}
	return connector.FitCell(kind, cell)
}

// argument returns a cell of column c as a statement takes it.
func (s *rowSet) argument(db tableDialect, c int, cell connector.Cell) any {
	kind := s.fields[c].Type
	switch cell = s.fit(kind, cell); {
	case cell.Null():
		return nil
	case kind == connector.NumberField:
		return cell.Number()
	case kind == connector.BooleanField:
		return cell.Boolean()
	case kind == connector.TextField:
		return cell.Text()
	case kind == connector.TimeField:
		return db.timeValue(cell.Time())
	}
	return cell.Integer()
}

func (s *rowSet) names() (names []string) {
	for _, field := range s.fields {
		names = append(names, quoted(field.Name))
	}
	return names
}

// into names the table and the columns.
func (s *rowSet) into() string { return s.table + " (" + strings.Join(s.names(), ", ") + ")" }

// insertStatement adds the rows of source.
func (s *rowSet) insertStatement(source string) string {
	return "INSERT INTO " + s.into() + " " + source
}

// upsertStatement also updates the rows of a view that exist.
func (s *rowSet) upsertStatement(source string) string {
	var updates []string
	names := s.names()
	// Setting the time keeps the list from being empty.
	for _, name := range append([]string{names[1]}, names[len(connector.KeyFields):]...) {
		updates = append(updates, name+" = excluded."+name)
	}
	// Without a WHERE, SQLite takes the ON for that of a join.
	return s.insertStatement(source) + " WHERE TRUE ON CONFLICT (match_id, time_ns, seq) DO UPDATE SET " + strings.Join(updates, ", ")
}
