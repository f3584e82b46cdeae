package control

import (
	"context"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const readyTimeout = 5 * time.Second

// Ready reports whether the store answers. Anybody may ask, so the cause goes only to the log.
func (c *Control) Ready(ctx context.Context) (api.Health, error) {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := c.Store.Ping(ctx); err != nil {
		c.Log.Warn("not ready", "error", err)
		return api.Health{}, errStoreDown
	}
	return api.Health{Status: "ready"}, nil
}

var errStoreDown = api.Errorf(api.Unavailable, nil, "the runtime cannot reach its store; its log has the cause")
