package control

import (
	"context"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// Glance is Status at a cost that does not grow with the number of tags. It has
// no troubles, and a task's counts are those that it last recorded.
func (c *Control) Glance(ctx context.Context) (api.Status, error) {
	return c.status(ctx, func(ctx context.Context, f store.Feed) (store.Summary, []api.Trouble, error) {
		summary, err := c.Store.LastSummary(ctx, f)
		return summary, nil, err
	})
}

// Moved returns what a task has recorded since the runtime started.
func (c *Control) Moved(task string) api.Moved { return c.moved.add(task, api.Moved{}) }

// Traffic returns an endpoint's requests since the runtime started.
func (c *Control) Traffic(endpoint string) transport.Traffic {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if limiter := c.pool.limiters[series.Fold(endpoint)]; limiter != nil {
		return limiter.Traffic()
	}
	return transport.Traffic{}
}

// movedCounts only ever rise, which the sums in the store do not: they fall when a pair leaves.
type movedCounts struct {
	mu     sync.Mutex
	byTask map[string]api.Moved
}

func (m *movedCounts) add(task string, more api.Moved) api.Moved {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byTask == nil {
		m.byTask = map[string]api.Moved{}
	}
	m.byTask[task] = m.byTask[task].Plus(more)
	return m.byTask[task]
}
