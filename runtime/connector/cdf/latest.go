package cdf

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// latestQuery walks back through one series, as CDF gives one datapoint a call.
type latestQuery struct {
	reference
	statusOptions
	Before int64 `json:"before"`

	// found is newest first.
	found []series.Value
	err   error
}

// Latest implements connector.Reader.
func (d *Destination) Latest(ctx context.Context, targets []connector.Target, before series.Time, count int, buffer *series.Column) ([]connector.Page, error) {
	roundedUp := series.Grid{Step: grid.Step}.Next(before - 1)
	queries := make([]*latestQuery, len(targets))
	for i, target := range targets {
		queries[i] = &latestQuery{reference: byID(target.ID), statusOptions: everyStatus, Before: boundary(roundedUp)}
	}
	pending := slices.Clone(queries)
	for round := 1; round <= count && len(pending) > 0; round++ {
		requests := slices.Collect(slices.Chunk(pending, seriesPerRead))
		if err := readAll(ctx, d, requests, d.stepBack, func(q *latestQuery, err error) { q.found, q.err = nil, err }); err != nil {
			return nil, fmt.Errorf("read the latest datapoints: %w", err)
		}
		pending = slices.DeleteFunc(pending, func(q *latestQuery) bool { return len(q.found) < round })
	}
	pages := make([]connector.Page, len(queries))
	for i, q := range queries {
		start := buffer.Len()
		for _, v := range slices.Backward(q.found) {
			buffer.Append(v)
		}
		pages[i] = connector.Page{Events: buffer.Slice(start, buffer.Len()), Err: q.err}
	}
	return pages, nil
}

type latestAnswer struct {
	reference
	IsString   bool
	Datapoints []jsonDatapoint
}

// stepBack finds one more datapoint of each series that has one.
func (d *Destination) stepBack(ctx context.Context, queries []*latestQuery) error {
	answers, err := list[latestAnswer](ctx, d, d.postJSON("/timeseries/data/latest", items[*latestQuery]{Items: queries}))
	if err != nil {
		return err
	}
	for _, q := range queries {
		i := slices.IndexFunc(answers.Items, func(a latestAnswer) bool { return a.answers(q.reference) })
		if i < 0 || answers.Items[i].Datapoints == nil {
			return errLeftOut
		}
		for _, point := range answers.Items[i].Datapoints {
			v, ok := point.value(answers.Items[i].IsString)
			if !ok || point.Timestamp >= q.Before {
				return fmt.Errorf("%w: a datapoint has an impossible time or value", errMalformed)
			}
			q.found, q.Before = append(q.found, v), point.Timestamp
		}
	}
	return nil
}

type jsonDatapoint struct {
	Timestamp int64
	Value     any
	Status    struct{ Code uint32 }
}

func (p jsonDatapoint) value(isString bool) (v series.Value, ok bool) {
	v.Time = series.Time(p.Timestamp) * millisecond
	var err error
	switch content := p.Value.(type) {
	case nil:
		v.Kind = series.Empty
	case float64:
		v.Number = content
	case string:
		if isString {
			v.Kind, v.Text = series.Text, content
		} else {
			v.Number, err = strconv.ParseFloat(content, 64) // NaN or an infinity
		}
	default:
		return v, false
	}
	applyStatus(&v, p.Status.Code)
	return v, err == nil
}
