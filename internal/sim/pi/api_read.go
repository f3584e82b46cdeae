package pi

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
)

// stream is one point of a read and the events that answer it.
type stream struct {
	call *call
	// sent is the WebID that the request named it by.
	sent string
	// point is nil if there is none by that id.
	point       *point
	events      timeline
	newestFirst bool
}

// appendJSON writes the events as a list.
func (s *stream) appendJSON(b []byte, keep selection) []byte {
	if s.point == nil {
		return appendJSON(b, []any{s.call.failedValue()}, keep)
	}
	w, n := newEventWriter(s.call.archive, s.point, keep), s.events.len()
	s.call.countValues(n)
	b = append(b, '[')
	for i := range n {
		if s.newestFirst {
			i = n - 1 - i
		}
		b = append(w.append(b, s.events.event(i)), ',')
	}
	return closeWith(b, ']')
}

// loneEvent is an event outside a list.
type loneEvent struct {
	call  *call
	point *point
	event event
}

func (e loneEvent) appendJSON(b []byte, keep selection) []byte {
	e.call.countValues(1)
	return newEventWriter(e.call.archive, e.point, keep).append(b, e.event)
}

// failedValue stands for a stream that could not be read. It is Good, as in AVEVA's own example.
func (c *call) failedValue() object {
	return slices.Concat(
		object{{"Timestamp", ticksOf(c.now)}, {"Value", nil}},
		c.archive.flagMembers(event{}),
		object{{"Errors", []any{object{{"FieldName", "Value"}, {"Message", []any{"PI Point not found."}}}}}},
	)
}

func (c *call) rejectUnits() {
	if c.param("desiredUnits") != "" {
		c.reject(badRequest("Parameter 'desiredUnits' cannot be used on a PI Point."))
	}
}

func (c *call) streamRecorded(p *point) error {
	c.rejectUnits()
	s := &stream{call: c, point: p}
	_, trailer, err := c.readRecorded([]*stream{s})
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, slices.Concat(items(s), object{{"UnitsAbbreviation", ""}}, trailer))
}

func (c *call) setRecorded() error {
	streams, err := c.streams()
	if err != nil {
		return err
	}
	streams, trailer, err := c.readRecorded(streams)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, append(c.setOfLists(streams), trailer...))
}

// readRecorded fills the streams. It returns those to reply with, and the
// WebException that ends the reply if the read failed after its status was sent.
func (c *call) readRecorded(streams []*stream) (read []*stream, trailer object, err error) {
	w, newestFirst := c.window()
	remaining := c.maxEvents(len(streams))
	if c.invalid != nil {
		return nil, nil, c.invalid
	}
	total := 0
	for i, s := range streams {
		if s.point == nil {
			continue
		}
		events := c.archive.recorded(s.point, w, min(remaining, c.config.ArcMaxCollect+1), ticksOf(c.now))
		total += events.len()
		if err := c.checkEventTotal(total); err != nil {
			if c.quirks.has(errorsAfter200) {
				return streams[:i], object{{"WebException", append(object{{"StatusCode", statusOf(err)}}, errorsObject(err.Error())...)}}, nil
			}
			return nil, nil, err
		}
		s.events, s.newestFirst = events, newestFirst
		c.unpaced += events.len()
		if c.quirks.has(setMaxCountTotal) {
			remaining -= events.len()
		}
	}
	return streams, nil, nil
}

func (c *call) window() (w window, newestFirst bool) {
	start, end := c.timeParam("startTime", "*-1d"), c.timeParam("endTime", "*")
	if c.quirks.has(boundsOnGrid) {
		start, end = c.archive.onGrid(start), c.archive.onGrid(end)
	}
	if c.param("filterExpression") != "" {
		c.reject(failure(http.StatusNotImplemented, "This simulator does not evaluate 'filterExpression'."))
	}
	newestFirst = end < start
	return window{
		from: min(start, end), to: max(start, end),
		boundary:   c.choiceParam("boundaryType", boundaryInside, boundaryOutside, boundaryInterpolated),
		keepNewest: newestFirst != c.quirks.has(maxCountKeepsEnd),
	}, newestFirst
}

// maxEvents reads maxCount, and tests it against the item cap.
func (c *call) maxEvents(streams int) int {
	maxCount := c.countParam("maxCount", defaultMaxCount)
	switch {
	case maxCount == 0 && c.quirks.has(maxCountZeroMeansAll):
		return math.MaxInt32
	case maxCount > 0 && c.quirks.has(capOnRealCount):
	case maxCount > 0 && c.quirks.has(capOnProduct):
		c.reject(c.checkItemCap("Parameter 'maxCount' times the number of streams", maxCount*streams))
	default:
		c.reject(c.checkMaxCount(maxCount))
	}
	return maxCount
}

func (c *call) checkEventTotal(total int) error {
	if c.quirks.has(capOnRealCount) {
		if err := c.checkItemCap("The number of events", total); err != nil {
			return err
		}
	}
	if total > c.config.ArcMaxCollect {
		return badRequest("[-11091] Event collection exceeded the maximum allowed (%d).", c.config.ArcMaxCollect)
	}
	return nil
}

func (c *call) streamValue(p *point) error { return c.replyEvent(p, c.valueReader()(p)) }

func (c *call) streamEnd(p *point) error {
	return c.replyEvent(p, c.archive.timeline(p, ticksOf(c.now)).last())
}

func (c *call) replyEvent(p *point, e event) error {
	if c.rejectUnits(); c.invalid != nil {
		return c.invalid
	}
	return c.reply(http.StatusOK, loneEvent{c, p, e})
}

// valueReader returns a reader of the value at the time asked for, by default the snapshot.
func (c *call) valueReader() func(*point) event {
	now, at := ticksOf(c.now), c.timeParam("time", "*")
	return func(p *point) event {
		line := c.archive.timeline(p, now)
		if at != now || p.future || line.len() == 0 || c.quirks.has(valueStampedNow) {
			return line.interpolate(p, at, now)
		}
		return line.last()
	}
}

func (c *call) setValue() error {
	read := c.valueReader()
	streams, err := c.streams()
	if err != nil {
		return err
	}
	var list []any
	for _, s := range streams {
		var value any = c.failedValue
		if s.point != nil {
			value = loneEvent{c, s.point, read(s.point)}
		}
		list = append(list, append(s.head(), member{"Value", value}))
	}
	return c.reply(http.StatusOK, items(list))
}

func (c *call) setEnd() error {
	streams, err := c.streams()
	if err != nil {
		return err
	}
	for _, s := range streams {
		if s.point != nil {
			s.events = timelineOf(c.archive.timeline(s.point, ticksOf(c.now)).last())
		}
	}
	return c.reply(http.StatusOK, c.setOfLists(streams))
}

// streams resolves a stream set, in the order of the reply.
func (c *call) streams() ([]*stream, error) {
	sorted := c.choiceParam("sortField", "", "Name") != ""
	descending := c.choiceParam("sortOrder", "Ascending", "Descending") == "Descending"
	streams, err := c.resolveStreams(c.quirks.has(badIDFailsSet))
	switch {
	case err != nil:
		return nil, err
	case sorted:
		slices.SortStableFunc(streams, func(x, y *stream) int { return cmp.Compare(x.sortKey(), y.sortKey()) })
		if descending {
			slices.Reverse(streams)
		}
	case c.quirks.has(shuffleSets):
		streams = rotated(streams)
	}
	return streams, c.invalid
}

// resolveStreams returns a stream for each webId, in the order of the request.
func (c *call) resolveStreams(needAll bool) ([]*stream, error) {
	var streams []*stream
	for _, id := range c.params("webId") {
		p, err := c.archive.resolvePoint(id)
		if failsSet(err, needAll) {
			return nil, err
		}
		streams = append(streams, &stream{call: c, sent: id, point: p})
	}
	if len(streams) == 0 {
		return nil, badRequest("At least one 'webId' is required.")
	}
	return streams, nil
}

// failsSet reports whether the failure to resolve one id fails a whole set. A malformed id always does.
func failsSet(err error, needAll bool) bool {
	return err != nil && (needAll || statusOf(err) == http.StatusBadRequest)
}

func (s *stream) sortKey() string {
	if s.point == nil {
		return ""
	}
	return strings.ToUpper(s.point.name)
}

func (s *stream) names() (webID, name, path string) {
	if s.point == nil {
		return s.sent, "", ""
	}
	return s.call.pointID(s.point, s.call.formFor(s.sent)), s.point.name, s.call.archive.pointPath(s.point)
}

// head returns the fields that name a stream in a set.
func (s *stream) head() object {
	id, name, path := s.names()
	return object{{"WebId", id}, {"Name", name}, {"Path", path}, {"Links", func() object {
		if s.point == nil {
			return nil
		}
		return object{{"Source", s.call.link("points", id)}}
	}}}
}

func (c *call) setOfLists(streams []*stream) object {
	list := make([]any, len(streams))
	for i, s := range streams {
		list[i] = append(s.head(), member{"Items", s}, member{"UnitsAbbreviation", ""})
	}
	return items(list)
}
