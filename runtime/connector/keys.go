package connector

import (
	"slices"
	"sync"
)

// Keys is room for the cells of KeyFields, which is used again for each piece of rows.
type Keys struct{ times, nanoseconds, seqs Cells }

var spareKeys = sync.Pool{New: func() any { return new(Keys) }}

// BorrowKeys returns room that earlier rows may have left.
func BorrowKeys() *Keys { return spareKeys.Get().(*Keys) }

// GiveBack ends the use of the room, and of the rows in it.
func (k *Keys) GiveBack() { spareKeys.Put(k) }

// Keyed returns a match's rows with the columns of KeyFields before their own. They last until the next call.
func (k *Keys) Keyed(match string, rows Rows) Rows {
	k.times, k.nanoseconds, k.seqs = slices.Grow(k.times[:0], rows.Len())[:rows.Len()], slices.Grow(k.nanoseconds[:0], rows.Len())[:rows.Len()], k.seqs[:0]
	seq := 0
	for i, at := range rows.Times {
		k.times[i], k.nanoseconds[i] = TimeCell(at), IntegerCell(int64(at))
		before := seq
		if seq = rows.Seq(i, seq); i == 0 || seq != before {
			k.seqs = k.seqs.Put(i, IntegerCell(int64(seq)))
		}
	}
	rows.Columns = append([]Cells{{TextCell(match)}, k.times, k.nanoseconds, k.seqs}, rows.Columns...)
	return rows
}
