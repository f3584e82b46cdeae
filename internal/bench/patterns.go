package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

const (
	patterns       = 200
	tagsPerPattern = 500
)

// manyPatterns joins the quickstart's endpoints.
var manyPatterns = fmt.Sprintf(`
resource "tagsync_pattern" "unit" {
  count          = %d
  name           = format("unit%%03d", count.index)
  source         = tagsync_endpoint.plant.name
  destination    = tagsync_endpoint.cloud.name
  queries        = [{ name = "unit", name_mask = format("U%%03d.*", count.index) }]
  create_missing = "manual"
}`, patterns)

func unitTag(unit, n int) string { return fmt.Sprintf("U%03d.TAG%03d", unit, n) }

// benchPatterns plans many small patterns, where what each costs beside its pages adds up.
func benchPatterns(ctx context.Context, b *bench) error {
	fmt.Printf("terraform plan on %d patterns of %d tags, to CDF, with %v a request.\n", patterns, tagsPerPattern, latency)
	return b.withSite(ctx, 0, func(s *site) error {
		for s.tags = 0; s.tags < patterns*tagsPerPattern; s.tags++ {
			if err := s.pi.AddPoint(pi.Point{Name: unitTag(s.tags/tagsPerPattern, s.tags%tagsPerPattern)}); err != nil {
				return err
			}
		}
		if err := os.WriteFile(filepath.Join(s.Dir, "units.tf"), []byte(manyPatterns), 0o600); err != nil {
			return err
		}
		_, err := s.planTwice(ctx, "tagsync_pattern.unit", func(label string, took time.Duration, requests [2]int64) error {
			baseline, err := s.fetchUnitPages(ctx)
			b.target(took <= baseline, "plan, %d patterns, %s: %.1f s, with %d requests to PI and %d to CDF (target: the %.1f s of fetching the pages)",
				patterns, label, took.Seconds(), requests[0], requests[1], baseline.Seconds())
			return err
		})
		return err
	})
}

// fetchUnitPages asks each side for one page of each pattern, and decodes none of it.
func (s *site) fetchUnitPages(ctx context.Context) (time.Duration, error) {
	var server struct{ WebID string }
	started := time.Now()
	err := s.getPI(ctx, "dataservers?name=PISRV01", func(body io.Reader) error { return json.NewDecoder(body).Decode(&server) })
	for unit := 0; unit < patterns && err == nil; unit++ {
		err = s.fetchPage(ctx, server.WebID, "nameFilter="+url.QueryEscape(fmt.Sprintf("U%03d.*", unit)), tagsPerPattern, func(n int) string { return unitTag(unit, n) })
	}
	return time.Since(started), err
}

// judgeState checks the state that the apply of one pattern has left, which is when it is largest.
func (s *site) judgeState(b *bench) error {
	info, err := os.Stat(filepath.Join(s.Dir, "terraform.tfstate"))
	if err == nil {
		b.target(info.Size() < 1_000_000, "state, a pattern of %d tags: %d kB (target: under 1000)", s.tags, info.Size()/1000)
	}
	return err
}
