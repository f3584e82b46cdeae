package views

import (
	"slices"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// longColumn is the length from which a column is likely to fill its sheet.
const longColumn = 256

// stock holds the long columns of batches that are written. Collecting them would take longer than filling them.
type stock[S ~[]E, E any] struct{ pool sync.Pool }

var (
	spareTimes stock[[]series.Time, series.Time]
	spareCells stock[connector.Cells, connector.Cell]
	spareBytes stock[[]byte, byte]
)

// borrow returns an empty slice that holds at least size.
func (s *stock[S, E]) borrow(size int) S {
	if spare, has := s.pool.Get().(*S); has {
		return slices.Grow((*spare)[:0], size)
	}
	return make(S, 0, size)
}

func (s *stock[S, E]) giveBack(column S) {
	if cap(column) > longColumn {
		s.pool.Put(new(column))
	}
}

// withRoom returns a column that can hold so many rows, and some of those that may follow. Left to append, a long one would be copied a dozen times.
func (s *stock[S, E]) withRoom(column S, rows, following int) S {
	if rows <= cap(column) || rows <= longColumn {
		return column
	}
	return append(s.borrow(rows+min(max(following, 0), 7*rows)), column...)
}
