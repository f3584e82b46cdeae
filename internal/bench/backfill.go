package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/nodesdk"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	backfillTags    = 200
	backfillHistory = 12 * time.Hour
	// longerBy is how much more history shows that memory does not follow it.
	longerBy = 8
	heats    = 3
)

// contestant copies the history from start until now into an empty CDF.
type contestant func(ctx context.Context, piURL, cdfURL string, start time.Time) (usage, error)

// benchBackfill copies the same history three ways, with gzip wherever the contestant can.
func benchBackfill(ctx context.Context, b *bench) error {
	scripts, err := nodesdk.Install(ctx)
	if err != nil {
		return fmt.Errorf("the baseline needs Node.js and npm: %w", err)
	}
	bareLoop, err := b.buildBareLoop(ctx)
	if err != nil {
		return err
	}
	pi, err := b.Simulate(ctx, "pi", "--generate", strconv.Itoa(backfillTags))
	if err != nil {
		return err
	}
	defer pi.Close()

	command := func(program ...string) contestant {
		return func(ctx context.Context, piURL, cdfURL string, start time.Time) (usage, error) {
			return measure(contestantCommand(ctx, append(program, "--cdf", cdfURL, "--project", project), piURL, start, time.Now().UTC()))
		}
	}
	fmt.Printf("%d tags with a value each second, for %v. Of the bare loop and tagsync, the best of %d heats counts.\n", backfillTags, backfillHistory, heats)
	script, err := b.heat(ctx, pi.URL, backfillTags, backfillHistory, command("node", filepath.Join(scripts, "backfill.mjs")))
	if err != nil {
		return fmt.Errorf("the Node script: %w", err)
	}
	best, err := b.bestOf(ctx, pi.URL, backfillTags, backfillHistory, command(bareLoop), b.backfill)
	if err != nil {
		return err
	}
	longer, err := b.heat(ctx, pi.URL, backfillTags, longerBy*backfillHistory, b.backfill)
	if err != nil {
		return err
	}
	limit, ours := best[0], best[1]
	printUsageHeading()
	script.print("Node script, @cognite/sdk")
	limit.print("bare loop (the limit)")
	ours.print("tagsync")
	longer.print(fmt.Sprintf("tagsync, %d times as long", longerBy))
	share := ours.perCPUSecond() / limit.perCPUSecond()
	b.target(share >= 0.8, "backfill: %.0f%% of the bare loop's values per CPU-second (target: 80%%)", 100*share)
	ratio, peak := ours.perCPUSecond()/script.perCPUSecond(), max(ours.peakMB, longer.peakMB)
	b.target(ratio >= 5, "backfill: %.1f times the script's values per CPU-second (target: 5)", ratio)
	b.target(peak < 300, "backfill: %.0f MB at most (target: under 300)", peak)
	return nil
}

func (b *bench) buildBareLoop(ctx context.Context) (program string, err error) {
	program = filepath.Join(b.dir, "bareloop.exe")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./internal/bench/bareloop")
	build.Dir = testenv.Root()
	_, err = measure(build)
	return program, err
}

// contestantCommand has a baseline read the generated tags.
func contestantCommand(ctx context.Context, program []string, piURL string, start, end time.Time) *exec.Cmd {
	return exec.CommandContext(ctx, program[0], append(program[1:],
		"--pi", piURL+"/piwebapi", "--archive", "PISRV01", "--mask", "SIM.*", "--start", start.Format(time.RFC3339), "--end", end.Format(time.RFC3339))...)
}

// heat runs one contestant against an empty CDF, and counts what arrived.
func (b *bench) heat(ctx context.Context, piURL string, tags int, history time.Duration, run contestant) (usage, error) {
	cdf, err := b.Simulate(ctx, "cdf")
	if err != nil {
		return usage{}, err
	}
	defer cdf.Close()
	// The margin covers the newest values, which tagsync may be holding back when it is stopped.
	u, err := run(ctx, piURL, cdf.URL, time.Now().UTC().Add(-history-5*time.Second).Truncate(time.Second))
	if err == nil {
		u.values, err = delivered(ctx, cdf.URL)
	}
	if want := int64(tags) * int64(history.Seconds()); err == nil && u.values < want {
		err = fmt.Errorf("%d values of %d were delivered", u.values, want)
	}
	return u, err
}

// bestOf runs the contestants in turn, several times, and returns each one's best heat.
func (b *bench) bestOf(ctx context.Context, piURL string, tags int, history time.Duration, contestants ...contestant) ([]usage, error) {
	best := make([]usage, len(contestants))
	for heat := range heats {
		for i, run := range contestants {
			u, err := b.heat(ctx, piURL, tags, history, run)
			if err != nil {
				return nil, err
			}
			if heat == 0 || u.perCPUSecond() > best[i].perCPUSecond() {
				best[i] = u
			}
		}
	}
	return best, nil
}

func (b *bench) backfill(ctx context.Context, piURL, cdfURL string, start time.Time) (usage, error) {
	runtime, err := b.serve(ctx, piURL, cdfURL)
	if err != nil {
		return usage{}, err
	}
	err = runtime.catchUp(ctx, api.Task{HistoryStart: start.Format(time.RFC3339)})
	u, stopErr := runtime.stop()
	return u, errors.Join(err, stopErr)
}
