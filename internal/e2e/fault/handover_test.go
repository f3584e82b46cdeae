package fault

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The kills of a hand-over, in order.
var handOverKills = [...]string{"runtime: killed at the last write of a backfill", "runtime: killed at the first live write"}

// handOver kills the runtime on each side of one tag's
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

// around lets a write land, and returns when its reply may be sent.
func (h *handOver) around(write func()) {
	if h.done() {
		write()
		return
	}
	h.turn.Lock()
	defer h.turn.Unlock()
	write()
	// A view may put the two in one write.
	h.look(h.outlet == nil)
}

// watch serves a destination whose writes the test cannot come between. Its kills come a moment later.
func (h *handOver) watch() {
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for !h.done() && pause(h.t.Context(), scanEvery) {
			h.look(false)
		}
	})
	h.t.Cleanup(watcher.Wait)
}

// look kills the runtime if the moment has come. Unless it sees each write, the backfill's last and a live one may show together.
func (h *handOver) look(seesEachWrite bool) {
	if h.done() {
		return
	}
	have := h.destination.read(h.tag.Point)
	history, _ := slices.BinarySearchFunc(have, h.liveFrom, func(r record, at time.Time) int { return r.at.Compare(at) })
	live, first := len(have) > history, h.kills.Load() == 0
	if first && live && (seesEachWrite || history < h.backfill) {
		h.t.Errorf("%s went live with %d of %d values of its backfill at the destination", h.tag.Name, history, h.backfill)
	}
	if live || (first && history == h.backfill) {
		h.process.restart()
		h.hits.add(handOverKills[h.kills.Add(1)-1])
	}
}
