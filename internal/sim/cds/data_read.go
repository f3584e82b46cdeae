package cds

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const mostEventsRead = 2_500_000 - 1

// The boundary types.
const (
	exact = iota
	inside
	outside
	calculated
)

var boundaries = enum{exact: "Exact", inside: "Inside", outside: "Outside", calculated: "ExactOrCalculated"}

func (c *call) boundary(name string) (int, error) {
	kind, err := boundaries.parse(cmp.Or(c.param(name), c.param("boundaryType"), "Exact"))
	if kind == calculated {
		err = refuse(http.StatusNotImplemented, "The simulator calculates no events.")
	}
	return kind, err
}

// lower returns the position of the first event that a read from a boundary takes.
func (l timeline) lower(at ticks, kind int) int {
	i, on := l.find(at)
	switch {
	case kind == inside && on:
		return i + 1
	case kind == outside:
		return max(i-1, 0)
	}
	return i
}

// upper returns the position after the last event that a read up to a boundary takes.
func (l timeline) upper(at ticks, kind int) int {
	if kind == inside {
		return l.lower(at, exact)
	}
	i := l.lower(at, inside)
	if kind == outside {
		return min(i+1, len(l))
	}
	return i
}

func (c *call) readEvents(st *stream) (reply, error) {
	count, err := c.natural("count", math.MaxInt32)
	if err != nil || count == 0 {
		return reply{}, cmp.Or(err, badRequest("count must be positive."))
	}
	if !c.has("endIndex") {
		return c.readRange(st, count)
	}
	start, end, err := c.window()
	startKind, startErr := c.boundary("startBoundaryType")
	endKind, endErr := c.boundary("endBoundaryType")
	if err := cmp.Or(err, startErr, endErr); err != nil {
		return reply{}, err
	}
	from := st.events.lower(start, startKind)
	events := st.events[from:max(from, st.events.upper(end, endKind))]
	switch {
	case c.has("count") != c.has("continuationToken"):
		return reply{}, badRequest("count and continuationToken go together; the token is empty for the first page.")
	case c.has("count"):
		return c.readPage(st, events, count)
	}
	return c.answer(st, "[", events, "]")
}

func (c *call) readPage(st *stream, events timeline, count int) (reply, error) {
	// The token is opaque, so that no client comes to read a time from it.
	if token := c.param("continuationToken"); token != "" {
		last, err := strconv.ParseInt(token, 36, 64)
		if err != nil {
			return reply{}, badRequest("The continuation token is not one of this service's.")
		}
		events = events[events.lower(ticks(last), inside):]
	}
	if c.quirks[shortPages] {
		count = min(count, 500)
	}
	token := "null"
	if len(events) > count {
		events, token = events[:count], quote(strconv.FormatInt(int64(events[count-1].at), 36))
	}
	return c.answer(st, `{"Results":[`, events, `],"ContinuationToken":`+token+"}")
}

func (c *call) readRange(st *stream, count int) (reply, error) {
	start, startErr := c.time("startIndex")
	kind, kindErr := c.boundary("boundaryType")
	if err := cmp.Or(startErr, kindErr); err != nil || !c.has("count") {
		return reply{}, cmp.Or(err, badRequest("A read needs endIndex or count."))
	}
	if !strings.EqualFold(c.param("reversed"), "true") {
		events := st.events[st.events.lower(start, kind):]
		return c.answer(st, "[", events[:min(count, len(events))], "]")
	}
	to := st.events.upper(start, kind)
	events := slices.Clone(st.events[max(to-count, 0):to])
	slices.Reverse(events)
	return c.answer(st, "[", events, "]")
}

func (c *call) firstEvent(st *stream) (reply, error) { return c.single(st, 0) }
func (c *call) lastEvent(st *stream) (reply, error)  { return c.single(st, len(st.events)-1) }

func (c *call) single(st *stream, i int) (reply, error) {
	if len(st.events) == 0 {
		return c.json(http.StatusOK, nil)
	}
	return c.answer(st, "", st.events[i:i+1], "")
}

func (c *call) answer(st *stream, before string, events timeline, after string) (reply, error) {
	if len(events) > mostEventsRead {
		return reply{}, badRequest("A read must touch fewer than 2,500,000 events.")
	}
	terse := !strings.EqualFold(c.Header.Get("Accept-Verbosity"), "verbose")
	omit, opening := verbosity{terse, terse && c.quirks[nullableZeroDropped]}, "{"+quote(st.layout.key)+":"
	out := c.buffer()
	out.WriteString(before)
	for i, e := range events {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(st.layout.appendEvent(out.AvailableBuffer(), opening, e, omit))
	}
	out.WriteString(after)
	return reply{http.StatusOK, out.Bytes()}, nil
}
