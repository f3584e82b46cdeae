package transport

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// linger is how long a node keeps its claim on an endpoint after its last request.
	linger = 3 * time.Second
	// turnLength is how long it keeps a slot while other nodes wait, since there are fewer slots than nodes.
	turnLength = time.Second
	// shortFor outlasts the time until a channel that was refused is asked for again.
	shortFor = 30 * time.Second
	// storePatience is how long a request waits for a node that has lost its store.
	storePatience = 15 * time.Second
)

var errUnvouched = errors.New("this node cannot reach its store, and so cannot tell how much of the endpoint's limits is its own")

// Claim is one node's part of an endpoint's limits. The claims of all nodes never add up to more than those.
type Claim struct {
	Node string `json:"node"`
	// Slots is of the concurrency, and Part is the fraction of the rates.
	Slots int     `json:"slots"`
	Part  float64 `json:"part"`
	// Channels is how many it may have open, and Open how many it has.
	Channels int `json:"channels"`
	Open     int `json:"open"`
	// Short says that it was lately refused a channel.
	Short bool `json:"short"`
}

// allotment lets a node's requests through in order, within its claim.
type allotment struct {
	// wake asks for a negotiation.
	wake func()

	mu             sync.Mutex
	slots, inUse   int
	channels, open int
	queue          []chan struct{}
	// until is when the claim lapses, unless it is negotiated again.
	usedAt, grantedAt, shortAt, until time.Time
}

// Divided makes l send nothing beyond what Negotiate has won it, and returns l. It must come before any use.
func (l *Limiter) Divided(wake func()) *Limiter {
	l.allotment = &allotment{wake: wake}
	return l
}

func (a *allotment) change(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for do(); len(a.queue) > 0 && a.inUse < a.slots; a.inUse++ {
		close(a.queue[0])
		a.queue = a.queue[1:]
	}
}

func (a *allotment) lapsed() (lapsed bool) {
	a.change(func() { lapsed = time.Now().After(a.until) })
	return lapsed
}

func (a *allotment) enter(ctx context.Context) (err error) {
	turn, unclaimed := make(chan struct{}), false
	if a.change(func() { a.queue, unclaimed = append(a.queue, turn), a.slots == 0 }); unclaimed {
		a.wake()
	}
	for err == nil {
		select {
		case <-turn:
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(storePatience):
			if a.lapsed() {
				err = errUnvouched
			}
		}
	}
	a.change(func() {
		if i := slices.Index(a.queue, turn); i >= 0 {
			a.queue = slices.Delete(a.queue, i, i+1)
		} else {
			a.inUse--
		}
	})
	return err
}

func (a *allotment) leave() { a.change(func() { a.inUse, a.usedAt = a.inUse-1, time.Now() }) }

func (a *allotment) reserveChannel() (release func(), ok bool) {
	a.change(func() {
		if ok = a.open < a.channels; ok {
			a.open++
		} else {
			a.shortAt = time.Now()
		}
	})
	return func() { a.change(func() { a.open-- }) }, ok
}

// awaitRenewal holds back a request of a node that was frozen or cut off, until that has learned what it still may do.
func (a *allotment) awaitRenewal(ctx context.Context) error {
	for started := time.Now(); a.lapsed(); {
		if time.Since(started) > storePatience {
			return errUnvouched
		}
		if err := wait.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Demand reports whether a divided limiter needs to negotiate, and whether requests are stuck until it has.
func (l *Limiter) Demand() (needed, stuck bool) {
	a := l.allotment
	a.change(func() {
		needed, stuck = a.slots+a.inUse+a.open+len(a.queue) > 0, a.slots == 0 && len(a.queue) > 0
	})
	return needed, stuck
}

// Negotiate moves a node's claim towards an equal part among those that use the endpoint, and renews it until a time.
// It gives up at once what is too much, and takes only what the others have given up. save reports false if the claims were out of date.
func (l *Limiter) Negotiate(node string, claims []Claim, until time.Time, save func([]Claim) (bool, error)) error {
	a, total, next := l.allotment, l.Load(), slices.Clone(claims)
	at := slices.IndexFunc(next, func(c Claim) bool { return c.Node == node })
	if at < 0 {
		at, next = len(next), append(next, Claim{Node: node})
	}
	held, crowded := next[at], len(next) > total.Concurrency
	next = slices.Delete(next, at, at+1)
	var won Claim
	a.change(func() {
		idle := a.inUse+len(a.queue) == 0
		if idle && a.open == 0 && time.Since(a.usedAt) >= linger {
			a.slots, a.channels = 0, 0
			return
		}
		if crowded && a.slots > 0 && (idle || time.Since(a.grantedAt) >= turnLength) {
			at = len(next)
		}
		won = fairClaim(next, at, Claim{Open: a.open, Short: time.Since(a.shortAt) < shortFor}, total)
		a.slots, a.channels = min(a.slots, held.Slots, won.Slots), min(a.channels, held.Channels, won.Channels)
		next = slices.Insert(next, at, Claim{node, max(won.Slots, a.inUse), won.Part, max(won.Channels, a.open), a.open, won.Short})
	})
	if won.Part < held.Part {
		l.scale(won.Part)
	}
	if !slices.Equal(next, claims) {
		if saved, err := save(next); !saved {
			return err
		}
	}
	l.scale(won.Part)
	a.change(func() {
		if a.slots == 0 {
			a.grantedAt = time.Now()
		}
		a.slots, a.channels, a.until = won.Slots, won.Channels, until
	})
	return nil
}

// fairClaim returns as much as the others leave of what is due to the node that stands at a place among them.
// It keeps its open channels. The others are divided among the nodes that are short of them, or if none is, among all.
func fairClaim(others []Claim, place int, won Claim, total api.Load) Claim {
	nodes, free, unopened := len(others)+1, Claim{Slots: total.Concurrency, Part: 1, Channels: total.Channels}, total.Channels-won.Open
	rivals, ahead := 0, 0
	for i, c := range others {
		free.Slots, free.Part, free.Channels, unopened = free.Slots-c.Slots, free.Part-c.Part, free.Channels-c.Channels, unopened-c.Open
		if c.Short && !won.Short {
			unopened = 0
		} else if c.Short == won.Short {
			if rivals++; i < place {
				ahead++
			}
		}
	}
	won.Slots, won.Part = max(0, min((total.Concurrency+len(others)-place)/nodes, free.Slots)), min(1/float64(nodes), free.Part)
	won.Channels = max(0, min(won.Open+max(0, unopened+rivals-ahead)/(rivals+1), free.Channels))
	// A request that is paced at a sliver of the rate would wait for long after more had come free.
	if won.Part < 0.5/float64(nodes) {
		won.Slots, won.Part = 0, 0
	}
	return won
}

// scale keeps the last rates for no part at all: no request starts then, and open sockets go on.
func (l *Limiter) scale(part float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if part > 0 && part != l.part {
		l.part = part
		l.setRates()
	}
}
