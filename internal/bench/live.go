package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	liveTags  = 100_000
	liveEvery = 5 * time.Second
	warmUp    = 15 * time.Second
	// liveWindow is two of the default poll intervals, so that it holds their cost in its right share.
	liveWindow = 60 * time.Second
	// A value is inserted or edited each second of the window, hours back.
	correctedTag = "CORRECTED"
	corrections  = int(liveWindow / time.Second)
)

// arrivals notes when each value first reaches CDF.
type arrivals struct {
	mu sync.Mutex
	// Only values stamped from start up to end count, in milliseconds.
	start, end int64
	seen       map[string][]int64
	delays     []time.Duration
	// changed holds when each correction was made, by its timestamp.
	changed   map[int64]time.Time
	corrected []time.Duration
}

func (a *arrivals) note(externalID string, timestamps []int64) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, at := range timestamps {
		if !strings.HasSuffix(externalID, correctedTag) {
			if at >= a.start && at < a.end && !slices.Contains(a.seen[externalID], at) {
				a.seen[externalID], a.delays = append(a.seen[externalID], at), append(a.delays, now.Sub(time.UnixMilli(at)))
			}
		} else if made, ok := a.changed[at]; ok {
			a.corrected = append(a.corrected, now.Sub(made))
			delete(a.changed, at)
		}
	}
}

// benchLive follows a large plant by channels, with default settings. The channels' own tick of a second is the baseline.
func benchLive(ctx context.Context, b *bench) error {
	fmt.Printf("%d uncompressed tags with a value every %v, by channels that tick each second, for %v.\n", liveTags, liveEvery, liveWindow)
	a := &arrivals{seen: map[string][]int64{}, changed: map[int64]time.Time{}}
	start := time.Now().Truncate(time.Second)
	history := start.Add(-6 * time.Hour)
	prepare := func(source *pi.Server) error {
		err := source.AddPoint(pi.Point{Name: correctedTag, Compressing: true})
		for i := range corrections {
			err = errors.Join(err, source.Insert(correctedTag, pi.Event{Time: history.Add(time.Duration(i) * time.Minute), Value: 1.0}))
		}
		return errors.Join(err, source.Insert(correctedTag, pi.Event{Time: start, Value: 1.0}))
	}
	source := pi.Config{Generate: liveTags, Every: liveEvery, Stagger: true}
	return b.withPlant(ctx, source, cdf.Config{OnInsert: a.note}, prepare, func(p plant) error {
		// The corrected tag has a task of its own, as it alone needs hours of history.
		if err := errors.Join(
			p.apply(ctx, api.Pattern{Name: correctedTag, Tags: []string{correctedTag}}),
			p.catchUp(ctx, api.Task{Name: correctedTag, HistoryStart: history.Format(time.RFC3339)}),
			p.catchUp(ctx, api.Task{HistoryStart: "*"}),
		); err != nil {
			return err
		}
		time.Sleep(warmUp)
		spent, requests, err := a.watch(p, history)
		if err != nil {
			return err
		}
		return a.report(b, spent, requests)
	})
}

// watch measures one window, and makes the corrections.
func (a *arrivals) watch(p plant, history time.Time) (spent usage, requests int64, err error) {
	before, err := sample(p.cmd.Process.Pid)
	started, requestsBefore := time.Now(), p.pi.Stats().Requests
	a.mu.Lock()
	a.start, a.end = started.UnixMilli(), started.Add(liveWindow).UnixMilli()
	a.mu.Unlock()
	for i := 0; i < corrections && err == nil; i++ {
		// Edits and late inserts take turns.
		event := pi.Event{Time: history.Add(time.Duration(i)*time.Minute + time.Duration(i%2)*time.Second), Value: 2.0}
		a.mu.Lock()
		a.changed[event.Time.UnixMilli()] = time.Now()
		a.mu.Unlock()
		err = p.pi.Replace(correctedTag, event)
		time.Sleep(time.Until(started.Add(time.Duration(i+1) * time.Second)))
	}
	spent, sampleErr := sample(p.cmd.Process.Pid)
	spent.cpu, spent.wall, requests = spent.cpu-before.cpu, time.Since(started), p.pi.Stats().Requests-requestsBefore
	time.Sleep(10 * time.Second)
	return spent, requests, errors.Join(err, sampleErr)
}

// report counts what has not arrived by now as infinitely late.
func (a *arrivals) report(b *bench, spent usage, requests int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	const expected, never = liveTags * int(liveWindow/liveEvery), 24 * time.Hour
	arrived := len(a.delays)
	delays := slices.Concat(slices.Sorted(slices.Values(a.delays)), slices.Repeat([]time.Duration{never}, max(0, expected-arrived)))
	slowest := slices.Max(slices.Concat(a.corrected, slices.Repeat([]time.Duration{never}, len(a.changed))))
	p99, cores := delays[len(delays)*99/100], spent.cpu.Seconds()/spent.wall.Seconds()
	fmt.Printf("  %d of %d values arrived; the median took %.2f s and the slowest %.2f s. PI got %.0f requests a second.\n",
		arrived, expected, delays[len(delays)/2].Seconds(), delays[len(delays)-1].Seconds(), float64(requests)/spent.wall.Seconds())
	b.target(p99 <= 2*time.Second, "live: p99 from PI to CDF is %.2f s (target: 2)", p99.Seconds())
	b.target(cores <= 0.5, "live: %.2f of a core (target: 0.5)", cores)
	b.target(spent.peakMB <= 500, "live: %.0f MB at most, the plan and the apply included (target: 500)", spent.peakMB)
	b.target(slowest <= 10*time.Second, "live: the slowest of %d late or edited values is corrected in %.2f s (target: 10)", corrections, slowest.Seconds())
	return nil
}
