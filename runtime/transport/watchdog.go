package transport

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// watchdog ends an attempt, or a socket, whose connection makes no progress. A limit on
// the total time would fail a large reply on a thin link, however often it were tried.
type watchdog struct {
	// ctx is for the requests that are watched. A stall ends it.
	ctx    context.Context
	cancel context.CancelCauseFunc
	base   http.RoundTripper

	mu       sync.Mutex
	timer    *time.Timer
	patience time.Duration
	armed    bool
	// excused counts the reads and writes that are waiting for the byte cap.
	excused int
}

// newWatchdog returns one that starts counting with its first request.
func newWatchdog(ctx context.Context, base http.RoundTripper, patience time.Duration) *watchdog {
	w := &watchdog{base: base, patience: patience}
	w.ctx, w.cancel = context.WithCancelCause(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			if wire := wireUnder(got.Conn); wire != nil {
				wire.watch.Store(w)
			}
			w.progress()
		},
	}))
	w.timer = time.AfterFunc(patience, w.expire)
	w.timer.Stop()
	return w
}

// RoundTrip sends a request that was made with w.ctx. The watch goes on while its reply is read.
func (w *watchdog) RoundTrip(r *http.Request) (*http.Response, error) {
	w.restart(func() { w.armed = true })
	response, err := w.base.RoundTrip(r)
	return response, w.explain(err)
}

// restart applies a change, and counts from now if there is anything to wait for.
func (w *watchdog) restart(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.armed && w.excused == 0 {
		w.timer.Reset(w.patience)
	} else {
		w.timer.Stop()
	}
}

func (w *watchdog) arm(patience time.Duration) {
	w.restart(func() { w.armed, w.patience = true, patience })
}

func (w *watchdog) disarm()   { w.restart(func() { w.armed = false }) }
func (w *watchdog) progress() { w.restart(func() {}) }

// excuse waits for d, which is not held against the connection.
func (w *watchdog) excuse(d time.Duration) {
	w.restart(func() { w.excused++ })
	_ = wait.Sleep(w.ctx, d) // whoever ended the watch also closes or reuses the connection
	w.restart(func() { w.excused-- })
}

func (w *watchdog) stop() {
	w.disarm()
	w.cancel(nil)
}

func (w *watchdog) expire() {
	// Whatever stalled this connection has probably stalled the idle ones, and each would cost another timeout.
	(&http.Client{Transport: w.base}).CloseIdleConnections()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancel(&StallError{For: w.patience})
}

// explain replaces an error that a stall or a dropped connection has caused.
func (w *watchdog) explain(err error) error {
	if stall, ok := errors.AsType[*StallError](context.Cause(w.ctx)); ok && err != nil {
		return stall
	}
	return explainDrop(err)
}
