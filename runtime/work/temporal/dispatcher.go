package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

const (
	roundEvery   = 250 * time.Millisecond
	rollEvery    = time.Second
	recheckEvery = 30 * time.Second
	// A node that misses heartbeats but reaches the store is still doing its work, and gets this long to come back.
	absencePatience = 15 * time.Second
	// stopPatience is how long a unit that has been recalled may hold up the others.
	stopPatience = time.Minute
	// expectBack is how long a lost node is shown, and how long tasks keep the shards for one that has gone.
	expectBack = time.Hour
)

var errDeposed = errors.New("another dispatcher has begun")

// dispatcher gives each unit to a node. All that it knows is in the store, so any node can take over.
type dispatcher struct {
	*Runner
	term store.Term
	crew work.Crew
	// absent has the time from which each node's heartbeats have been missed.
	absent                       map[string]time.Time
	rolledAt, plannedAt, readyAt time.Time

	// These three are the plan for the work as it stood at asked.
	assignments []work.Assignment
	versions    map[work.Unit]string
	nodes       map[work.Unit]string
	asked       int64
	// stale says that the plan must be made again, and settled that it has been carried out.
	stale, settled bool

	// started holds the tickets whose workflows are known to exist, and recalledAt when each was asked to stop.
	started    map[string]bool
	recalledAt map[string]time.Time
}

// dispatchIfCurrent is the dispatcher's activity. A node that wakes can find an attempt that
// was given up long ago, and must not depose the one that has followed it.
func (r *Runner) dispatchIfCurrent(ctx context.Context, attempt activity.Info) error {
	return r.beating(ctx, attempt, func(ctx context.Context, accepted <-chan struct{}) error {
		select {
		case <-accepted:
			return r.dispatch(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// dispatch never succeeds.
func (r *Runner) dispatch(ctx context.Context) error {
	term, err := r.Member.BeginTerm(ctx)
	if err != nil {
		return err
	}
	r.Log.Info("this node now hands out the work")
	d := &dispatcher{Runner: r, term: term, absent: map[string]time.Time{}, stale: true}
	for failing := false; ; {
		roundCtx, cancel := context.WithTimeout(ctx, stopPatience)
		err := d.round(roundCtx)
		if cancel(); errors.Is(err, errDeposed) || wait.Sleep(ctx, roundEvery) != nil {
			return errInterrupted
		}
		if err != nil {
			// What was missed during an outage says nothing of a node.
			if clear(d.absent); !failing {
				r.Log.Warn("cannot hand out the work", "error", err)
			}
		}
		failing = err != nil
	}
}

func (d *dispatcher) round(ctx context.Context) error {
	state, err := d.Member.Dispatch(ctx)
	if err != nil {
		return err
	}
	if state.Term != d.term.Number {
		return errDeposed
	}
	changed := state.Asked != d.asked || time.Since(d.plannedAt) >= recheckEvery
	if changed || time.Since(d.rolledAt) >= rollEvery {
		if err := d.callRoll(ctx); err != nil {
			return err
		}
	}
	if d.stale = d.stale || changed; !d.stale && d.settled {
		return nil
	}
	placements, err := d.Member.Placements(ctx)
	if err == nil && d.stale {
		err = d.plan(ctx, state.Asked, placements)
	}
	if err != nil {
		return err
	}
	done, err := d.carryOut(ctx, placements)
	if err == nil && done {
		err = d.term.Settle(ctx, d.asked)
	}
	d.settled = done && err == nil
	return err
}

// callRoll asks Temporal which nodes are alive, and records what has changed.
func (d *dispatcher) callRoll(ctx context.Context) error {
	nodes, err := d.Member.Nodes(ctx)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = d.judge(ctx, &nodes[i])
	}
	if err != nil {
		return err
	}
	if !slices.EqualFunc(nodes, d.crew.Nodes, func(a, b store.Node) bool { return a.ID == b.ID && a.Lost == b.Lost && a.Leaving == b.Leaving }) {
		d.stale, d.readyAt = true, time.Now()
	}
	d.crew, d.rolledAt = work.Crew{Nodes: nodes, Settled: time.Since(d.readyAt) >= expectBack}, time.Now()
	return nil
}

func (d *dispatcher) judge(ctx context.Context, n *store.Node) error {
	_, alive, err := d.presence(ctx, n.ID)
	since, missed := d.absent[n.ID]
	switch {
	case err != nil:
		return err
	case alive:
		if delete(d.absent, n.ID); !n.Lost {
			return nil
		}
		d.Log.Info("a node has joined", "node", n.Name)
	case n.Lost && n.Silence > expectBack:
		return errors.Join(d.terminate(ctx, presenceActivity, n.ID), d.term.Forget(ctx, n.ID))
	case n.Lost:
		return nil
	case !missed:
		d.absent[n.ID] = time.Now()
		return nil
	case time.Since(since) < rollEvery || (!n.Quiet() && time.Since(since) < absencePatience):
		return nil
	default:
		delete(d.absent, n.ID)
		d.Log.Warn("a node is lost, and its work goes to the others", "node", n.Name)
		if err := d.term.Disconnect(ctx, n.ID); err != nil {
			d.Log.Warn("cannot end a lost node's connections; give every node the same database role", "node", n.Name, "error", err)
		}
	}
	n.Lost = !alive
	return d.term.MarkLost(ctx, n.ID, n.Lost)
}

func (d *dispatcher) plan(ctx context.Context, asked int64, placements []store.Placement) error {
	assignments, err := d.worker.Assignments(ctx, d.crew)
	if err != nil {
		return err
	}
	if d.nodes == nil {
		d.nodes = map[work.Unit]string{}
		for _, p := range placements {
			d.nodes[p.Unit] = p.NodeID
		}
	}
	d.assignments, d.versions, d.nodes = assignments, work.Versions(assignments), d.crew.Spread(assignments, d.nodes)
	d.asked, d.plannedAt, d.stale, d.settled = asked, time.Now(), false, false
	return nil
}

// carryOut takes the placements a step towards the plan, and reports whether they have reached it.
func (d *dispatcher) carryOut(ctx context.Context, placements []store.Placement) (done bool, err error) {
	started, recalledAt, taken := map[string]bool{}, map[string]time.Time{}, map[work.Unit]bool{}
	var toStart []store.Placement
	outdated := false
	for _, p := range placements {
		at := slices.IndexFunc(d.crew.Nodes, func(n store.Node) bool { return n.ID == p.NodeID })
		since, recalled := d.recalledAt[p.Ticket]
		switch {
		case at < 0:
			err = d.revoke(ctx, p, "its node has stopped")
		case d.crew.Nodes[at].Lost:
			err = d.revoke(ctx, p, fmt.Sprintf("its node, %s, was lost", d.crew.Nodes[at].Name))
		case recalled && time.Since(since) > stopPatience:
			err = d.revoke(ctx, p, fmt.Sprintf("it did not stop in time on the node %s", d.crew.Nodes[at].Name))
		case p.Stopping || d.versions[p.Unit] != p.Version || d.nodes[p.Unit] != p.NodeID:
			if !recalled {
				since, err = time.Now(), d.term.Recall(ctx, p)
			}
			recalledAt[p.Ticket], taken[p.Unit], outdated = since, true, outdated || d.versions[p.Unit] != p.Version
		default:
			taken[p.Unit], toStart = true, append(toStart, p)
		}
		if err != nil {
			return false, err
		}
	}
	d.recalledAt = recalledAt
	// None starts before the outdated have stopped, since a tag may be passing from one unit to another.
	for _, a := range d.assignments {
		if node := d.nodes[a.Unit]; node != "" && !taken[a.Unit] && !outdated {
			p := store.Placement{Unit: a.Unit, NodeID: node, Ticket: rand.Text(), Version: a.Version}
			if err := d.term.Place(ctx, p); err != nil {
				return false, err
			}
			toStart = append(toStart, p)
		}
	}
	for _, p := range toStart {
		if started[p.Ticket] = true; !d.started[p.Ticket] {
			if err := d.start(ctx, p.NodeID, unitActivity, p.Ticket); err != nil {
				return false, err
			}
		}
	}
	d.started = started
	return len(recalledAt) == 0, d.term.Tidy(ctx)
}

func (d *dispatcher) revoke(ctx context.Context, p store.Placement, why string) error {
	// A schedule has no gap to explain, and would show this as a failure.
	if p.Kind != api.KindTask && p.Kind != api.KindView {
		why = ""
	}
	if err := d.terminate(ctx, unitActivity, p.Ticket); err != nil {
		return err
	}
	if !slices.ContainsFunc(d.crew.Nodes, func(n store.Node) bool { return n.ID == p.NodeID }) {
		_ = d.term.Disconnect(ctx, p.NodeID) // as for one that is lost, it only spares a wait
	}
	return d.term.Revoke(ctx, p, why)
}
