package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// feed is what a task works on.
type feed struct {
	link
	store.Feed
	pattern storedPattern
}

func (c *Control) feed(ctx context.Context, t api.Task) (feed, error) {
	pattern, err := get(ctx, c.patterns, t.Pattern)
	if err != nil {
		return feed{}, err
	}
	l, err := c.link(ctx, pattern.Spec, nil)
	if err != nil {
		return feed{}, err
	}
	return newFeed(l, pattern, t), nil
}

func newFeed(l link, pattern storedPattern, t api.Task) feed {
	return feed{l, store.Feed{OwnerID: pattern.ID, Scope: l.destination.Scope(), HistoryStart: t.HistoryStart, Revision: pattern.Revision}, pattern}
}

// taskEngine returns the engine for some of a feed's streams.
func (c *Control) taskEngine(ctx context.Context, r storedTask, f feed, streams []store.Stream) (*values.Task, error) {
	restore, err := c.Store.LastRestore(ctx)
	if err != nil {
		return nil, err
	}
	// After the streams, so that each of them that is held is known to be.
	spec, err := c.withHeld(ctx, r, f)
	return &values.Task{
		Spec: spec, HistorySetAt: r.State.HistorySetAt, HistoryEndSetAt: r.State.HistoryEndSetAt,
		Source: f.source, Sink: f.destination, Streams: streams, Restore: restore, Route: c.pool.route(f.link),
	}, err
}
