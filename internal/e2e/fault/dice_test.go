package fault

import (
	"math/rand/v2"
	"time"
)

// dice is a seeded source of choices, for one goroutine.
type dice struct{ *rand.Rand }

// split returns dice whose throws do not depend on how goroutines are scheduled.
func (d dice) split() dice { return dice{rand.New(rand.NewPCG(d.Uint64(), d.Uint64()))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }
