package fault

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

// web is the route to a destination that speaks HTTP.
type web struct {
	*round
	*link
	// writes reports whether a request stores values, and withdraws whether it deletes some.
	writes, withdraws func(*http.Request) bool
	// handsOver reports whether a write may be one of the hand-over's tag. Those take turns.
	handsOver func(*http.Request) bool
	// own are the faults that only this kind has.
	own []fault
}

func newWeb(r *round, host *plant.Host, writes, withdraws func(*http.Request) bool) *web {
	route := &web{round: r, writes: writes, withdraws: withdraws, handsOver: anyRequest}
	route.link = newLink(host, thin(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !writes(req) || !route.handsOver(req) {
			host.Server.ServeHTTP(w, req)
			return
		}
		var reply *httptest.ResponseRecorder
		r.handOver.around(func() { reply = ask(host.Server, req) })
		relay(w, reply)
	})))
	return route
}

func (w *web) hold() (held func() bool, release func()) {
	var caught atomic.Bool
	return caught.Load, w.set(&trap{matches: w.writes, lasts: time.Hour, answer: func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		caught.Store(true)
		plant.Stall(w, r)
	}})
}

func (w *web) faults() []fault {
	return slices.Concat(w.link.faults("destination"), w.own, []fault{
		{"destination: write applied, then dropped", common, w.brief(w.writes, always(applied(drop)))},
		{"destination: write applied, then stalled", rare, w.brief(w.writes, always(applied(stall)))},
		{"destination: write applied, then 5xx", common, w.brief(w.writes, func(d dice) answer { return applied(serverError(d)) })},
		{"destination: long outage", rare, func(ctx context.Context, d dice) error {
			return w.spring(ctx, &trap{matches: anyRequest, answer: pick(d, drop, serverError(d)), lasts: longOutage(d)})
		}},
		{"runtime: killed as a withdrawal lands", rare, w.killWithdrawing},
	})
}

// killWithdrawing then fails every tag, so that the next run sees the gap before it can learn that it made it.
func (w *web) killWithdrawing(ctx context.Context, _ dice) error {
	var killed atomic.Bool
	defer w.set(&trap{matches: w.withdraws, answer: applied(func(http.ResponseWriter, *http.Request, http.Handler) {
		killed.Store(true)
		w.process.restart()
	})})()
	afterKill := func(r *http.Request) bool { return killed.Load() && readsValues(r) }
	return w.sourceLink.spring(ctx, &trap{matches: afterKill, lasts: time.Second, answer: edited(streamErrors)})
}

// tokens is locked while the test reads, to keep its own token alive.
type tokens struct{ sync.Mutex }

func (t *tokens) revoked(expire func(), refusals func() int64) fault {
	return fault{"destination: tokens revoked", common, alone(new(sync.Mutex), func(ctx context.Context, _ dice) error {
		before := refusals()
		// A runtime that has just started has no token to lose. Revoking every new one
		// at once would be a refused login, though, which stops the endpoint on purpose.
		for ctx.Err() == nil {
			t.Lock()
			expire()
			t.Unlock()
			if pause(ctx, time.Second); refusals() > before {
				return nil
			}
		}
		return ctx.Err()
	})}
}
