package fault

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The kills of a hand-over, in order.
var handOverKills = [...]string{"runtime: killed at the last write of a backfill", "runtime: killed at the first live write"}

// handOver serves the destination, and kills the runtime on each side of one tag's
// passage from backfill to live: after the write has landed, and before its reply.
type handOver struct {
	*round
	tag *tag
	// The tag joins before its source goes live, so its backfill is all but the newest event of its history.
	backfill int
	liveFrom time.Time

	// turn lets one write through at a time, so that it is known which one did what.
	turn  sync.Mutex
	kills atomic.Int32
}

func newHandOver(r *round, t *tag) *handOver {
	history := r.destination.expect(t.Point, r.plant.PI.Events(t.Name))
	return &handOver{round: r, tag: t, backfill: len(history) - 1, liveFrom: history[len(history)-1].at}
}

func (h *handOver) done() bool { return int(h.kills.Load()) == len(handOverKills) }

func (h *handOver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	server := h.destination.host().Server
	if h.done() || !h.destination.writes(r) {
		server.ServeHTTP(w, r)
		return
	}
	h.turn.Lock()
	defer h.turn.Unlock()
	reply := ask(server, r)
	if !h.done() && h.reached() {
		h.process.restart()
		h.hits.add(handOverKills[h.kills.Add(1)-1])
	}
	relay(w, reply)
}

// reached reports whether the moment for the next kill has come.
func (h *handOver) reached() bool {
	have := h.destination.read(h.tag.Point)
	history, _ := slices.BinarySearchFunc(have, h.liveFrom, func(r record, at time.Time) int { return r.at.Compare(at) })
	live := len(have) - history
	if h.kills.Load() > 0 {
		return live > 0
	}
	if live > 0 {
		h.t.Errorf("%s went live with %d of %d values of its backfill at the destination", h.tag.Name, history, h.backfill)
	}
	return live > 0 || history == h.backfill
}
