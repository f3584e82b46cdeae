package cdf

import (
	"context"
	"net/http"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	pointsPerRequest = 100_000
	itemsPerRequest  = 10_000
	// textWeight makes a request of the longest texts about 1 MB, as Cognite advises.
	textWeight = 10
)

var bodies = sync.Pool{New: func() any { return new([]byte) }}

// Writers implements connector.Sink.
func (d *Destination) Writers() int { return d.http.Limiter().Concurrency() }

// Write implements connector.Sink. It names a classic series by internal id, so that one
// that was deleted and made again is noticed instead of being filled from the middle.
func (d *Destination) Write(ctx context.Context, all []connector.Item) ([]connector.Outcome, error) {
	return sendItems(all, pointsPerRequest, func(part []connector.Item) error { return d.insert(ctx, part) })
}

func (d *Destination) insert(ctx context.Context, part []connector.Item) error {
	body := bodies.Get().(*[]byte)
	defer bodies.Put(body)
	*body = appendInsertion((*body)[:0], part)
	return d.command(ctx, d.post("/timeseries/data", protobufType, *body))
}

// Withdraw implements connector.Sink.
func (d *Destination) Withdraw(ctx context.Context, all []connector.Item) ([]connector.Outcome, error) {
	type deletion struct {
		reference
		InclusiveBegin int64 `json:"inclusiveBegin"`
		ExclusiveEnd   int64 `json:"exclusiveEnd"`
	}
	return sendItems(all, itemsPerRequest, func(part []connector.Item) error {
		var request items[deletion]
		for _, item := range part {
			for i := range item.Events.Len() {
				at := int64(grid.Snap(item.Events.Time(i)) / millisecond)
				request.Items = append(request.Items, deletion{byID(item.Target.ID), at, at + 1})
			}
		}
		return d.command(ctx, d.postJSON("/timeseries/data/delete", request))
	})
}

// sendItems sends items in requests of at most maxPoints events, leaving out the empty ones.
func sendItems(all []connector.Item, maxPoints int, send func([]connector.Item) error) ([]connector.Outcome, error) {
	return sendAll(all, func(item connector.Item) reference { return byID(item.Target.ID) },
		func(part []connector.Item) ([]string, error) {
			filled := make([]connector.Item, 0, len(part))
			for _, item := range part {
				if item.Events.Len() > 0 {
					filled = append(filled, item)
				}
			}
			if len(filled) == 0 {
				return nil, nil
			}
			return nil, sendSized(filled, maxPoints, send)
		})
}

// sendSized halves part until it is within CDF's limits, and again while it is refused as too large.
func sendSized(part []connector.Item, maxPoints int, send func([]connector.Item) error) error {
	first, n := part[0], part[0].Events.Len()
	if len(part) == 1 && n == 1 {
		return send(part)
	}
	if weigh(part) <= maxPoints && len(part) <= itemsPerRequest {
		if err := send(part); transport.StatusOf(err) != http.StatusRequestEntityTooLarge {
			return err
		}
	}
	if len(part) == 1 {
		part = []connector.Item{
			{Target: first.Target, Events: first.Events.Slice(0, n/2)},
			{Target: first.Target, Events: first.Events.Slice(n/2, n)},
		}
	}
	if err := sendSized(part[:len(part)/2], maxPoints, send); err != nil {
		return err
	}
	return sendSized(part[len(part)/2:], maxPoints, send)
}

// weigh counts events, and more for long texts.
func weigh(part []connector.Item) (weight int) {
	for i := range part {
		events := &part[i].Events
		weight += events.Len()
		if events.HasText() {
			for j := range events.Len() {
				weight += max(len(events.At(j).Text)/textWeight-1, 0)
			}
		}
	}
	return weight
}
