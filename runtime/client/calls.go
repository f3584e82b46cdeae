package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Runtime identifies the runtime.
func (c *Client) Runtime(ctx context.Context) (api.Runtime, error) {
	return call[api.Runtime](ctx, c, http.MethodGet, api.RouteRuntime, nil)
}

// Status returns the state of everything.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, http.MethodGet, api.RouteStatus, nil)
}

// Stop asks the runtime to shut down, and does not wait for it.
func (c *Client) Stop(ctx context.Context) (api.Runtime, error) {
	return call[api.Runtime](ctx, c, http.MethodPost, api.RouteStop, nil)
}

// CheckEndpoint tries settings or secrets that differ from the stored ones.
func (c *Client) CheckEndpoint(ctx context.Context, check api.EndpointCheck) (api.EndpointVerdict, error) {
	return call[api.EndpointVerdict](ctx, c, http.MethodPost, api.RouteEndpointCheck, check)
}

// Preview returns what a pattern would do.
func (c *Client) Preview(ctx context.Context, request api.PreviewRequest) (api.Preview, error) {
	return call[api.Preview](ctx, c, http.MethodPost, api.RoutePreview, request)
}

// Verify compares all that a task has copied with its source.
func (c *Client) Verify(ctx context.Context, request api.VerifyRequest) (api.Verification, error) {
	return call[api.Verification](ctx, c, http.MethodPost, api.RouteVerify, request)
}

// Resources is the resources of one kind.
type Resources[S api.Spec, Status any] struct{ Client *Client }

// Endpoints returns the endpoints.
func (c *Client) Endpoints() Resources[api.Endpoint, api.EndpointStatus] {
	return Resources[api.Endpoint, api.EndpointStatus]{c}
}

// Patterns returns the patterns.
func (c *Client) Patterns() Resources[api.Pattern, api.PatternStatus] {
	return Resources[api.Pattern, api.PatternStatus]{c}
}

// Tasks returns the tasks.
func (c *Client) Tasks() Resources[api.Task, api.TaskStatus] {
	return Resources[api.Task, api.TaskStatus]{c}
}

func (Resources[S, Status]) route(name string) string {
	var spec S
	if name == "" {
		return spec.Kind().Route()
	}
	return spec.Kind().Route() + "/" + url.PathEscape(name)
}

// Get returns the resource with the name.
func (r Resources[S, Status]) Get(ctx context.Context, name string) (api.Record[S, Status], error) {
	return call[api.Record[S, Status]](ctx, r.Client, http.MethodGet, r.route(name), nil)
}

// Put replaces the resource with the stored name, which may rename it, or creates one if that is empty.
func (r Resources[S, Status]) Put(ctx context.Context, stored string, w api.Write[S]) (api.Record[S, Status], error) {
	method := http.MethodPut
	if stored == "" {
		method = http.MethodPost
	}
	return call[api.Record[S, Status]](ctx, r.Client, method, r.route(stored), w)
}

// Delete removes the resource, if it exists.
func (r Resources[S, Status]) Delete(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, r.Client, http.MethodDelete, r.route(name), nil)
	return err
}
