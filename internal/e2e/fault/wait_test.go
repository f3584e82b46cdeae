package fault

import (
	"context"
	"time"
)

// patience bounds each wait for the runtime. It allows for its longest pause between attempts, on a busy machine.
const patience = 2 * time.Minute

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// until returns nil once done is true, or else why ctx ended.
func until(ctx context.Context, done func() bool) error {
	for !done() {
		if !pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}
