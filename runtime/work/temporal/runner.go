package temporal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

const (
	attendEvery = 500 * time.Millisecond
	// aWhile is enough for a few calls, where nothing depends on them.
	aWhile = 3 * time.Second
	// syncPatience outlasts the loss of the dispatcher, and of a node whose unit is to stop.
	syncPatience = 2 * time.Minute
	// activitySlots is beyond any number of units, as they never end to make room.
	activitySlots = 100_000
)

// Worker is the work itself.
type Worker interface {
	work.Worker
	// Answer carries out a request that another node has left in the store.
	Answer(ctx context.Context, callID string) error
}

// Config is what a Runner is made from.
type Config struct {
	Settings
	Member  *store.Member
	StoreID string
	Log     *slog.Logger
}

// Runner is one node of a cluster.
type Runner struct {
	Config
	client client.Client
	self   store.Node
	worker Worker

	// member lasts from Join until Leave, which is longer than the node takes units.
	member context.Context
	end    context.CancelFunc
	ending sync.WaitGroup
	// own polls the node's queue.
	own worker.Worker

	units units
	pokes wait.Signal
	// nudged says that the dispatcher has yet to be told of a change.
	nudged  atomic.Bool
	trouble atomic.Pointer[error]
	heardAt atomic.Pointer[time.Time]
}

// Join makes the runtime a node, unless admit refuses the others. It then gets the keys to tell them of. Call Leave when it is done.
func Join(ctx context.Context, config Config, self store.Node, admit func(others []store.Node) (keys []string, err error)) (_ *Runner, err error) {
	r := &Runner{Config: config, self: self, pokes: wait.NewSignal()}
	if r.client, err = config.dial(ctx, self.Name, config.Log); err != nil {
		return nil, err
	}
	r.heardAt.Store(new(time.Time))
	if err = r.awaitTheDead(ctx); err == nil {
		err = r.Member.Enrol(ctx, func(others []store.Node) (_ store.Node, err error) {
			if others, err = r.meet(ctx, others); err == nil {
				r.self.Keys, err = admit(others)
			}
			if err == nil {
				err = r.start(ctx, r.Member.ID, presenceActivity, r.Member.ID)
			}
			return r.self, err
		})
	}
	if err != nil {
		r.client.Close()
		return nil, err
	}
	r.member, r.end = context.WithCancel(context.WithoutCancel(ctx))
	return r, nil
}

// awaitTheDead waits to see whether the nodes that are in the way have only just died.
func (r *Runner) awaitTheDead(ctx context.Context) error {
	for deadline := time.Now().Add(store.ForfeitAfter + time.Second); time.Now().Before(deadline); {
		nodes, err := r.Member.Nodes(ctx)
		if err != nil {
			return err
		}
		if _, refusal := r.meet(ctx, nodes); refusal == nil || wait.Sleep(ctx, attendEvery) != nil {
			break
		}
	}
	return ctx.Err()
}

// isRival is sooner sure of a predecessor in the same home, whose lock this process has.
func (r *Runner) isRival(n store.Node) bool {
	return n.Name == r.self.Name && n.Attending() && (n.Place != r.self.Place || !n.Quiet())
}

// meet returns the other nodes that are still there, and refuses those that this one cannot work with.
func (r *Runner) meet(ctx context.Context, nodes []store.Node) (others []store.Node, err error) {
	for _, n := range nodes {
		switch {
		case r.isRival(n):
			return nil, fmt.Errorf("the cluster has a running node named %q; give each its own --node", n.Name)
		case n.Name == r.self.Name:
			err = r.terminate(ctx, presenceActivity, n.ID)
		case n.Attending() && !n.Leaving:
			var known bool
			if known, _, err = r.presence(ctx, n.ID); err == nil && !known {
				return nil, fmt.Errorf("the node %q shares this database, but uses another Temporal server or namespace; give every node the same", n.Name)
			}
			others = append(others, n)
		}
		if err != nil {
			return nil, fmt.Errorf("reach Temporal: %w", err)
		}
	}
	return others, nil
}

// Serve takes units until ctx ends, and returns when all have stopped. The node says that it listens at address.
func (r *Runner) Serve(ctx context.Context, w Worker, address string) error {
	asked := ctx
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.worker, r.self.Address = w, address
	r.ending.Go(func() { stop(r.attend(ctx)) })
	r.ending.Go(r.stayKnown)
	r.own = r.newWorker(r.Member.ID, activitySlots, stop, map[string]func(activity.Info, string) error{
		presenceActivity: r.bePresent, unitActivity: r.runUnit, callActivity: r.answer,
	})
	// With its one slot taken, the dispatcher's node does not poll. If it froze, such a poll could be handed its successor.
	common := r.newWorker(everyNode, 1, stop, map[string]func(activity.Info, string) error{
		dispatchActivity: func(attempt activity.Info, _ string) error { return r.dispatchIfCurrent(ctx, attempt) },
	})
	if err := errors.Join(r.own.Start(), common.Start()); err != nil {
		stop(err)
	}
	<-ctx.Done()
	r.pokes.Raise()
	common.Stop()
	r.units.wait()
	if asked.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

func (r *Runner) newWorker(nodeID string, slots int, fail func(error), activities map[string]func(activity.Info, string) error) worker.Worker {
	w := worker.New(r.client, r.queueOf(nodeID), worker.Options{
		MaxConcurrentActivityExecutionSize: slots, WorkerStopTimeout: aWhile, DisableEagerActivities: true,
		OnFatalError: func(err error) { fail(fmt.Errorf("poll Temporal: %w", err)) },
	})
	w.RegisterWorkflowWithOptions(keep, workflow.RegisterOptions{Name: workflowName})
	for name, run := range activities {
		w.RegisterActivityWithOptions(func(ctx context.Context, id string) error {
			if run(activity.GetInfo(ctx), id) != nil {
				return errInterrupted
			}
			return nil
		}, activity.RegisterOptions{Name: name})
	}
	return w
}

// Leave takes the node out of the cluster. Whatever of that fails, the others do when they find it gone.
func (r *Runner) Leave() {
	defer r.client.Close()
	r.end()
	r.ending.Wait()
	if r.own != nil {
		r.own.Stop()
	}
	ctx, cancel := context.WithTimeout(context.Background(), aWhile)
	defer cancel()
	_ = r.Member.Leave(ctx)
	_ = r.terminate(ctx, presenceActivity, r.Member.ID)
	for _, ticket := range r.units.last {
		_ = r.terminate(ctx, unitActivity, ticket)
	}
}

// bePresent is the activity whose heartbeats show that the node is alive.
func (r *Runner) bePresent(attempt activity.Info, _ string) error {
	r.beat(r.member, attempt, func(err error) {
		if r.noteTemporal(err); err == nil {
			r.heardAt.Store(new(time.Now()))
		}
	})
	return errInterrupted
}

// stayKnown starts the two lasting workflows again if they are gone, as when Temporal has lost its database.
func (r *Runner) stayKnown() {
	var checkedAt time.Time
	for pause := time.Duration(0); wait.Sleep(r.member, pause) == nil; pause = beatEvery {
		if time.Since(*r.heardAt.Load()) < 2*beatEvery && time.Since(checkedAt) < recheckEvery {
			continue
		}
		err := r.start(r.member, r.Member.ID, presenceActivity, r.Member.ID)
		if err == nil {
			err = r.start(r.member, everyNode, dispatchActivity, everyNode)
		}
		if checkedAt = time.Now(); r.member.Err() == nil {
			r.noteTemporal(err)
		}
	}
}

func (r *Runner) noteTemporal(err error) {
	if err == nil {
		if r.trouble.Swap(nil) != nil {
			r.Log.Info("Temporal is back")
		}
		return
	}
	err = fmt.Errorf("the node %s cannot reach Temporal, so work that is running goes on, but none starts or moves: %w", r.self.Name, err)
	if r.trouble.Swap(&err) == nil {
		r.Log.Warn("Temporal is out of reach", "error", err)
	}
}

// Trouble returns why the node cannot reach Temporal, or nil if it can.
func (r *Runner) Trouble() error {
	if err := r.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// Nudge tells the dispatcher that the work has changed.
func (r *Runner) Nudge() {
	r.nudged.Store(true)
	r.pokes.Raise()
}

// Sync returns once the running units are those that the store asks for. Without Temporal, it gives each node time to stop its own.
func (r *Runner) Sync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	asked, err := r.Member.Ask(ctx)
	if err != nil {
		r.Nudge()
		return
	}
	for started := time.Now(); wait.Sleep(ctx, 50*time.Millisecond) == nil && (r.Trouble() == nil || time.Since(started) < aWhile) && !r.units.leaving(); {
		if state, err := r.Member.Dispatch(ctx); err == nil && state.Settled >= asked {
			return
		}
	}
}

// Call has another node answer a request that is in the store. abandon is for one that it may never come to.
func (r *Runner) Call(ctx context.Context, nodeID, callID string) (abandon func(), err error) {
	return func() { _ = r.terminate(r.member, callActivity, callID) }, r.start(ctx, nodeID, callActivity, callID)
}

// answer outlasts its attempt, so that an outage of Temporal does not cut an apply short.
func (r *Runner) answer(attempt activity.Info, callID string) error {
	return r.beating(r.member, attempt, func(context.Context, <-chan struct{}) error { return r.worker.Answer(r.member, callID) })
}
