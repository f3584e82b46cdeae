package cds

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

func (c *call) absent(at ticks) error {
	status := http.StatusNotFound
	if c.quirks[absentIndexGives400] {
		status = http.StatusBadRequest
	}
	return refuse(status, "There is no event at %s.", at)
}

func (c *call) writeEvents(st *stream) (reply, error) {
	events, err := st.layout.parse(c.body, c.quirks[strictInput])
	if err != nil || len(events) == 0 {
		return noContent, err
	}
	slices.SortFunc(events, byTime)
	inserts, replaces := c.Method == http.MethodPost, strings.EqualFold(c.param("allowCreate"), "false")
	for i, e := range events {
		if i > 0 && events[i-1].at == e.at {
			return reply{}, badRequest("The index %s is given twice.", e.at)
		}
		if !inserts && !replaces {
			continue
		}
		if _, exists := st.events.find(e.at); exists && inserts {
			return reply{}, refuse(http.StatusConflict, "There is already an event at %s.", e.at)
		} else if !exists && !inserts {
			return reply{}, c.absent(e.at)
		}
	}
	c.server.written.Add(int64(len(events)))
	st.events = st.events.with(events)
	return noContent, nil
}

func (c *call) time(name string) (ticks, error) { return parseTicks([]byte(c.param(name))) }

func (c *call) window() (start, end ticks, err error) {
	start, startErr := c.time("startIndex")
	end, endErr := c.time("endIndex")
	if err = cmp.Or(startErr, endErr); err == nil && end < start {
		err = badRequest("endIndex is before startIndex.")
	}
	return start, end, err
}

func (c *call) deleteEvents(st *stream) (reply, error) {
	if !c.has("index") {
		start, end, err := c.window()
		if err == nil {
			from, to := st.events.span(start, end)
			st.events = slices.Delete(st.events, from, to)
		}
		return noContent, err
	}
	doomed := map[ticks]bool{}
	for _, text := range c.values("index") {
		at, err := parseTicks([]byte(text))
		if err != nil {
			return reply{}, err
		}
		if _, doomed[at] = st.events.find(at); !doomed[at] {
			return reply{}, c.absent(at)
		}
	}
	st.events = slices.DeleteFunc(st.events, func(e event) bool { return doomed[e.at] })
	return noContent, nil
}
