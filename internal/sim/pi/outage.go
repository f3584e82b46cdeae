package pi

import (
	"maps"
	"slices"
	"time"
)

// Restart drops all channels and returns at once. The server answers 503 for
// downFor, while the administrator's methods go on working. It comes back with
// a Shutdown event, stamped when it stopped, on each point that has shutdown=1
// and is not generated.
func (s *Server) Restart(downFor time.Duration) {
	stopped, ids := s.stop()
	if downFor <= 0 {
		s.start(stopped, ids)
		return
	}
	time.AfterFunc(downFor, func() { s.start(stopped, ids) })
}

// stop returns the server's time and the points that exist at it.
func (s *Server) stop() (ticks, []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restarts.Add(1)
	for ch := range s.archive.feed.channels {
		s.archive.feed.close(ch)
	}
	return s.archive.now(), slices.Collect(maps.Keys(s.archive.byID))
}

func (s *Server) start(stopped ticks, ids []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.archive
	for _, id := range ids {
		if p := a.byID[id]; p != nil && p.seed == 0 && shutdown.get(p).(bool) && !s.quirks.has(noShutdownEvents) {
			a.insert(p, systemEvent(a.onGrid(stopped), stateShutdown))
		}
	}
	a.listings.clear()
	s.started = a.now()
	s.archiveUsed.Store(false)
	s.restarts.Add(-1)
}

// SetClockOffset sets the server's clock to ours plus d. Generated values end
// at the server's now, so setting the clock back takes the newest ones away.
func (s *Server) SetClockOffset(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := time.Duration(s.archive.clockOffset.Swap(int64(d)))
	s.started += ticksIn(d - before)
}

// HideRange takes an archive offline: reads succeed without the events in the
// range, both ends included. Writes, channels' changes and [Server.Events] are
// not affected. A new range replaces the last, and two zero times hide nothing.
func (s *Server) HideRange(from, to time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archive.hiddenFrom, s.archive.hiddenUntil = ticksOf(from), ticksOf(to)+1
}
