package stage

import (
	"database/sql"
	"math"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// eventColumns are in the order of eventRows.Values.
var eventColumns = []string{"tag_id", "time_ns", "seq", "kind", "quality", "number", "text"}

// Grid implements connector.Sink. Times are kept as they come, so a slot is one instant.
func (*Destination) Grid() series.Grid { return series.Grid{Step: time.Nanosecond} }

func hasNumber(k series.Kind) bool { return k == series.Number || k == series.State }
func hasText(k series.Kind) bool   { return k != series.Number && k != series.Empty }

// Fit implements connector.Sink.
func (*Destination) Fit(_ connector.Target, events series.Column, lose func(connector.Loss)) series.Column {
	for i := range events.Len() {
		source := events.At(i)
		v := source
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
		events.Set(i, v)
	}
	return events
}

// eventRows steps through the events of items as rows. It is a pgx.CopyFromSource.
type eventRows struct {
	items []connector.Item
	// next indexes the events of the first item.
	next     int
	tag, seq int64
	value    series.Value
	row      [7]any
}

func (r *eventRows) Next() bool {
	for len(r.items) > 0 && r.next == r.items[0].Events.Len() {
		r.items, r.next = r.items[1:], 0
	}
	if len(r.items) == 0 {
		return false
	}
	previous := r.value.Time
	r.value = r.items[0].Events.At(r.next)
	switch {
	case r.next == 0:
		r.tag, r.seq = parseID(r.items[0].Target.ID), 0
	case r.value.Time == previous:
		r.seq++
	default:
		r.seq = 0
	}
	r.next++
	return true
}

func (r *eventRows) Values() ([]any, error) { return r.current(), nil }
func (*eventRows) Err() error               { return nil }

// current is valid until the next call.
func (r *eventRows) current() []any {
	v := &r.value
	r.row = [...]any{r.tag, int64(v.Time), r.seq, int64(v.Kind), int64(v.Quality), nil, nil}
	if hasNumber(v.Kind) {
		r.row[5] = v.Number
	}
	if hasText(v.Kind) {
		r.row[6] = v.Text
	}
	return r.row[:]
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
