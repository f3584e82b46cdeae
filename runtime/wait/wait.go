// Package wait holds the waits of the program's loops. Each ends with its context.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d. It returns an error only if ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	return Signal(nil).Await(ctx, d)
}

// Signal wakes a loop. Raising it again before the loop has looked adds nothing.
type Signal chan struct{}

// NewSignal returns one that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Await returns when s is raised, or after patience. It returns an error only if ctx has ended.
func (s Signal) Await(ctx context.Context, patience time.Duration) error {
	select {
	case <-s:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return ctx.Err()
}
