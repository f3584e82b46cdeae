package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Probe reports how an endpoint answers now.
func (c *Client) Probe(ctx context.Context, request api.ProbeRequest) (api.Probe, error) {
	return call[api.Probe](ctx, c, http.MethodPost, api.RouteProbe, request)
}

// Points searches a source.
func (c *Client) Points(ctx context.Context, request api.PointRequest) (api.Points, error) {
	return call[api.Points](ctx, c, http.MethodPost, api.RoutePoints, request)
}

// TaskState returns one task's part of Status.
func (c *Client) TaskState(ctx context.Context, name string) (api.TaskState, error) {
	return call[api.TaskState](ctx, c, http.MethodPost, api.RouteTaskState, api.Lookup{Name: name})
}

// Names returns the names of all the resources, sorted.
func (r Resources[S, Status]) Names(ctx context.Context) ([]string, error) {
	var spec S
	list, err := call[api.List[string]](ctx, r.Client, http.MethodPost, api.RouteNames, api.NameSearch{Kind: spec.Kind()})
	return list.Items, err
}
