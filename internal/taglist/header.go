package taglist

import (
	"slices"
	"strings"

	"golang.org/x/text/width"
)

var (
	nameHeadings      = strings.Fields("name names tag tags tagname tagnames pitag pitags pitagname pipoint pipointname pointname")
	selectionHeadings = strings.Fields("selected(x) select(x) selectedx selectx selected select")
	typeHeadings      = []string{"objecttype"}
)

// mostTitleRows bounds what may stand above a header.
const mostTitleRows = 30

// keyword returns a heading or a mark without the case, spacing and width that it was typed in.
func keyword(cell string) string {
	const longest = 60
	if len(cell) > longest {
		return cell
	}
	return strings.Map(func(r rune) rune {
		if invisible(r) || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(width.Fold.String(cell)))
}

// columns returns those that hold one of the headings.
func (r row) columns(headings []string) (found []int) {
	for i, cell := range r.cells {
		if slices.Contains(headings, keyword(cell)) {
			found = append(found, i)
		}
	}
	return found
}

// findHeader returns the index of the row that names the columns, or -1. A title such as "Tags" is not that row, nor is a tag's definition.
func findHeader(rows []row) int {
	rows = rows[:min(len(rows), mostTitleRows+1)]
	hasName := func(r row) bool { return r.columns(nameHeadings) != nil && !isDefinition(r) }
	first := slices.IndexFunc(rows, hasName)
	if first >= 0 && first+1 < len(rows) && rows[first].filled() == 1 && rows[first+1].filled() > 1 && hasName(rows[first+1]) {
		return first + 1
	}
	return first
}

// header is the row that names the columns. A column that it lacks is -1.
type header struct {
	row
	name, selection, objectType int
}

func newHeader(r row) (header, error) {
	h := header{row: r}
	for _, column := range []struct {
		index    *int
		headings []string
	}{{&h.name, nameHeadings}, {&h.selection, selectionHeadings}, {&h.objectType, typeHeadings}} {
		found := append(r.columns(column.headings), -1)
		if *column.index = found[0]; len(found) > 2 {
			return h, r.errorf("the columns %q and %q could each be the one to read; rename or delete one", r.cells[found[0]], r.cells[found[1]])
		}
	}
	return h, nil
}

// lastColumn is the last of those that are read.
func (h header) lastColumn() int { return max(h.name, h.selection, h.objectType) }

// checkTitle refuses rows above the header that could as well be tags.
func (h header) checkTitle(above []row) error {
	setApart := len(above) < 2 || above[len(above)-1].number < h.number-1
	for _, r := range above {
		name, asWide := r.cell(h.name), r.filled() >= h.filled()
		suspect := (asWide && (!isProse(name) || !setApart)) || (tagLike.MatchString(name) && !strings.Contains(name, " "))
		if h.selection >= 0 {
			suspect = marks[keyword(r.cell(h.selection))]
		}
		if suspect && name != "" {
			return r.errorf("%.80q is above the header in row %d, so it could be a title or a tag name; delete it, or move it below the header", name, h.number)
		}
	}
	return nil
}
