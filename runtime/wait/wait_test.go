package wait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAwait(t *testing.T) {
	for _, c := range []struct {
		name     string
		raised   int
		deadline time.Duration
		took     time.Duration
		err      error
	}{
		{name: "with no signal, both waits last", deadline: time.Hour, took: 2 * time.Minute},
		{name: "a signal from before the wait is kept", raised: 1, deadline: time.Hour, took: time.Minute},
		{name: "raising it again ends no second wait", raised: 3, deadline: time.Hour, took: time.Minute},
		{name: "the context ends the wait", deadline: time.Second, took: time.Second, err: context.DeadlineExceeded},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
				defer cancel()
				s, start := NewSignal(), time.Now()
				for range c.raised {
					s.Raise()
				}
				if err := errors.Join(s.Await(ctx, time.Minute), s.Await(ctx, time.Minute)); !errors.Is(err, c.err) || time.Since(start) != c.took {
					t.Errorf("two waits = %v after %v, want %v after %v", err, time.Since(start), c.err, c.took)
				}
			})
		})
	}
}
