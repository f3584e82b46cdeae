package values

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const (
	// tracePage bounds the values of one side that are in memory, and traceMost those that one look asks of a plant.
	tracePage = 100_000
	traceMost = 20_000_000
	// tracePatience is how long a read may take, with its retries, while somebody waits for a page.
	tracePatience = 30 * time.Second
)

// TraceRequest is one tag to read on both sides.
type TraceRequest struct {
	Stream store.Stream
	Span   series.Range
	// Task is nil if none feeds the tag.
	Task *api.Task
	Sink connector.Sink
	// Source and Destination return the oldest events of a window. Destination is nil if it holds no values.
	Source, Destination func(ctx context.Context, window series.Range, limit int, buffer *series.Column) (connector.Page, error)
}

// Trace reads both sides a page at a time, sums them up in columns, and compares them as Verify does. A side that fails leaves the other to be shown.
func Trace(ctx context.Context, request TraceRequest) api.Trace {
	t := newTracer(request)
	window := t.grid.Cover(request.Span.From, request.Span.To)
	source := &traceSide{TraceSide: &t.trace.Source, read: request.Source, through: window.From}
	destination := &traceSide{TraceSide: &t.trace.Destination, read: request.Destination, through: window.From}
	for at, total := window.From, 0; at < window.To; {
		if total >= traceMost {
			t.trace.Cut = at.Std()
			break
		}
		var reading sync.WaitGroup
		for _, side := range []*traceSide{source, destination} {
			reading.Go(func() { side.fill(ctx, t.grid, series.Range{From: at, To: window.To}) })
		}
		reading.Wait()
		part := series.Range{From: at, To: min(source.through, destination.through)}
		want, have := source.events.Within(part), destination.events.Within(part)
		t.draw(&t.trace.Source, want)
		t.draw(&t.trace.Destination, have)
		if t.trace.Compared = source.Error == "" && destination.Error == "" && request.Destination != nil; t.trace.Compared {
			t.compare(part, want, have)
		}
		at, total = part.To, total+max(want.Len(), have.Len())
	}
	return t.trace
}

// traceSide holds every event of one side from where the trace has got to, up to through.
type traceSide struct {
	*api.TraceSide
	read           func(context.Context, series.Range, int, *series.Column) (connector.Page, error)
	buffer, events series.Column
	through        series.Time
}

// fill reads the next page once the last is used up. Pages end between slots, which are compared whole.
func (s *traceSide) fill(ctx context.Context, grid series.Grid, rest series.Range) {
	if s.through > rest.From {
		return
	}
	s.buffer.Reset()
	if s.events, s.through = (series.Column{}), rest.To; s.read == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tracePatience)
	defer cancel()
	page, err := s.read(ctx, rest, tracePage, &s.buffer)
	switch through := min(grid.Slot(page.Through), rest.To); {
	case errors.Is(err, context.DeadlineExceeded):
		s.Error = "it did not answer within " + tracePatience.String()
	case err != nil:
		s.Error = err.Error()
	case through <= rest.From:
		s.Error = "more events share the time " + rest.From.String() + " than one read can return"
	default:
		s.events, s.through = page.Events, through
	}
}

type tracer struct {
	TraceRequest
	trace  api.Trace
	grid   series.Grid
	stream *stream
	audit  *audit
	// codes names the digital states seen, for a destination that holds only their numbers.
	codes map[float64]string
}

func newTracer(request TraceRequest) *tracer {
	t := &tracer{TraceRequest: request, grid: request.Sink.Grid(), codes: map[float64]string{}}
	t.stream = &stream{Stream: &t.Stream}
	kind := t.Stream.SourceType
	t.trace = api.Trace{
		Start: t.Span.From.Std(), End: t.Span.To.Std(), Textual: kind.Textual() || kind == series.Digital || kind == series.Timestamp,
		Differing: make([]int64, api.TraceColumns),
	}
	t.trace.Source.Columns, t.trace.Destination.Columns = make([]api.TraceColumn, api.TraceColumns), make([]api.TraceColumn, api.TraceColumns)
	task, now := api.Or(t.Task, api.Task{}), series.Now()
	idle := t.Task == nil || task.HistoryEnd != nil || t.Stream.OffSince != 0 || (api.Or(task.HistoryFirst, false) && len(t.Stream.Owed) > 0 && t.Stream.Error == "")
	t.audit = &audit{grid: t.grid, now: now, lenient: true, overdue: now.Add(-task.PollEvery() - catchingUp), idle: map[*stream]bool{t.stream: idle}}
	return t
}

func (t *tracer) column(at series.Time) int {
	share := float64(at.Sub(t.Span.From)) / float64(max(t.Span.Length(), 1))
	return int(min(max(share*api.TraceColumns, 0), api.TraceColumns-1))
}

func (t *tracer) draw(side *api.TraceSide, events series.Column) {
	for i := range events.Len() {
		v := events.At(i)
		column := &side.Columns[t.column(v.Time)]
		if v.Quality&series.Bad != 0 || v.Kind == series.SystemState || v.Kind == series.Empty || math.IsNaN(v.Number) || math.IsInf(v.Number, 0) {
			column.Merge(api.TraceColumn{Bad: 1, EndsBad: true, BadName: cmp.Or(column.BadName, api.NewValue(v).Value)})
			continue
		}
		var states uint32
		if t.trace.Textual {
			state := t.state(v)
			v.Number, states = float64(state), 1<<state
		}
		at := v.Time.Std()
		column.Merge(api.TraceColumn{Good: 1, First: v.Number, Last: v.Number, Min: v.Number, Max: v.Number, MinAt: at, MaxAt: at, States: states})
	}
}

// bareCode reports whether v, if it is a digital state, comes without its name.
func bareCode(v series.Value) bool {
	return v.Kind == series.Number || (v.Kind == series.State && v.Text == strconv.Itoa(int(v.Number)))
}

// state returns the index of a value's text.
func (t *tracer) state(v series.Value) int {
	name := v.Text
	if bareCode(v) {
		name = cmp.Or(t.codes[v.Number], api.NewValue(v).Value)
	} else if v.Kind == series.State && t.codes[v.Number] != name {
		t.codes[v.Number] = strings.Clone(name)
	}
	if i := slices.Index(t.trace.States, name); i >= 0 {
		return i
	}
	if len(t.trace.States) == api.TraceStates {
		return api.TraceStates
	}
	t.trace.States = append(t.trace.States, strings.Clone(name))
	return len(t.trace.States) - 1
}

// compare leaves out what the task is not meant to have copied, or not yet.
func (t *tracer) compare(part series.Range, source, have series.Column) {
	want, f := compare(t.Sink, t.stream.target(), source, have, func(connector.Loss) {})
	missing := len(f.missing)
	if t.Stream.HistoryStart == "" {
		f.ignore(part)
	}
	for _, span := range t.Stream.Owed.Add(series.Range{From: series.MinTime, To: t.stream.copiedFrom()}) {
		f.ignore(span)
	}
	t.audit.excuseTail(t.stream, &f, have)
	t.trace.Add(f.counts())
	t.trace.Pending += int64(missing - len(f.missing))

	valueAt := func(events series.Column, at series.Time) *api.Value {
		if events = events.Within(series.Range{From: at, To: at + 1}); events.Len() == 0 {
			return nil
		}
		v := events.At(0)
		value := api.NewValue(v)
		if name := t.codes[v.Number]; bareCode(v) && name != "" {
			value.Value = name + " (" + value.Value + ")"
		}
		return &value
	}
	times := slices.Concat(f.missing, f.different, f.extra)
	slices.Sort(times)
	for _, at := range times {
		if t.trace.Differing[t.column(at)]++; len(t.trace.Differences) < api.TraceDifferences {
			t.trace.Differences = append(t.trace.Differences, api.Difference{Time: at.Std(), Source: valueAt(want, at), Destination: valueAt(have, at)})
		}
	}
}
