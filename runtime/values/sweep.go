package values

import (
	"context"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

const (
	// recentDepth is how far back the second sweep goes.
	recentDepth = 24 * time.Hour
	// A step takes about stepLength of the budget, but no less than valuesPerTag from each tag.
	stepLength   = 5 * time.Second
	valuesPerTag = 50
	// A request and each tag in it cost the endpoints about as much as this many values.
	requestCost, tagCost = 100, 10
	leastPassLength      = 5 * time.Second
)

// sweep verifies and repairs all copied history, newest first and over and over, within the task's budget.
func (r *run) sweep(ctx context.Context) error {
	budget := r.Spec.VerifyBudget()
	if budget == 0 {
		return nil
	}
	state := &r.report.State
	for passStarted := time.Now(); ctx.Err() == nil; {
		completed, err := r.sweepStep(ctx, &state.All, series.MinTime, budget)
		if err != nil {
			return err
		}
		var farBack bool
		var recent series.Time
		r.locked(func() {
			recent = r.clock.now().Add(-recentDepth)
			farBack = state.All.Started != 0 && state.All.Reached < recent
		})
		if completed {
			_ = wait.Sleep(ctx, time.Until(passStarted.Add(max(leastPassLength, r.Spec.PollEvery()))))
			passStarted = time.Now()
		} else if farBack {
			if _, err := r.sweepStep(ctx, &state.Recent, recent, budget); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepStep takes a sweep one window further back, and reports whether that completed its pass.
func (r *run) sweepStep(ctx context.Context, sweep *store.Sweep, bottom series.Time, budget int) (completed bool, err error) {
	var window series.Range
	var started series.Time
	// Copying and repairing go first.
	for ready := false; !ready; {
		r.locked(func() {
			if ready = r.idle(historyLane, backlogLane, doubtedLane); ready {
				started, window, completed = r.queueSweep(sweep, bottom, float64(budget)*stepLength.Seconds())
			}
		})
		if !ready && wait.Sleep(ctx, tick) != nil {
			return false, ctx.Err()
		}
	}
	if err := r.drainSweep(ctx, budget); err != nil || ctx.Err() != nil {
		return false, err
	}
	r.locked(func() {
		r.amend(func(*store.TaskState) {
			if sweep.Started, sweep.Reached = started, window.From; completed {
				*sweep = store.Sweep{Passes: sweep.Passes + 1, CompletedAt: series.Now()}
			}
		})
	})
	return completed, nil
}

// queueSweep adds the sweep's next window, sized for about target values, to every stream. The caller holds r.mu.
func (r *run) queueSweep(sweep *store.Sweep, bottom series.Time, target float64) (started series.Time, window series.Range, last bool) {
	started, window.To = sweep.Started, sweep.Reached
	if started == 0 {
		started = r.grid.Next(r.clock.now())
		window.To = started
	}
	// What lies between the tags' own ends needs no reading.
	rest, lowest, highest := series.Range{From: r.grid.Slot(bottom), To: window.To}, window.To, series.MinTime
	extents, densities := make([]series.Range, len(r.streams)), make([]float64, len(r.streams))
	for i, s := range r.streams {
		if extent := rest.Clip(series.Range{From: s.copiedFrom(), To: s.copiedTo(r.grid)}); r.joined(s) && !extent.Empty() {
			extents[i], lowest, highest = extent, min(lowest, extent.From), max(highest, extent.To)
			if densities[i] = float64(s.Density); s.Density == 0 {
				densities[i] = s.live.density
			}
		}
	}
	if window = (series.Range{From: lowest, To: highest}); window.Empty() {
		return started, window, true
	}
	for target = max(target, valuesPerTag*float64(len(r.streams))); window.Length() > 2*r.grid.Step; {
		expected := 0.0
		for i, extent := range extents {
			expected += densities[i] * float64(extent.Clip(window).Length())
		}
		if expected <= target {
			break
		}
		window.From = r.grid.Slot(window.To.Add(-window.Length() / 2))
	}
	for _, s := range r.streams {
		if r.joined(s) && s.Error == "" {
			r.owe(s, sweepLane, s.copied(r.grid, window).Without(s.Owed)...)
		}
	}
	return started, window, window.From <= lowest
}

// drainSweep pays the sweep's ranges one request at a time.
func (r *run) drainSweep(ctx context.Context, budget int) error {
	// Tasks on the default budget take turns, or splitting a plant into many would multiply the load on it.
	turn := r.Route.sweeping
	if r.Spec.VerifyValuesPerSecond != nil {
		turn = make(places, 1)
	}
	for ctx.Err() == nil && r.sweepDue() {
		paid, err := holding(ctx, turn, func() (bool, error) { return r.sweepOnce(ctx, budget) })
		if err != nil {
			return err
		}
		if !paid {
			_ = wait.Sleep(ctx, hintPause)
		}
	}
	return nil
}

func (r *run) sweepDue() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.streams, func(s *stream) bool { return s.lanes[sweepLane] != nil })
}

// sweepOnce makes one request, if any is to be made, and waits out its cost.
func (r *run) sweepOnce(ctx context.Context, budget int) (paid bool, err error) {
	capacity := r.Source.Capacity()
	capacity.Values = min(capacity.Values, max(budget*int(stepLength/time.Second), valuesPerTag*capacity.Points))
	g := r.claim(sweepLane, capacity)
	if g == nil {
		return false, nil
	}
	started := time.Now()
	cost, err := holding(ctx, r.Route.bulk.batches, func() (int, error) {
		buffer, giveBack := borrow()
		defer giveBack()
		err := r.payGroup(ctx, r.Route.bulk, g, buffer)
		return buffer.Len() + requestCost + tagCost*len(g.claims), err
	})
	if err == nil {
		_ = wait.Sleep(ctx, time.Until(started.Add(time.Duration(cost)*time.Second/time.Duration(budget))))
	}
	return true, err
}
