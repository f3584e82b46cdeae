package fault

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// snares is the route to a destination that has a protocol of its own.
type snares struct {
	// commits matches the message that makes a write land.
	commits func(message []byte) bool
	// snare is the one that is set, if any. turn keeps the faults from replacing each other's.
	snare atomic.Pointer[snare]
	turn  sync.Mutex
}

// snare ends the connection of each message that it matches.
type snare struct {
	matches func(message []byte) bool
	// applied lets the server act on the message first. stalls leaves it to the runtime to hang up.
	applied, stalls bool
	caught          atomic.Bool
}

func anyMessage([]byte) bool { return true }

func (n *snares) set(s *snare) (caught func() bool, remove func()) {
	n.turn.Lock()
	n.snare.Store(s)
	return s.caught.Load, func() {
		n.snare.Store(nil)
		n.turn.Unlock()
	}
}

func (n *snares) hold() (held func() bool, release func()) {
	return n.set(&snare{matches: n.commits, stalls: true})
}

func (n *snares) faults() []fault {
	brief := func(dice) time.Duration { return 0 }
	spring := func(matches func([]byte) bool, applied, stalls bool, lasts func(dice) time.Duration) injection {
		return func(ctx context.Context, d dice) error {
			caught, remove := n.set(&snare{matches: matches, applied: applied, stalls: stalls})
			defer remove()
			err := until(ctx, caught)
			pause(ctx, lasts(d))
			return err
		}
	}
	return []fault{
		{"destination: connection dropped", common, spring(anyMessage, false, false, brief)},
		{"destination: connection stalled", rare, spring(anyMessage, false, true, brief)},
		{"destination: commit dropped", common, spring(n.commits, false, false, brief)},
		{"destination: commit applied, then dropped", common, spring(n.commits, true, false, brief)},
		{"destination: commit applied, then stalled", rare, spring(n.commits, true, true, brief)},
		{"destination: long outage", rare, spring(anyMessage, false, false, longOutage)},
	}
}
