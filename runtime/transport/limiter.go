package transport

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limiter bounds the requests to one endpoint, whoever makes them.
type Limiter struct {
	rate *rate.Limiter

	mu    sync.Mutex
	slots chan struct{}
}

// NewLimiter returns a limiter with the given bounds.
func NewLimiter(perSecond float64, concurrency int) *Limiter {
	return &Limiter{rate: rate.NewLimiter(rate.Limit(perSecond), burst(perSecond)), slots: make(chan struct{}, concurrency)}
}

// burst is a tenth of a second's allowance, so that no second sees much more than the limit.
func burst(perSecond float64) int { return max(1, int(perSecond/10)) }

// Set changes the bounds. Requests already under way finish under the old ones.
func (l *Limiter) Set(perSecond float64, concurrency int) {
	l.rate.SetLimit(rate.Limit(perSecond))
	l.rate.SetBurst(burst(perSecond))
	l.mu.Lock()
	defer l.mu.Unlock()
	if concurrency != cap(l.slots) {
		l.slots = make(chan struct{}, concurrency)
	}
}

// Concurrency is the most requests that may be under way.
func (l *Limiter) Concurrency() int { return cap(l.currentSlots()) }

// Burst is the most requests that may be sent at one instant, and so in one batch.
func (l *Limiter) Burst() int { return l.rate.Burst() }

func (l *Limiter) currentSlots() chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.slots
}

// occupy waits until one more request may be under way.
func (l *Limiter) occupy(ctx context.Context) (release func(), err error) {
	for {
		slots := l.currentSlots()
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if slots == l.currentSlots() {
			return func() { <-slots }, nil
		}
		// The bounds changed during the wait.
		<-slots
	}
}

// pace waits until the rate allows a request that counts as cost requests.
func (l *Limiter) pace(ctx context.Context, cost int) error {
	var wait time.Duration
	for range cost {
		wait = l.rate.Reserve().Delay()
	}
	return Sleep(ctx, wait)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
