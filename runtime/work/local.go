package work

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	recheckEvery = 30 * time.Second
	firstRetry   = time.Second
	longestRetry = 30 * time.Second
	// A run that lasted this long got work done, so its failure is a new one.
	goodRun = 5 * time.Second
)

// Local runs each unit as a goroutine.
type Local struct {
	log      *slog.Logger
	requests chan chan struct{}
	nudges   wait.Signal
	stopped  chan struct{}
	busy     atomic.Bool
}

type running struct {
	version string
	cancel  context.CancelFunc
	done    chan struct{}
}

// NewLocal returns a runner that does nothing until Serve.
func NewLocal(log *slog.Logger) *Local {
	l := &Local{log: log, requests: make(chan chan struct{}), nudges: wait.NewSignal(), stopped: make(chan struct{})}
	l.busy.Store(true)
	return l
}

// Busy reports whether there is any work, or may be.
func (l *Local) Busy() bool { return l.busy.Load() }

// Sync returns once the running units are those that the store asks for. A unit must use Nudge instead.
func (l *Local) Sync(ctx context.Context) {
	done := make(chan struct{})
	select {
	case l.requests <- done:
		<-done
	case <-l.stopped:
	case <-ctx.Done():
		l.Nudge()
	}
}

// Nudge is Sync without the wait.
func (l *Local) Nudge() { l.nudges.Raise() }

// Serve runs the worker's units until ctx ends, and returns when all have stopped.
func (l *Local) Serve(ctx context.Context, w Worker) {
	defer close(l.stopped)
	units := map[Unit]running{}
	defer func() {
		for _, r := range units {
			<-r.done
		}
	}()
	for waiting := []chan struct{}(nil); ; {
		recheck := recheckEvery
		if err := l.reconcile(ctx, w, units); err != nil && ctx.Err() == nil {
			l.log.Error("cannot list the work", "error", err)
			recheck = firstRetry
		}
		for _, done := range waiting {
			close(done)
		}
		waiting = nil
		select {
		case done := <-l.requests:
			waiting = l.queuedBehind(done)
		case <-l.nudges:
		case <-time.After(recheck):
		case <-ctx.Done():
			return
		}
	}
}

// queuedBehind returns a request with all that wait behind it. One look at the store serves them all, and a look takes longer with each resource.
func (l *Local) queuedBehind(first chan struct{}) []chan struct{} {
	for all := []chan struct{}{first}; ; {
		select {
		case done := <-l.requests:
			all = append(all, done)
		default:
			return all
		}
	}
}

func (l *Local) reconcile(ctx context.Context, w Worker, units map[Unit]running) error {
	assignments, err := w.Assignments(ctx, Crew{})
	if err != nil {
		return err
	}
	l.busy.Store(len(assignments) > 0)
	wanted := Versions(assignments)
	var stopping []running
	for unit, r := range units {
		if version, ok := wanted[unit]; !ok || version != r.version {
			r.cancel()
			stopping = append(stopping, r)
			delete(units, unit)
		}
	}
	// None starts before these have stopped, since a tag may be passing from one unit to another.
	for _, r := range stopping {
		<-r.done
	}
	for unit, version := range wanted {
		if _, ok := units[unit]; !ok {
			unitCtx, cancel := context.WithCancel(ctx)
			r := running{version, cancel, make(chan struct{})}
			units[unit] = r
			go func() {
				defer close(r.done)
				Repeat(unitCtx, w, unit, l.log)
			}()
		}
	}
	return nil
}

// Repeat runs a unit again and again until ctx ends, and waits longer after each failure.
func Repeat(ctx context.Context, w Worker, unit Unit, log *slog.Logger) {
	for pause := firstRetry; ctx.Err() == nil; {
		started := time.Now()
		err := w.Run(ctx, unit)
		if err == nil || time.Since(started) > goodRun {
			pause = firstRetry
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		log.Warn("work failed", "kind", unit.Kind, "id", unit.ID, "error", err, "retry_in", pause)
		if wait.Sleep(ctx, pause) != nil {
			return
		}
		pause = min(2*pause, longestRetry)
	}
}
