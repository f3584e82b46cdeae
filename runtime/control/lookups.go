package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// probe reports how an endpoint answers now. One that does not answer is a result, not an error.
func (c *Control) probe(ctx context.Context, request api.ProbeRequest) (api.Probe, error) {
	e, connection, err := c.side(ctx, "name", request.Name, request.Endpoints)
	if err != nil {
		return api.Probe{}, err
	}
	facts, err := connector.Probe(ctx, connection.Destination, connection.Outlet)
	health := api.Reachability{Type: e.Type(), Reachable: true, ServerFacts: facts}
	if err != nil {
		health = api.Reachability{Type: e.Type(), Error: err.Error()}
	}
	return api.Probe{Endpoint: e.WithSecrets(nil), Reachability: health}, ctx.Err()
}

// points searches a source.
func (c *Control) points(ctx context.Context, request api.PointRequest) (api.Points, error) {
	if err := request.Search.Validate().Err(); err != nil {
		return api.Points{}, err
	}
	_, source, err := c.source(ctx, request.Search.Source, request.Endpoints)
	if err != nil {
		return api.Points{}, err
	}
	return tags.Search(ctx, source, request.Search)
}

// TaskState is one task's part of Status.
func (c *Control) TaskState(ctx context.Context, lookup api.Lookup) (api.TaskState, error) {
	r, err := get(ctx, c.tasks, lookup.Name)
	if err != nil {
		return api.TaskState{}, err
	}
	return c.singleTaskState(ctx, r, c.summarize)
}

func (c *Control) singleTaskState(ctx context.Context, r storedTask, summarize summarizer) (api.TaskState, error) {
	state, err := c.taskState(ctx, r, c.feed, summarize)
	if err != nil {
		return state, err
	}
	return withWaiting(ctx, c, state, func(s *api.Status) *[]api.TaskState { return &s.Tasks })
}

// Names lists the resources of a kind.
func (c *Control) Names(ctx context.Context, search api.NameSearch) (api.List[string], error) {
	names, err := c.Store.Names(ctx, search.Kind)
	return api.List[string]{Items: append([]string{}, names...)}, err
}

// exploreAssets explores a source's AF hierarchy.
func (c *Control) exploreAssets(ctx context.Context, request api.AssetRequest) (api.Assets, error) {
	if err := request.Search.Validate().Err(); err != nil {
		return api.Assets{}, err
	}
	_, source, err := c.source(ctx, request.Search.Source, request.Endpoints)
	if err != nil {
		return api.Assets{}, err
	}
	return tags.Explore(ctx, source, request.Search)
}
