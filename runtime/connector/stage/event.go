package stage

import (
	"database/sql"
	"math"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The integers of events that are shorter than a view's.
const (
	int32Field connector.FieldType = "32-bit integer"
	int16Field connector.FieldType = "16-bit integer"
)

var eventColumns = []connector.Field{
	{Name: "tag_id", Type: connector.IntegerField}, {Name: "time_ns", Type: connector.IntegerField}, {Name: "seq", Type: int32Field},
	{Name: "kind", Type: int16Field}, {Name: "quality", Type: int16Field}, {Name: "number", Type: connector.NumberField}, {Name: "text", Type: connector.TextField},
}

// eventsPerPiece keeps the cells of a piece in the processor's cache.
const eventsPerPiece = 2048

// Grid implements connector.Sink. Times are kept as they come, so a slot is one instant.
func (*Destination) Grid() series.Grid { return series.Grid{Step: time.Nanosecond} }

func hasNumber(k series.Kind) bool { return k == series.Number || k == series.State }
func hasText(k series.Kind) bool   { return k != series.Number && k != series.Empty }

// Fit implements connector.Sink.
func (*Destination) Fit(_ connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	var v series.Value
	for i := range events.Len() {
		if events.Load(i, &v); v.Kind == series.Number && v.Text == "" && math.Abs(v.Number) > 0 {
			continue
		}
		source := v
		switch {
		// A system state's code must not pass for a measurement, and SQLite drops the sign of a zero.
		case !hasNumber(v.Kind) || v.Number == 0:
			v.Number = 0
		case math.IsNaN(v.Number):
			v.Number = math.NaN()
		}
		if !hasText(v.Kind) {
			v.Text = ""
		} else if v.Text = series.Storable(v.Text); v.Text != source.Text {
			lose(connector.Loss{Event: source, Reason: "changed: a stage holds neither NUL nor invalid UTF-8 in a text"})
		}
		events.Store(i, &v)
	}
	return events
}

// eventsOf returns the events of items as rows.
func (d *Destination) eventsOf(items []connector.Item) *rowSet {
	return &rowSet{table: d.db.sql("{{schema}}events"), fields: eventColumns, verbatim: true, pieces: func(yield func(connector.Rows) bool) {
		rows := sparePieces.Get().(*connector.Rows)
		defer sparePieces.Put(rows)
		for _, item := range items {
			for from, seq := 0, int64(0); from < item.Events.Len(); from += eventsPerPiece {
				if seq = fillPiece(rows, &item, from, seq); !yield(*rows) {
					return
				}
			}
		}
	}}
}

var sparePieces = sync.Pool{New: func() any { return &connector.Rows{Columns: make([]connector.Cells, len(eventColumns))} }}

// fillPiece replaces rows with an item's next events. It takes the seq of the event before them, and returns that of their last.
func fillPiece(rows *connector.Rows, item *connector.Item, from int, seq int64) int64 {
	columns, events := rows.Columns, &item.Events
	for c := range columns {
		columns[c] = columns[c][:0]
	}
	rows.Times, columns[0] = rows.Times[:0], append(columns[0], connector.IntegerCell(parseID(item.Target.ID)))
	var v series.Value
	var before [3]int64
	for i := range min(eventsPerPiece, events.Len()-from) {
		if events.Load(from+i, &v); from+i > 0 && v.Time == events.Time(from+i-1) {
			seq++
		} else {
			seq = 0
		}
		rows.Times, columns[1] = append(rows.Times, v.Time), append(columns[1], connector.IntegerCell(int64(v.Time)))
		if small := [...]int64{seq, int64(v.Kind), int64(v.Quality)}; i == 0 || small != before {
			for c, n := range small {
				columns[2+c] = columns[2+c].Put(i, connector.IntegerCell(n))
			}
			before = small
		}
		var number, text connector.Cell
		if hasNumber(v.Kind) {
			number = connector.NumberCell(v.Number)
		}
		if hasText(v.Kind) {
			text = connector.VerbatimCell(v.Text)
		}
		columns[5], columns[6] = columns[5].Put(i, number), columns[6].Put(i, text)
	}
	return seq
}

// eventRow is an event as it is read.
type eventRow struct {
	time, kind, quality int64
	number              sql.NullFloat64
	text                sql.NullString
}

const eventFields = `time_ns, kind, quality, number, text`

func (r *eventRow) fields() []any { return []any{&r.time, &r.kind, &r.quality, &r.number, &r.text} }

func (r *eventRow) value() series.Value {
	v := series.Value{
		Time: series.Time(r.time), Kind: series.Kind(r.kind), Quality: series.Quality(r.quality),
		Number: r.number.Float64, Text: r.text.String,
	}
	// SQLite stores NaN as NULL.
	if hasNumber(v.Kind) && !r.number.Valid {
		v.Number = math.NaN()
	}
	return v
}
