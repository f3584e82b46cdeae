package fault

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
)

var (
	faultsFlag = flag.Int("faults", 0, "how many faults to inject, besides the kills; each kind comes at least once")
	seedFlag   = flag.Uint64("seed", 0, "the seed; 0 takes a new one")
)

// faultsPerRound splits a long run, so that it has many backfills, hand-overs and verdicts.
const faultsPerRound = 250

func TestCDF(t *testing.T) { run(t, newCDF) }

func run(t *testing.T, open func(*testing.T, *plant.Plant) destination) {
	tools, err := rig.Build(t.Context(), t.TempDir())
	plant.Must(t, err)
	seed := *seedFlag
	if seed == 0 {
		seed = 1 + rand.Uint64N(1e9)
	}
	t.Logf("-seed=%d -faults=%d", seed, *faultsFlag)
	var hits tally
	t.Cleanup(func() { t.Logf("faults that hit:\n%s", &hits) })
	for n := range max(1, (*faultsFlag+faultsPerRound-1)/faultsPerRound) {
		t.Run(fmt.Sprint("round", n+1), func(t *testing.T) {
			t.Parallel()
			r := newRound(t, tools, open, dice{rand.New(rand.NewPCG(seed, uint64(n)))}, &hits)
			r.play(min(faultsPerRound, *faultsFlag-n*faultsPerRound))
			r.judge()
		})
	}
}
