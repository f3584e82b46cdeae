package valuefile

import (
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	// A batch is full at these sizes, and goes on to at most twice as much while its rows could share a time at the endpoint.
	batchRows  = api.MaxLoadRows / 2
	batchBytes = 4 << 20
	// coarsestGrid is wider than any endpoint's time resolution.
	coarsestGrid = int64(2 * time.Millisecond)
)

// Batch is as many rows as go in one request. Names and Lines give each tag's name and each row's place in the file.
type Batch struct {
	Tags  []api.LoadRows
	Names []string
	Lines [][]int64
	Len   int
	bytes int
}

// Fault returns the row that a note on one of the batch's tags is about.
func (b *Batch) Fault(tag int, note api.RowNote) Fault {
	rows := b.Tags[tag]
	at := time.Unix(0, rows.Times[note.Row]).UTC().Format(time.RFC3339Nano)
	return Fault{b.Lines[tag][note.Row], b.Names[tag], at, rows.Values[note.Row], note.Text}
}

func (b *Batch) endsBefore(row, previous Row) bool {
	switch full := max(b.Len/batchRows, b.bytes/batchBytes); {
	case row.Tag != previous.Tag:
		return full > 0 || len(b.Tags) == api.MaxLoadTags
	case row.Time-previous.Time >= coarsestGrid:
		return full > 0
	default:
		return full > 1
	}
}

// Batches visits the rows in batches, which are the same each time.
func (s *Sorted) Batches(visit func(*Batch) error) error {
	b, previous := new(Batch), Row{}
	err := s.each(func(row Row) error {
		if b.endsBefore(row, previous) {
			if err := visit(b); err != nil {
				return err
			}
			b = new(Batch)
		}
		if b.Len == 0 || row.Tag != previous.Tag {
			b.Tags, b.Names, b.Lines = append(b.Tags, api.LoadRows{Key: s.keys[row.Tag]}), append(b.Names, s.names[row.Tag]), append(b.Lines, nil)
		}
		last := len(b.Tags) - 1
		rows := &b.Tags[last]
		rows.Times, rows.Values, rows.Qualities = append(rows.Times, row.Time), append(rows.Values, row.Value), append(rows.Qualities, row.Quality)
		b.Lines[last], b.Len, b.bytes, previous = append(b.Lines[last], row.Line), b.Len+1, b.bytes+len(row.Value), row
		return nil
	})
	if err != nil || b.Len == 0 {
		return err
	}
	return visit(b)
}
