package pi

import (
	"sync/atomic"
	"time"
)

const (
	// heartbeatRate counts the server's polling intervals, which are a second unless its administrator chose otherwise.
	// Heartbeats are much of what quiet tags cost.
	heartbeatRate = 10
	// gapsOfPatience exceeds the wait for a heartbeat even if the gap that was seen is one interval.
	gapsOfPatience = heartbeatRate + 2
	leastPatience  = gapsOfPatience * time.Second
	mostPatience   = 10 * time.Minute
)

// patience is how long a channel may be silent. No call tells the polling interval, so
// it is learned: a silence doubles the patience, and messages bring it back to their pace.
type patience struct {
	least time.Duration
	// latest is where a new channel starts.
	latest atomic.Int64
	// beat is the time between heartbeats, once one has been heard.
	beat atomic.Int64
}

func (p *patience) initial() time.Duration { return max(p.least, time.Duration(p.latest.Load())) }

// afterMessage allows for one heartbeat to be late by more than another.
func (p *patience) afterMessage(current, gap time.Duration, heartbeat bool) time.Duration {
	beat, enough := time.Duration(p.beat.Load()), gapsOfPatience*gap
	if heartbeat {
		beat = fallTo(beat, gap)
		p.beat.Store(int64(beat))
	}
	if beat > 0 {
		enough = min(enough, beat*5/2)
	}
	return p.share(fallTo(current, enough))
}

// fallTo rises at once but falls slowly, since gaps are too short between messages that were held up and arrive together.
func fallTo(current, next time.Duration) time.Duration { return max(next, current/5*4) }

func (p *patience) afterSilence(current time.Duration) { p.share(2 * current) }

func (p *patience) share(d time.Duration) time.Duration {
	d = max(p.least, min(d, mostPatience))
	p.latest.Store(int64(d))
	return d
}
