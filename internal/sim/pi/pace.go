package pi

import (
	"context"
	"sync"
	"time"
)

// pacer is an archive that reads one request's values after another's, at a
// fixed speed. Unlike a token bucket it saves nothing up while it is idle.
type pacer struct {
	perSecond int

	mu        sync.Mutex
	busyUntil time.Time
}

// reserve returns how long it takes until that many more values have been read.
func (p *pacer) reserve(values int) time.Duration {
	if p.perSecond == 0 || values == 0 {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	wait := max(p.busyUntil.Sub(now), 0) + time.Duration(values)*time.Second/time.Duration(p.perSecond)
	p.busyUntil = now.Add(wait)
	return wait
}

// pause returns early if the client has gone.
func pause(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
