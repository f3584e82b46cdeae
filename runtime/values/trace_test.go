package values

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// exactSink holds every value as it is.
type exactSink struct{ connector.Sink }

func (exactSink) Grid() series.Grid { return series.Grid{Step: time.Millisecond} }

func (exactSink) Fit(_ connector.Target, events series.Column, _ func(connector.Loss)) series.Column {
	return events
}

const traceSecond = series.Time(time.Second)

// pagesOf reads events in pages of at most size.
func pagesOf(events series.Column, size int) func(context.Context, series.Range, int, *series.Column) (connector.Page, error) {
	return func(_ context.Context, window series.Range, _ int, buffer *series.Column) (connector.Page, error) {
		within, through := events.Within(window), window.To
		if within.Len() > size {
			within, through = within.Slice(0, size), within.Time(size)
		}
		for _, v := range within.Values() {
			buffer.Append(v)
		}
		return connector.Page{Events: *buffer, Through: through}, nil
	}
}

func summed(side api.TraceSide) (all api.TraceColumn) {
	for _, c := range side.Columns {
		all.Merge(c)
	}
	return all
}

func TestTraceIsTheSameAtAnyPageSize(t *testing.T) {
	var source, destination series.Column
	for i := range series.Time(5000) {
		v := series.Value{Time: i * traceSecond, Number: 1}
		switch i {
		case 1234:
			v.Number = 99
		case 2000:
			v = series.Value{Time: v.Time, Kind: series.SystemState, Text: "I/O Timeout", Quality: series.Bad}
		}
		if i != 4000 {
			source.Append(v)
		}
		if i == 3500 {
			v.Number = -5
		}
		// The first hundred are before history_start, the next hundred are owed, and ten are lost.
		if i >= 200 && (i < 3000 || i >= 3010) {
			destination.Append(v)
		}
	}
	stream := store.Stream{Progress: store.Progress{
		HistoryStart: "*", Floor: 100 * traceSecond, Owed: series.Ranges{{From: 100 * traceSecond, To: 200 * traceSecond}}, Cursor: store.Slot{At: 4999 * traceSecond},
	}}
	for _, sizes := range [][2]int{{10_000, 10_000}, {7, 1000}, {999, 13}} {
		trace := Trace(t.Context(), TraceRequest{
			Stream: stream, Span: series.Range{To: 5000 * traceSecond}, Task: &api.Task{}, Sink: exactSink{},
			Source: pagesOf(source, sizes[0]), Destination: pagesOf(destination, sizes[1]),
		})
		got := fmt.Sprint(trace.Comparison, trace.Pending, summed(trace.Source).Good, trace.Source.Columns[246].Max, trace.Destination.Columns[700].Min,
			trace.Source.Columns[400].BadName, trace.Differing[600:603], len(trace.Differences))
		if want := "{4788 10 1 1} 200 4998 99 -5I/O Timeout[5 5 0] 12"; got != want {
			t.Errorf("in pages of %v: %s, want %s", sizes, got, want)
		}
	}
}

func TestTraceNeverReadsAFailureAsAbsence(t *testing.T) {
	trace := Trace(t.Context(), TraceRequest{
		Stream: store.Stream{Progress: store.Progress{HistoryStart: "*"}}, Span: series.Range{To: 10 * traceSecond}, Task: &api.Task{}, Sink: exactSink{},
		Source: pagesOf(series.ColumnOf(series.Value{Time: traceSecond}, series.Value{Time: 2 * traceSecond}), 1),
		Destination: func(context.Context, series.Range, int, *series.Column) (connector.Page, error) {
			return connector.Page{}, errors.New("refused")
		},
	})
	if trace.Compared || !trace.Same() || trace.Destination.Error != "refused" || summed(trace.Source).Good != 2 {
		t.Errorf("compared: %v, %+v, error %q, source %+v", trace.Compared, trace.Comparison, trace.Destination.Error, summed(trace.Source))
	}
}

func TestTraceTellsOnlySoManyTextsApart(t *testing.T) {
	var texts series.Column
	for i := range series.Time(500) {
		texts.Append(series.Value{Time: i * traceSecond, Kind: series.Text, Text: fmt.Sprint("batch ", i)})
	}
	trace := Trace(t.Context(), TraceRequest{
		Stream: store.Stream{SourceType: series.String}, Span: series.Range{To: 500 * traceSecond}, Sink: exactSink{}, Source: pagesOf(texts, 100),
	})
	if all := summed(trace.Source); len(trace.States) != api.TraceStates || all.States != 1<<(api.TraceStates+1)-1 || all.Good != 500 {
		t.Errorf("states %q, and in all %+v", trace.States, all)
	}
}

// codeSink holds a digital state as its number.
type codeSink struct{ exactSink }

func (codeSink) Fit(_ connector.Target, events series.Column, _ func(connector.Loss)) (codes series.Column) {
	for _, v := range events.Values() {
		codes.Append(series.Value{Time: v.Time, Number: v.Number})
	}
	return codes
}

func TestTraceNamesTheStatesThatDiffer(t *testing.T) {
	var source, destination series.Column
	source.Append(series.Value{Time: traceSecond, Kind: series.State, Number: 1, Text: "Open"})
	source.Append(series.Value{Time: 2 * traceSecond, Kind: series.State, Text: "Shut"})
	destination.Append(series.Value{Time: traceSecond})
	destination.Append(series.Value{Time: 2 * traceSecond})
	trace := Trace(t.Context(), TraceRequest{
		Stream: store.Stream{SourceType: series.Digital, Progress: store.Progress{HistoryStart: "*", Cursor: store.Slot{At: 2 * traceSecond}}},
		Span:   series.Range{To: 9 * traceSecond}, Task: &api.Task{}, Sink: codeSink{}, Source: pagesOf(source, 9), Destination: pagesOf(destination, 9),
	})
	if d := trace.Differences; len(d) != 1 || d[0].Source.Value != "Open (1)" || d[0].Destination.Value != "Shut (0)" {
		t.Errorf("differences = %+v", d)
	}
}

func TestTracePlotsAStateThatComesAsItsCodeUnderItsName(t *testing.T) {
	var source, destination series.Column
	source.Append(series.Value{Time: traceSecond, Kind: series.State, Number: 1, Text: "Open"})
	destination.Append(series.Value{Time: traceSecond, Kind: series.State, Number: 1, Text: "1"})
	trace := Trace(t.Context(), TraceRequest{
		Stream: store.Stream{SourceType: series.Digital}, Span: series.Range{To: 9 * traceSecond},
		Sink: exactSink{}, Source: pagesOf(source, 9), Destination: pagesOf(destination, 9),
	})
	if len(trace.States) != 1 || trace.States[0] != "Open" {
		t.Errorf("states = %q, want only Open", trace.States)
	}
}
