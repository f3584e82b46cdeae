package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// benchVerify verifies what it has just backfilled. The backfill is the baseline.
func benchVerify(ctx context.Context, b *bench) error {
	for _, shape := range []struct {
		label   string
		source  pi.Config
		history time.Duration
	}{
		{"200 dense tags", pi.Config{Generate: backfillTags}, backfillHistory},
		{"10,000 mixed tags", pi.Config{Generate: 10_000, Mix: plantMix, Stagger: true}, 24 * time.Hour},
	} {
		if err := b.withPlant(ctx, shape.source, cdf.Config{}, nil, func(p plant) error {
			backfill, err := p.timeBackfill(ctx, shape.history)
			if err != nil {
				return err
			}
			started := time.Now()
			result, err := p.Client().Verify(ctx, api.Selection{Task: taskName}, nil)
			if err != nil {
				return err
			}
			verify := usage{values: result.Equal, wall: time.Since(started)}
			if len(result.Differences) > 0 || result.Equal < backfill.values*99/100 {
				return fmt.Errorf("of %d values, verify found %+v", backfill.values, result.Comparison)
			}
			fmt.Printf("  %s: backfill %.0f values a second, verify %.0f.\n", shape.label, backfill.perSecond(), verify.perSecond())
			ratio := verify.perSecond() / backfill.perSecond()
			b.target(ratio >= 0.5, "verify, %s: %.2f of the backfill's rate (target: 0.5)", shape.label, ratio)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
