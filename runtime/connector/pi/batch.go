package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	largestBatch  = 250
	batchAttempts = 6
)

type subRequest struct {
	Method, Resource string
	Content          string `json:",omitzero"`
	// once marks a request that must not take effect twice. A batch's are all alike in that.
	once bool
}

type subReply struct {
	Status  int
	Headers struct{ Location string }
	Content json.RawMessage
}

func (s *Source) batchSize() int { return min(s.http.Limiter().Burst(), largestBatch) }

// getEach GETs many routes in batches. A result is nil where the object does not exist.
func getEach[T any](ctx context.Context, s *Source, routes []string, priority transport.Priority) ([]*T, error) {
	return decodeEach(ctx, s, routes, priority, func(reply transport.Reply, out *T) error { return decodeReply(reply, out) })
}

// decodeEach is getEach with a decoder of its own.
func decodeEach[T any](ctx context.Context, s *Source, routes []string, priority transport.Priority, decode func(transport.Reply, *T) error) ([]*T, error) {
	parallel := 1
	if priority == transport.Foreground {
		parallel = s.http.Limiter().Concurrency()
	}
	return connector.InChunks(ctx, routes, s.batchSize(), parallel,
		func(ctx context.Context, routes []string) ([]*T, error) {
			replies, err := s.batch(ctx, routes, priority)
			if err != nil {
				return nil, err
			}
			results := make([]*T, len(routes))
			for i, reply := range replies {
				result := new(T)
				if err := decode(reply, result); err == nil {
					results[i] = result
				} else if !errors.Is(err, errAbsent) {
					return nil, err
				}
			}
			return results, nil
		})
}

// batch GETs the routes in one request.
func (s *Source) batch(ctx context.Context, routes []string, priority transport.Priority) ([]transport.Reply, error) {
	requests := make([]subRequest, len(routes))
	for i, route := range routes {
		requests[i] = subRequest{Method: http.MethodGet, Resource: s.root + route}
	}
	return sendBatch(ctx, s, requests, priority)
}

// sendBatch repeats the sub-requests that were throttled, or met a passing fault, inside its 207.
func sendBatch(ctx context.Context, s *Source, requests []subRequest, priority transport.Priority) ([]transport.Reply, error) {
	replies := make([]transport.Reply, len(requests))
	pending := make(map[string]subRequest, len(requests))
	for i, request := range requests {
		pending[strconv.Itoa(i)] = request
	}
	for attempt := 0; ; attempt++ {
		r := s.request(http.MethodPost, "batch")
		r.Header.Set("Content-Type", "application/json")
		r.Body, _ = json.Marshal(pending) // strings always encode
		r.Cost, r.Priority, r.Once = len(pending)+1, priority, len(requests) > 0 && requests[0].once
		err := s.http.Do(ctx, r, func(reply transport.Reply) error {
			var got map[string]subReply
			if err := decodeReply(reply, &got); err != nil {
				return err
			}
			for key := range pending {
				part := got[key]
				if part.Status == 0 {
					return fmt.Errorf("%w: a batch left out one of its replies", errMalformed)
				}
				i, _ := strconv.Atoi(key)
				replies[i] = reply.Part(part.Status, part.Content)
				if part.Headers.Location != "" {
					replies[i].Header = http.Header{"Location": {part.Headers.Location}}
				}
				if part.Status != http.StatusTooManyRequests && (part.Status <= http.StatusInternalServerError || r.Once) {
					delete(pending, key)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(pending) == 0 || attempt == batchAttempts-1 {
			return replies, nil
		}
		if err := wait.Sleep(ctx, s.batchWait<<attempt); err != nil {
			return nil, err
		}
	}
}
