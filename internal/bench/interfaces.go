package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
)

// millionTags takes longer than all the other shapes together, so it runs only when SHAPE picks it.
var millionTags = shape{label: "1,000,000 tags", source: pi.Config{Generate: 1_000_000, Every: 12 * time.Hour, Stagger: true}}

// benchInterfaces has no targets. It shows which feature falls furthest behind on which shape.
func benchInterfaces(ctx context.Context, b *bench) error {
	withActions, err := rig.CLIs["terraform-1.15"].Find(ctx)
	if err != nil {
		return err
	}
	picked, all := os.Getenv("SHAPE"), shapes
	if picked != "" {
		all = append(slices.Clone(shapes), millionTags)
	}
	fmt.Println("Seconds for each feature, to CDF with default settings. The shapes are:")
	rows := make([]string, 1+len(features))
	for i, f := range features {
		rows[1+i] = fmt.Sprintf("  %-34s\t", f.label)
	}
	rows[0] = "\t"
	for n, s := range all {
		if !strings.Contains(s.label, picked) {
			continue
		}
		fmt.Printf("  %c  %s\n", 'A'+n, s.label)
		rows[0] += fmt.Sprintf("%c\t", 'A'+n)
		err := b.withEndpoints(ctx, s.source, s.destination, s.fill, func(p plant) error {
			p.Terraform = withActions
			u, err := newUser(ctx, p, s)
			for i := 0; i < len(features) && err == nil; i++ {
				if features[i].label == checkup && s.source.Generate != 10 && s.source.Generate < 100_000 {
					rows[1+i] += "-\t"
					continue
				}
				var took time.Duration
				if took, err = u.time(ctx, features[i]); err != nil {
					return fmt.Errorf("%s: %w", features[i].label, err)
				}
				rows[1+i] += fmt.Sprintf("%.2f\t", took.Seconds())
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", s.label, err)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, err = fmt.Fprintln(table, strings.Join(rows, "\n"))
	return errors.Join(err, table.Flush())
}

// time uses a feature. With DETAIL set, it also prints what that cost, the running tasks' own work included.
func (u *user) time(ctx context.Context, f feature) (time.Duration, error) {
	before, beforeErr := sample(u.cmd.Process.Pid)
	requests, started := u.pi.Stats().Requests, time.Now()
	u.cpu = 0
	err := f.use(ctx, u)
	took := time.Since(started)
	after, afterErr := sample(u.cmd.Process.Pid)
	if os.Getenv("DETAIL") != "" {
		fmt.Printf("     %-34s %6.2f s, %6.2f CPU-s in commands, %6.2f in the runtime, %5d requests to PI, peak %4.0f MB\n",
			f.label, took.Seconds(), u.cpu.Seconds(), (after.cpu - before.cpu).Seconds(), u.pi.Stats().Requests-requests, after.peakMB)
	}
	return took, errors.Join(err, beforeErr, afterErr)
}
