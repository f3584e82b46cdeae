package pi

import (
	"context"
	"slices"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// turns keeps two writes to the same span of a point apart. Side by side, both would find a slot empty and both fill it.
type turns struct {
	mu    sync.Mutex
	taken []*turn
}

type turn struct {
	spans map[string]series.Range
	over  chan struct{}
}

// take waits until it can have all the spans, by point id, at once.
func (t *turns) take(ctx context.Context, spans map[string]series.Range) (release func(), err error) {
	mine := &turn{spans, make(chan struct{})}
	for rival := t.try(mine); rival != nil; rival = t.try(mine) {
		select {
		case <-rival.over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.taken = slices.DeleteFunc(t.taken, func(other *turn) bool { return other == mine })
		close(mine.over)
	}, nil
}

// try starts a turn, or else returns one that is in its way.
func (t *turns) try(mine *turn) (rival *turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, other := range t.taken {
		for id, span := range mine.spans {
			if span.Overlaps(other.spans[id]) {
				return other
			}
		}
	}
	t.taken = append(t.taken, mine)
	return nil
}
