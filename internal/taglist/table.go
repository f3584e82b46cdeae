package taglist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// marks says whether each entry of a selection column selects its row.
var marks = map[string]bool{"x": true, "yes": true, "true": true, "1": true, "": false, "no": false, "false": false, "0": false}

var pointClasses = []string{"base", "classic", "totalizer", "alarm"}

const headerAdvice = `put a header above the list, with "Name" over the tag names`

func readTable(rows []row) ([]string, error) {
	at := findHeader(rows)
	if at < 0 {
		return readHeadless(rows)
	}
	h, err := newHeader(rows[at])
	if err == nil {
		err = h.checkTitle(rows[:at])
	}
	if err != nil {
		return nil, err
	}
	return h.read(rows[at+1:])
}

func (h header) read(rows []row) ([]string, error) {
	var found names
	for i, r := range rows {
		// Exports that were joined repeat their header, of which a narrowed sheet has only the start.
		if r.filled() > 1 && len(r.cells) > h.lastColumn() && slices.EqualFunc(r.cells, h.cells[:min(len(r.cells), len(h.cells))], strings.EqualFold) {
			continue
		}
		selected, err := h.selects(r)
		switch name := r.cell(h.name); {
		case err != nil:
		case !selected:
		case name == "":
			err = r.errorf("the column %q is empty, but the row holds %.80q; enter the name, or delete the row", h.cells[h.name], r.cell(r.first()))
		case h.selection < 0 && i == len(rows)-1 && slices.Contains([]string{"total", "totals", "sum"}, keyword(strings.TrimSuffix(name, ":"))):
			err = r.errorf("%q could be a line of totals or a tag name; delete the row, or move it up if it is a tag", name)
		default:
			err = found.add(r, name)
		}
		if err != nil {
			return nil, err
		}
	}
	if found.list == nil && h.selection >= 0 && len(rows) > 0 {
		return nil, fmt.Errorf("no row is marked in the column %q; put an x beside each tag to select, or delete the column to select all", h.cells[h.selection])
	}
	return found.result()
}

// selects reports whether a row below the header is one to read.
func (h header) selects(r row) (bool, error) {
	name, mark := r.cell(h.name), r.cell(h.selection)
	if slices.Contains(nameHeadings, keyword(name)) {
		return false, r.errorf("%q could be a tag name, or a second header after that in row %d; keep one header, and name such a tag in the configuration", name, h.number)
	}
	selected, known := marks[keyword(mark)]
	switch kind := r.cell(h.objectType); {
	case mark == uncalculated:
		return false, r.errorf("%w", errUncalculated)
	case !known:
		return false, r.errorf("the column %q holds %.80q; put an x there to select the row, or nothing to leave it out", h.cells[h.selection], mark)
	case h.selection >= 0 && !selected:
		return false, nil
	case kind != "" && keyword(kind) != "pipoint":
		return false, r.errorf("%.80q has the ObjectType %.40q, so it is not a tag; unmark or delete the row", name, kind)
	}
	return true, nil
}

// readHeadless takes one column of names, or a table of definitions whose rows start with a name and a point type.
func readHeadless(rows []row) ([]string, error) {
	if len(rows) > 1 && rows[1].number > rows[0].number+1 && startsWithTitle(rows) {
		return nil, rows[0].errorf("%.80q could be a title or a tag name; delete it, or %s", rows[0].cell(rows[0].first()), headerAdvice)
	}
	definitions := slices.ContainsFunc(rows, isDefinition)
	var found names
	for _, r := range rows {
		column := rows[0].first()
		name := r.cell(column)
		switch {
		case slices.Contains(nameHeadings, keyword(name)) && !isDefinition(r):
			return nil, r.errorf("%q could be a tag name, or a header with more than %d rows above it; move the header to the top", name, mostTitleRows)
		case definitions && (!isDefinition(r) || name == ""):
			return nil, r.errorf("it does not start with a name and a point type, as other rows do; correct or delete it, or %s", headerAdvice)
		case definitions && (found.has(name) || slices.Contains(pointClasses, keyword(name))):
			return nil, r.errorf("%q is repeated or is a point class, so the first column may not hold the names; %s", name, headerAdvice)
		case !definitions && (r.filled() > 1 || name == ""):
			return nil, r.errorf("there are several columns, and none is headed Name or Tag; %s", headerAdvice)
		}
		if err := found.add(r, name); err != nil {
			return nil, err
		}
	}
	return found.result()
}

// startsWithTitle reports whether the first row alone reads as prose.
func startsWithTitle(rows []row) bool {
	prose := func(r row) bool { return isProse(r.cell(r.first())) }
	return prose(rows[0]) && !slices.ContainsFunc(rows[1:], prose)
}

func isDefinition(r row) bool { return api.IsPointType(r.cell(r.first() + 1)) }
