package pi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	pointsPerRead = maxListBytes / (len(webIDParameter) + pointWebIDLength)
	// tick is the resolution of times in requests and replies.
	tick       = 100 * time.Nanosecond
	timeLayout = "2006-01-02T15:04:05.9999999Z"
)

var eventFields = selecting("Items.WebId", "Items.Errors", "Items.Exception", "Items.WebException", "Items.Items.Timestamp", "Items.Items.Value",
	"Items.Items.Good", "Items.Items.Questionable", "Items.Items.Substituted", "Items.Items.Errors", "Items.Items.WebException")

// Capacity implements connector.History.
func (s *Source) Capacity() connector.Capacity {
	values, requests := readsFor(s.http.Limiter().Load())
	values = min(values, s.allowance.values())
	return connector.Capacity{Points: max(1, min(pointsPerRead, values/4)), Values: values, Requests: requests}
}

// Newest implements connector.History.
func (s *Source) Newest(ctx context.Context, points []connector.Point, buffer *series.Column) ([]connector.Page, error) {
	if len(points) == 0 {
		return nil, nil
	}
	pages, err := s.readSet(ctx, "streamsets/end?", points, buffer)
	if err != nil {
		return s.isolate(ctx, points, err, func(half []connector.Point) ([]connector.Page, error) { return s.Newest(ctx, half, buffer) })
	}
	for i := range pages {
		// A point without events answers with a No Data at the start of time, which is not one.
		pages[i].Events = pages[i].Events.Within(series.Range{From: 1, To: series.MaxTime})
	}
	return pages, nil
}

// Read implements connector.History.
func (s *Source) Read(ctx context.Context, points []connector.Point, window series.Range, limit int, buffer *series.Column) ([]connector.Page, error) {
	return s.readEnd(ctx, oldestEnd, points, window, limit, buffer)
}

// Preceding implements connector.Source.
func (s *Source) Preceding(ctx context.Context, points []connector.Point, before series.Time, limit int, buffer *series.Column) ([]connector.Page, error) {
	return s.readEnd(ctx, newestEnd, points, series.Range{To: before}, limit, buffer)
}

// windowEnd is the end of a window whose events a read returns.
type windowEnd bool

const oldestEnd, newestEnd windowEnd = false, true

// readEnd is Read for either end. At the newest, a page holds every event from its Through on.
func (s *Source) readEnd(ctx context.Context, end windowEnd, points []connector.Point, window series.Range, limit int, buffer *series.Column) ([]connector.Page, error) {
	if len(points) == 0 {
		return nil, nil
	}
	again := func(points []connector.Point) ([]connector.Page, error) {
		return s.readEnd(ctx, end, points, window, limit, buffer)
	}
	// A page of one event could never show where its instant ends.
	limit = max(2, min(limit, s.allowance.values()/len(points)))
	reversed, before := s.cutKeeps.Load() == keepsEnd, buffer.Len()
	pages, err := s.readRecorded(ctx, points, window, limit, reversed != (end == newestEnd), buffer)
	if err != nil {
		if s.lowerCap(ctx, err, points, window, limit) {
			return again(points)
		}
		return s.isolate(ctx, points, err, again)
	}
	usable := 0
	for i := range pages {
		usable += pages[i].Events.Len()
	}
	if usable > limit {
		s.countsPerStream.Store(true)
	}
	// If maxCount bounds the whole reply, with or without its failed values, any stream may be cut or left out.
	if !s.countsPerStream.Load() && buffer.Len()-before >= limit && len(points) > 1 {
		return connector.InHalves(points, again)
	}
	for i := range pages {
		page := &pages[i]
		// The page is whole from the window's start up to below, or from above to the window's end.
		below, above := window.To, window.From
		if n := page.Events.Len(); n >= limit && page.Err == nil {
			// The last instant may hold more events than fitted.
			below, above = max(window.From, min(window.To, page.Events.Time(n-1))), max(window.From, min(window.To, page.Events.Time(0)+1))
			if s.cutKeeps.Load() == keepsUnknown {
				if err := s.learnCut(ctx, points[i], window, &page.Events); err != nil {
					return nil, err
				}
			}
			if !reversed && s.cutKeeps.Load() != keepsStart {
				below, above = window.From, window.To
			}
		}
		if page.Err != nil {
			below, above = window.From, window.To
		}
		if end == newestEnd {
			page.Events, page.Through = page.Events.Within(series.Range{From: above, To: window.To}), above
		} else {
			page.Events, page.Through = page.Events.Within(series.Range{From: window.From, To: below}), below
		}
	}
	if !reversed && s.cutKeeps.Load() == keepsEnd {
		return again(points)
	}
	return pages, nil
}

// readRecorded returns the pages in time order. Reading backwards makes a server
// that keeps the events nearest endTime keep the oldest.
func (s *Source) readRecorded(ctx context.Context, points []connector.Point, window series.Range, limit int, backwards bool, buffer *series.Column) ([]connector.Page, error) {
	// A stored time can lie just before the one that it is shown as.
	start, end := max(window.From.Add(-tick), 0), max(window.To.Add(tick), 0)
	if backwards {
		start, end = end, start
	}
	route := "streamsets/recorded?boundaryType=Inside&maxCount=" + strconv.Itoa(limit) +
		"&startTime=" + start.Std().Format(timeLayout) + "&endTime=" + end.Std().Format(timeLayout) + "&"
	pages, err := s.readSet(ctx, route, points, buffer)
	for i := range pages {
		if backwards {
			pages[i].Events.Reverse()
		}
		if !pages[i].Events.Sorted() {
			pages[i] = connector.Page{Err: fmt.Errorf("%w: its events are out of order", errMalformed)}
		}
	}
	return pages, err
}

// lowerCap reduces the size of reads if a read failed for its size, which shows
// in the smallest read of the same points succeeding. Error texts are not reliable.
func (s *Source) lowerCap(ctx context.Context, cause error, points []connector.Point, window series.Range, limit int) bool {
	if transport.StatusOf(cause) != http.StatusBadRequest && !strings.Contains(cause.Error(), "[-11091]") {
		return false
	}
	if limit <= 2 {
		return false
	}
	if _, err := s.readRecorded(ctx, points, window, 1, false, new(series.Column)); err != nil {
		return false
	}
	s.allowance.lower(roundBelow(limit * len(points)))
	return true
}

// particular reports whether a call for many points may have failed because of one.
func particular(err error) bool {
	status := transport.StatusOf(err)
	return tooLarge(err) || errors.Is(err, errAbsent) ||
		status == http.StatusForbidden || status == http.StatusConflict || status == http.StatusInternalServerError
}

// isolate finds the points that a failure may be due to, since one deleted or
// forbidden point can fail a whole set.
func (s *Source) isolate(ctx context.Context, points []connector.Point, cause error, read func([]connector.Point) ([]connector.Page, error)) ([]connector.Page, error) {
	if !particular(cause) {
		return nil, cause
	}
	if len(points) > 1 {
		return connector.InHalves(points, read)
	}
	// If the archive answers nothing else either, trying every point would only add to its trouble.
	guid, _, _ := points[0].ID.Parts()
	if _, err := getList[point](ctx, s, "dataservers/"+serverWebID(guid)+"/points?maxCount=1&"+selecting("Items.Id")); err != nil {
		return nil, err
	}
	return []connector.Page{{Err: cause}}, nil
}

// readSet makes one streamsets call. Its reply lists the streams in any order.
func (s *Source) readSet(ctx context.Context, route string, points []connector.Point, buffer *series.Column) ([]connector.Page, error) {
	route, keys := withWebIDs(route+"webIdType=IDOnly&"+eventFields, points)
	var streams map[string]connector.Page
	err := s.http.Do(ctx, s.request(http.MethodGet, route), func(reply transport.Reply) (err error) {
		if !reply.OK() {
			return replyError(reply)
		}
		transport.Crunch(reply.Body, func() { streams, err = decodeStreamSet(reply, len(points), buffer) })
		return err
	})
	if err != nil {
		return nil, err
	}
	pages := make([]connector.Page, len(points))
	for i, p := range points {
		page, ok := streams[keys[i]]
		if !ok {
			page.Err = errors.New("the server left the tag out of its reply")
		}
		restoreNonFinite(p.Type, &page.Events)
		pages[i] = page
	}
	return pages, nil
}
