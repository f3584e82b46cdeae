package service

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// idleExit is how long an embedded runtime stays with no work and no caller. A provider starts it again when needed.
const idleExit = 10 * time.Second

// activity tells whether anybody has called lately.
type activity struct{ open, total atomic.Int64 }

func (a *activity) track(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		a.open.Add(1)
		a.total.Add(1)
	case http.StateClosed, http.StateHijacked:
		a.open.Add(-1)
	default:
	}
}

// waitIdle returns once there has been neither work nor a caller for idleExit, or ctx ends.
func (a *activity) waitIdle(ctx context.Context, busy func() bool) {
	ticks := time.Tick(idleExit / 10)
	for seen, since := int64(0), time.Now(); time.Since(since) < idleExit; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if total := a.total.Load(); total != seen || a.open.Load() > 0 || busy() {
			seen, since = total, time.Now()
		}
	}
}
