package pi

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestWaitingTasksShareAFreshAnswer(t *testing.T) {
	for _, test := range []struct {
		name string
		// patience is the second task's, whose request the later ones wait for.
		patience time.Duration
		requests int
	}{
		{"one request serves all who asked before it", time.Hour, 2},
		{"a task that stops does not fail the others", 1500 * time.Millisecond, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				call, requests := newRollCall(), 0
				var tasks sync.WaitGroup
				for i := range 20 {
					tasks.Go(func() {
						ctx, asked := t.Context(), series.Now()
						if i == 1 {
							var cancel context.CancelFunc
							ctx, cancel = context.WithTimeout(ctx, test.patience)
							defer cancel()
						}
						archive, err := call.ask(ctx, func() (series.Archive, error) {
							requests++
							now := series.Now()
							time.Sleep(time.Second)
							return series.Archive{Now: now}, ctx.Err()
						})
						if ctx.Err() == nil && (err != nil || archive.Now < asked) {
							t.Errorf("task %d asked at %v, and got %v and error %v", i, asked, archive.Now, err)
						}
					})
					time.Sleep(time.Millisecond)
				}
				tasks.Wait()
				equal(t, requests, test.requests)
			})
		})
	}
}
