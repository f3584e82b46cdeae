package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	raceTags = 100
	// leastShare is the target of each race, as a share of the bare loop's values per CPU-second.
	leastShare = 0.7
	// statusEvery is how often tagsync is asked whether it has finished, which counts as its work.
	statusEvery = 250 * time.Millisecond
)

// race copies the same history to one kind of destination twice: by a bare loop, and by tagsync.
type race struct {
	// to is the bare loop's name for the destination.
	to      string
	history time.Duration
	host    host
	entry   entry
}

// entry is tagsync's part in a race. It copies from start to end, both included.
type entry func(ctx context.Context, s *served, to venue, start, end time.Time) error

// track is what the races share.
type track struct {
	*bench
	bareLoop, piURL string
	end             time.Time
}

func (b *bench) onTrack(ctx context.Context, do func(track) error) error {
	bareLoop, err := b.buildBareLoop(ctx)
	if err != nil {
		return err
	}
	pi, err := b.Simulate(ctx, "pi", "--generate", strconv.Itoa(raceTags))
	if err != nil {
		return err
	}
	defer pi.Close()
	fmt.Printf("%d tags with a value each second.\n", raceTags)
	printUsageHeading()
	return do(track{b, bareLoop, pi.URL, time.Now().UTC().Add(-time.Hour).Truncate(time.Hour)})
}

// runAll runs the races, or those that $TO lists, and returns their outcomes.
func (t track) runAll(ctx context.Context, section string, races []race) (map[string]outcome, error) {
	all, chosen := map[string]outcome{}, os.Getenv("TO")
	for _, r := range races {
		if chosen != "" && !slices.Contains(strings.Split(chosen, ","), r.to) {
			continue
		}
		limit, err := t.heat(ctx, r, r.to+", bare loop", t.bare)
		if err != nil {
			return nil, err
		}
		ours, err := t.heat(ctx, r, r.to+", tagsync", t.tagsync)
		if err != nil {
			return nil, err
		}
		if ours.digest != limit.digest {
			return nil, fmt.Errorf("the bare loop and tagsync wrote different rows to %s", r.to)
		}
		share := ours.perCPUSecond() / limit.perCPUSecond()
		t.target(share >= leastShare, "%s: %.0f%% of the bare loop's values per CPU-second to %s (target: %.0f%%)", section, 100*share, r.to, 100*leastShare)
		all[r.to] = outcome{limit.usage, ours.usage}
	}
	return all, nil
}

// outcome is what the bare loop and tagsync took in one race.
type outcome struct{ limit, ours usage }

// result is what a contestant took, and the digest of its tally.
type result struct {
	usage
	digest uint64
}

// heat runs one contestant against an empty destination, and counts what arrived. The contestant returns the folder that it worked in.
func (t track) heat(ctx context.Context, r race, label string, run func(context.Context, race, venue) (usage, string, error)) (result, error) {
	var took usage
	var arrived tally
	err := r.host(ctx, t.bench, func(to venue) (err error) {
		var home string
		if took, home, err = run(ctx, r, to); err == nil {
			err = to.count(filepath.Join(home, to.path), &arrived)
		}
		return errors.Join(err, os.RemoveAll(home))
	})
	if want := int64(raceTags * (r.history.Seconds() + 1)); err == nil && arrived.rows != want {
		err = fmt.Errorf("%d values of %d arrived", arrived.rows, want)
	}
	if err != nil {
		return result{}, fmt.Errorf("%s: %w", label, err)
	}
	took.values = arrived.rows
	took.print(label)
	return result{took, arrived.digest}, nil
}

func (t track) bare(ctx context.Context, r race, to venue) (u usage, home string, err error) {
	if home, err = os.MkdirTemp(t.dir, ""); err != nil {
		return u, "", err
	}
	if to.path != "" {
		to.address = filepath.Join(home, to.path)
	}
	u, err = measure(contestantCommand(ctx, []string{t.bareLoop, "--to", r.to, "--address", to.address}, t.piURL, t.end.Add(-r.history), t.end))
	return u, home, err
}

// tagsync runs a runtime of its own.
func (t track) tagsync(ctx context.Context, r race, to venue) (u usage, home string, err error) {
	s, err := t.start(ctx)
	if err != nil {
		return u, "", err
	}
	if err = s.connect(ctx, t.piURL, to.endpoint); err == nil {
		err = r.entry(ctx, s, to, t.end.Add(-r.history), t.end)
	}
	u, stopErr := s.stop()
	return u, string(s.Home), errors.Join(err, stopErr)
}
