package transport

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// Traffic counts an endpoint's requests since the runtime started. Each attempt counts, and a batch counts as its parts.
type Traffic struct {
	// Throttled requests got 429 or 503. Failed ones got no reply, a refused login or another 5xx.
	Answered, Throttled, Failed int64
	// Waited is the time spent queueing for the limiter, and Took the time from there to the end of the reply.
	Waited, Took time.Duration
}

type result uint8

const (
	answered result = iota
	throttled
	failed
	// abandoned says nothing about the endpoint.
	abandoned
)

// resultOf takes a nil response for a request that is not HTTP.
func resultOf(ctx context.Context, response *http.Response, err error) result {
	switch {
	case err != nil && ctx.Err() != nil:
		return abandoned
	case err != nil:
		return failed
	case response == nil:
		return answered
	case response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable:
		return throttled
	case response.StatusCode >= http.StatusInternalServerError:
		return failed
	default:
		return answered
	}
}

type meter struct {
	mu           sync.Mutex
	requests     [abandoned + 1]int64
	waited, took time.Duration
}

func (m *meter) count(cost int, queued, sent time.Time, r result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[r] += int64(cost)
	m.waited, m.took = m.waited+sent.Sub(queued), m.took+time.Since(sent)
}

// Traffic returns what has passed the limiter.
func (l *Limiter) Traffic() Traffic {
	m := &l.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	return Traffic{m.requests[answered], m.requests[throttled], m.requests[failed], m.waited, m.took}
}
