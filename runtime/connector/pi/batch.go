package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	largestBatch  = 250
	batchAttempts = 6
)

type subRequest struct{ Method, Resource string }

type subReply struct {
	Status  int
	Content json.RawMessage
}

func (r subReply) decode(out any) error {
	if r.Status == 0 {
		return fmt.Errorf("%w: a batch left out one of its replies", errMalformed)
	}
	return decodeReply(transport.Reply{Status: r.Status, Body: r.Content}, out)
}

// getEach GETs many routes in batches. A result is nil where the object does not exist.
func getEach[T any](ctx context.Context, s *Source, routes []string) ([]*T, error) {
	limiter := s.http.Limiter()
	return connector.InChunks(ctx, routes, min(limiter.Burst(), largestBatch), limiter.Concurrency(),
		func(ctx context.Context, routes []string) ([]*T, error) {
			replies, err := s.batch(ctx, routes)
			if err != nil {
				return nil, err
			}
			results := make([]*T, len(routes))
			for i, reply := range replies {
				result := new(T)
				if err := reply.decode(result); err == nil {
					results[i] = result
				} else if !errors.Is(err, errAbsent) {
					return nil, err
				}
			}
			return results, nil
		})
}

// batch repeats the sub-requests that were throttled, or met a passing fault, inside its 207.
func (s *Source) batch(ctx context.Context, routes []string) ([]subReply, error) {
	replies := make([]subReply, len(routes))
	pending := make(map[string]subRequest, len(routes))
	for i, route := range routes {
		pending[strconv.Itoa(i)] = subRequest{http.MethodGet, s.root + route}
	}
	for attempt := 0; ; attempt++ {
		r := s.request(http.MethodPost, "batch")
		r.Header.Set("Content-Type", "application/json")
		r.Body, _ = json.Marshal(pending) // strings always encode
		r.Cost = len(pending) + 1
		var got map[string]subReply
		if err := s.call(ctx, r, &got); err != nil {
			return nil, err
		}
		for key := range pending {
			i, _ := strconv.Atoi(key)
			replies[i] = got[key]
			if status := replies[i].Status; status != http.StatusTooManyRequests && status <= http.StatusInternalServerError {
				delete(pending, key)
			}
		}
		if len(pending) == 0 || attempt == batchAttempts-1 {
			return replies, nil
		}
		if err := transport.Sleep(ctx, 200*time.Millisecond<<attempt); err != nil {
			return nil, err
		}
	}
}
