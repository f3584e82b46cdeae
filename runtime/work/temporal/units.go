package temporal

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// units is those that Temporal has started on this node, by ticket.
type units struct {
	mu       sync.Mutex
	byTicket map[string]*unit
	running  sync.WaitGroup
	// closed says that the node takes no more, and last is those that it had then.
	closed bool
	last   []string
}

type unit struct {
	askedAt time.Time
	// cancel is nil until its placement has been seen.
	cancel context.CancelFunc
	ended  chan struct{}
}

// runUnit is a unit's activity. The unit runs for as long as the store has its placement, and so passes from
// one attempt to the next: an outage of Temporal leaves no gap in its feed.
func (r *Runner) runUnit(attempt activity.Info, ticket string) error {
	ended := r.units.ask(ticket)
	r.pokes.Raise()
	return r.beating(r.member, attempt, func(ctx context.Context, _ <-chan struct{}) error {
		select {
		case <-ended:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (u *units) ask(ticket string) (ended <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byTicket == nil {
		u.byTicket = map[string]*unit{}
	}
	if u.byTicket[ticket] == nil {
		u.byTicket[ticket] = &unit{askedAt: time.Now(), ended: make(chan struct{})}
	}
	return u.byTicket[ticket].ended
}

// follow starts and stops units as placements that were read after a time say, and returns the tickets to release.
func (u *units) follow(ctx context.Context, placements []store.Placement, readAfter time.Time, run func(context.Context, work.Unit), ended func()) (release []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	kept := map[string]store.Placement{}
	for _, p := range placements {
		if !p.Stopping && ctx.Err() == nil {
			kept[p.Ticket] = p
		} else if u.byTicket[p.Ticket] == nil {
			release = append(release, p.Ticket)
		}
	}
	for ticket, one := range u.byTicket {
		end := func() {
			delete(u.byTicket, ticket)
			close(one.ended)
			ended()
		}
		switch p, placed := kept[ticket]; {
		case placed && one.cancel == nil && !u.closed:
			var unitCtx context.Context
			unitCtx, one.cancel = context.WithCancel(ctx)
			u.running.Go(func() {
				run(unitCtx, p.Unit)
				u.mu.Lock()
				defer u.mu.Unlock()
				if end(); ctx.Err() != nil {
					u.last = append(u.last, ticket)
				}
			})
		case placed || one.askedAt.After(readAfter):
		case one.cancel != nil:
			one.cancel()
		default:
			end()
		}
	}
	return release
}

// wait returns once all have stopped, and lets no more start.
func (u *units) wait() {
	u.mu.Lock()
	u.closed = true
	u.mu.Unlock()
	u.running.Wait()
}

func (u *units) leaving() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.closed
}

// attend keeps the node and the store in step until it leaves, or has been replaced. Its units run while serving lasts.
func (r *Runner) attend(serving context.Context) error {
	a := attendance{Runner: r, serving: serving}
	for last := false; !last; {
		last = r.pokes.Await(r.member, attendEvery) != nil // once more, to release the units that have just stopped
		patience := callPatience
		if last {
			patience = aWhile
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(serving), patience)
		err := a.once(ctx)
		if cancel(); errors.Is(err, store.ErrReplaced) {
			return err
		} else if err != nil {
			r.Log.Debug("cannot attend", "error", err) // the database's lock tells of an outage
		}
	}
	return nil
}

type attendance struct {
	*Runner
	serving context.Context
	// wanted is the work as it stood at asked. It is nil while there is a dispatcher to follow it.
	wanted map[work.Unit]string
	asked  int64
}

func (a *attendance) once(ctx context.Context) error {
	if err := a.standIn(ctx); err != nil {
		return err
	}
	self, started := a.self, time.Now()
	self.Leaving = a.serving.Err() != nil
	var release []string
	err := a.Member.Attend(ctx, self, func(placements []store.Placement) {
		for i, p := range placements {
			placements[i].Stopping = p.Stopping || (a.wanted != nil && a.wanted[p.Unit] != p.Version)
		}
		release = a.units.follow(a.serving, placements, started, func(ctx context.Context, unit work.Unit) { work.Repeat(ctx, a.worker, unit, a.Log) }, a.pokes.Raise)
	})
	for i := 0; i < len(release) && err == nil; i++ {
		a.nudged.Store(true)
		err = a.Member.Release(ctx, release[i])
	}
	if err == nil && a.nudged.Swap(false) {
		if _, err = a.Member.Ask(ctx); err != nil {
			a.nudged.Store(true)
		}
	}
	return err
}

// standIn finds what is no longer wanted while Temporal is out of reach. A pause or a destroy must stop work even then.
func (a *attendance) standIn(ctx context.Context) error {
	if a.Trouble() == nil {
		a.wanted = nil
		return nil
	}
	state, err := a.Member.Dispatch(ctx)
	if err != nil || (a.wanted != nil && state.Asked == a.asked) {
		return err
	}
	nodes, err := a.Member.Nodes(ctx)
	if err != nil {
		return err
	}
	assignments, err := a.worker.Assignments(ctx, work.Crew{Nodes: nodes})
	if err == nil {
		a.wanted, a.asked = work.Versions(assignments), state.Asked
	}
	return err
}
