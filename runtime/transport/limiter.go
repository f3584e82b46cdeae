package transport

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// Priority says how much of an endpoint's rate a request may compete for.
type Priority uint8

// The priorities.
const (
	Foreground Priority = iota
	// Background requests together take at most half of the rate.
	Background
)

// Limiter bounds the requests to one endpoint, whoever makes them.
type Limiter struct {
	*bounds
	Terms
}

// Terms are those of one connection of a node. They are zero outside a cluster.
type Terms struct {
	// Logins makes its refused logins count for all nodes.
	Logins Logins
	// Barred, if set, is the answer to each of its requests.
	Barred error
	// Session is the node's name for a server that keeps sessions.
	Session string
}

// bounds is what all connections of an endpoint share.
type bounds struct {
	rate, background *rate.Limiter
	// bytes is nil while there is no cap.
	bytes atomic.Pointer[rate.Limiter]
	hosts Hosts
	meter meter
	// allotment is nil unless other nodes share the limits.
	allotment *allotment

	mu   sync.Mutex
	load api.Load
	// part is the fraction of the rates that is this node's.
	part  float64
	slots chan struct{}
	// channels counts the reserved ones.
	channels int
}

// NewLimiter returns a limiter with the given bounds.
func NewLimiter(load api.Load) *Limiter {
	l := &Limiter{bounds: &bounds{rate: newRate(load.RequestsPerSecond), background: newRate(load.RequestsPerSecond / 2), part: 1}}
	l.Set(load)
	return l
}

// On returns l for one connection of a node.
func (l *Limiter) On(terms Terms) *Limiter { return &Limiter{l.bounds, terms} }

// Within confines the endpoint's connections to hosts, and returns l. It must come before any use.
func (l *Limiter) Within(hosts Hosts) *Limiter {
	l.hosts = hosts
	return l
}

// Hosts returns where the endpoint's connections may go.
func (l *Limiter) Hosts() Hosts { return l.hosts }

func newRate(perSecond float64) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(perSecond), burst(perSecond))
}

func setRate(r *rate.Limiter, perSecond float64) {
	r.SetLimit(rate.Limit(perSecond))
	r.SetBurst(burst(perSecond))
}

// burst is a tenth of a second's allowance, so that no second sees much more than the limit.
func burst(perSecond float64) int { return max(1, int(perSecond/10)) }

// Set changes the bounds. The byte cap binds at once; requests already under way keep the other old ones.
func (l *Limiter) Set(load api.Load) {
	load.Timeout = cmp.Or(load.Timeout, api.DefaultTimeout)
	l.mu.Lock()
	defer l.mu.Unlock()
	if load.Concurrency != cap(l.slots) {
		l.slots = make(chan struct{}, load.Concurrency)
	}
	l.load = load
	l.setRates()
}

// setRates is called under l.mu.
func (l *Limiter) setRates() {
	setRate(l.rate, l.part*l.load.RequestsPerSecond)
	setRate(l.background, l.part*l.load.RequestsPerSecond/2)
	if perSecond := l.part * float64(l.load.BytesPerSecond); perSecond == 0 {
		l.bytes.Store(nil)
	} else if limit := l.bytes.Load(); limit == nil || limit.Limit() != rate.Limit(perSecond) {
		l.bytes.Store(newRate(perSecond))
	}
}

// Load returns the bounds in force.
func (l *Limiter) Load() api.Load {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load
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
	switch {
	case l.Barred != nil:
		return nil, l.Barred
	case l.allotment != nil:
		return l.allotment.leave, l.allotment.enter(ctx)
	}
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

// ReserveChannel takes one of the endpoint's places for a live channel, if any is free.
func (l *Limiter) ReserveChannel() (release func(), ok bool) {
	if l.allotment != nil {
		return l.allotment.reserveChannel()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.channels >= l.load.Channels {
		return nil, false
	}
	l.channels++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.channels--
	}, true
}

// pace waits until the rate allows a request that counts as cost requests.
func (l *Limiter) pace(ctx context.Context, cost int) error {
	if err := wait.Sleep(ctx, onTheBeat(l.reserve(l.rate, cost))); err != nil || l.allotment == nil {
		return err
	}
	return l.allotment.awaitRenewal(ctx)
}

// onTheBeat lengthens a wait a little, so that waiting requests leave together: waking costs more than a small request does.
// The bucket holds what comes due meanwhile, so the rate stays the same.
func onTheBeat(delay time.Duration) time.Duration {
	const beat = 40 * time.Millisecond
	if delay <= 0 {
		return 0
	}
	now := time.Now()
	return now.Add(delay + beat - 1).Truncate(beat).Sub(now)
}

// giveWay waits until a request of that priority may join the others in their queue.
func (l *Limiter) giveWay(ctx context.Context, priority Priority, cost int) error {
	if priority == Foreground {
		return nil
	}
	return wait.Sleep(ctx, l.reserve(l.background, cost))
}

// reserve takes n tokens, which may be more than a burst, and returns when the last is due.
// The lock keeps them together, as requests whose tokens were mixed would all leave late.
func (l *Limiter) reserve(r *rate.Limiter, n int) (delay time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; n > 0; n -= r.Burst() {
		delay = r.ReserveN(time.Now(), min(n, r.Burst())).Delay()
	}
	return delay
}
