// Command bench measures tagsync beside its baselines, against the simulators.
// It takes the names of the benchmarks to run, and exits 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
)

type benchmark struct {
	name string
	run  func(context.Context, *bench) error
}

var benchmarks = []benchmark{
	{"backfill", benchBackfill},
	{"verify", benchVerify},
	{"plan", benchPlan},
	{"emptyplan", benchEmptyPlan},
	{"lists", benchLists},
	{"plot", benchPlot},
	{"patterns", benchPatterns},
	{"assets", benchAssets},
	{"destinations", benchDestinations},
	{"copies", benchCopies},
	{"live", benchLive},
	{"views", benchViews},
	{"corrections", benchCorrections},
	{"capped", benchCapped},
	{"shapes", benchShapes},
	{"interfaces", benchInterfaces},
	{"quiet", benchQuiet},
	{"cluster", benchCluster},
	{"oversized", benchOversized},
}

// bench is what the benchmarks share.
type bench struct {
	rig.Tools
	dir    string
	missed []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, chosen []string) (err error) {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no benchmark is named %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	b := new(bench)
	if b.dir, err = os.MkdirTemp("", "tagsync-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if b.Tools, err = rig.Build(ctx, b.dir); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s. The servers are simulated, and share those cores.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, benchmark := range benchmarks {
		if len(chosen) == 0 || slices.Contains(chosen, benchmark.name) {
			fmt.Printf("\n== %s\n", benchmark.name)
			if err := benchmark.run(ctx, b); err != nil {
				return fmt.Errorf("%s: %w", benchmark.name, err)
			}
		}
	}
	if b.missed != nil {
		return fmt.Errorf("targets missed:\n  %s", strings.Join(b.missed, "\n  "))
	}
	return nil
}

// target prints a figure beside its target, and remembers a miss.
func (b *bench) target(met bool, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if met {
		fmt.Println("  met     " + line)
		return
	}
	fmt.Println("  MISSED  " + line)
	b.missed = append(b.missed, line)
}
