package pi

import (
	"context"
	"sync/atomic"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// rollCall lets the tasks that wait for the archive's identity and time share a request. Unlike
// with singleflight, none takes the answer to one that had begun before it asked: its time would be stale.
type rollCall struct {
	turn  chan struct{}
	begun atomic.Int64
	// These belong to whoever has the turn.
	answered int64
	archive  series.Archive
	err      error
}

func newRollCall() *rollCall { return &rollCall{turn: make(chan struct{}, 1)} }

func (c *rollCall) ask(ctx context.Context, request func() (series.Archive, error)) (series.Archive, error) {
	tooOld := c.begun.Load()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return series.Archive{}, ctx.Err()
	}
	if c.answered > tooOld {
		return c.archive, c.err
	}
	number := c.begun.Add(1)
	archive, err := request()
	if ctx.Err() == nil {
		c.answered, c.archive, c.err = number, archive, err
	}
	return archive, err
}
