package cdf

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const seriesPerRead = 100

var errLeftOut = fmt.Errorf("%w: it leaves out a time series", errMalformed)

// everyStatus is sent with each read, as the defaults would hide Bad and Uncertain points.
var everyStatus = statusOptions{IncludeStatus: true}

type statusOptions struct {
	IncludeStatus       bool `json:"includeStatus"`
	IgnoreBadDataPoints bool `json:"ignoreBadDataPoints"`
	TreatUncertainAsBad bool `json:"treatUncertainAsBad"`
}

type datapointsQuery struct {
	reference
	statusOptions
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	Limit int   `json:"limit"`

	// weight is its share of a request.
	weight int
	page   *connector.Page
}

// boundary returns a time as the start or end of a read, which CDF takes only within its range.
func boundary(t series.Time) int64 {
	return int64(min(max(t, earliest), afterLatest-millisecond) / millisecond)
}

// Read implements connector.Reader.
func (d *Destination) Read(ctx context.Context, queries []connector.Query, buffer *series.Column) ([]connector.Page, error) {
	pages := make([]connector.Page, len(queries))
	asked := make([]datapointsQuery, 0, len(queries))
	for i, q := range queries {
		pages[i].Through = q.Window.To
		each := 1
		if q.Target.Type == api.CDFString {
			each = textWeight
		}
		limit := max(1, min(q.Limit, pointsPerRequest/each))
		if start, end := boundary(grid.Snap(q.Window.From)), boundary(grid.Snap(q.Window.To)); start < end {
			asked = append(asked, datapointsQuery{byID(q.Target.ID), everyStatus, start, end, limit, limit * each, &pages[i]})
		}
	}
	r := reading{Destination: d, buffer: buffer}
	err := readAll(ctx, d, pack(asked), r.fetch, func(q datapointsQuery, err error) { q.page.Err = err })
	if err != nil {
		return nil, fmt.Errorf("read datapoints: %w", err)
	}
	for i := range pages {
		if pages[i].Err != nil {
			pages[i].Through = queries[i].Window.From
		}
	}
	return pages, nil
}

// pack fills few requests, by putting each query, the largest first, into the first that has room.
func pack(queries []datapointsQuery) (requests [][]datapointsQuery) {
	slices.SortStableFunc(queries, func(a, b datapointsQuery) int { return b.weight - a.weight })
	var weights []int
	for _, q := range queries {
		i := 0
		for i < len(requests) && (len(requests[i]) == seriesPerRead || weights[i]+q.weight > pointsPerRequest) {
			i++
		}
		if i == len(requests) {
			requests, weights = append(requests, nil), append(weights, 0)
		}
		requests[i], weights[i] = append(requests[i], q), weights[i]+q.weight
	}
	return requests
}

// readAll makes requests, leaving room for writes beside them, and calls fail for each query that CDF refuses alone.
// It does not let CDF ignore unknown ids, or a reply that was cut short would pass for deleted series.
func readAll[Q identified](ctx context.Context, d *Destination, requests [][]Q, fetch func(context.Context, []Q) error, fail func(Q, error)) error {
	_, err := connector.InChunks(ctx, requests, 1, (d.Writers()+1)/2, func(ctx context.Context, one [][]Q) ([]struct{}, error) {
		outcomes, err := sendAll(one[0], Q.identity, func(part []Q) ([]string, error) { return nil, fetch(ctx, part) })
		for i, outcome := range outcomes {
			if outcome.Err != nil {
				fail(one[0][i], outcome.Err)
			}
		}
		return nil, err
	})
	return err
}

// reading is one call of Read, whose requests share its buffer.
type reading struct {
	*Destination
	mu     sync.Mutex
	buffer *series.Column
}

func (r *reading) fetch(ctx context.Context, queries []datapointsQuery) error {
	request := r.postJSON("/timeseries/data/list", items[datapointsQuery]{Items: queries})
	request.Header.Set("Accept", protobufType)
	var answers map[reference]listed
	err := r.do(ctx, request, func(reply transport.Reply) (err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		answers, err = decodeList(reply.Body, r.buffer)
		return err
	})
	if err != nil {
		return err
	}
	var starved []datapointsQuery
	for _, q := range queries {
		answer, ok := answers[q.reference]
		switch n := answer.events.Len(); {
		case !ok:
			return errLeftOut
		case n == 0 && answer.more:
			starved = append(starved, q)
		case n >= q.Limit || answer.more:
			q.page.Through = grid.Next(answer.events.Time(n - 1))
		}
		q.page.Events = answer.events
	}
	switch len(starved) {
	case 0:
		return nil
	case len(queries):
		return fmt.Errorf("%w: it has a cursor but no datapoints", errMalformed)
	default:
		// The other series filled the reply.
		return r.fetch(ctx, starved)
	}
}
