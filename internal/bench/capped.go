package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// benchCapped backfills from a PI that is the bottleneck, as a real one is. Its cap is the baseline.
func benchCapped(ctx context.Context, b *bench) error {
	const tags, limit = 10_000, 50_000
	fmt.Printf("A day of %d tags (1%% each second, 19%% each minute, 80%% each hour), from a PI capped at %d values a second with 50 ms a request.\n", tags, limit)
	source := pi.Config{Generate: tags, Mix: plantMix, Stagger: true, ValuesPerSecond: limit, Latency: 50 * time.Millisecond}
	return b.withPlant(ctx, source, cdf.Config{}, nil, func(p plant) error {
		before := p.pi.Stats()
		u, err := p.timeBackfill(ctx, 24*time.Hour)
		if err != nil {
			return err
		}
		after := p.pi.Stats()
		fmt.Printf("  %d values in %.0f s and %d requests to PI.\n", u.values, u.wall.Seconds(), after.Requests-before.Requests)
		share, reads := u.perSecond()/limit, float64(after.ValuesServed-before.ValuesServed)/float64(u.values)
		b.target(share >= 0.9, "capped: %.1f%% of the cap is delivered (target: 90%%)", 100*share)
		b.target(reads <= 1.1, "capped: %.3f values read for each one delivered (target: at most 1.1)", reads)
		return nil
	})
}
