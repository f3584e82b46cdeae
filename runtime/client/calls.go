package client

import (
	"context"
	"encoding/json"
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

// Sync makes exactly the changes behind a digest of a stored pattern's preview.
func (c *Client) Sync(ctx context.Context, request api.SyncRequest) (api.Record[api.Pattern, api.PatternStatus], error) {
	return call[api.Record[api.Pattern, api.PatternStatus]](ctx, c, http.MethodPost, api.RouteSync, request)
}

// Pairs returns a page of a pattern's pairs.
func (c *Client) Pairs(ctx context.Context, filter api.PairFilter) (api.List[api.Pair], error) {
	return fullPage[api.Pair](ctx, c, api.RoutePairs, &filter, &filter.Page)
}

// Audit returns a page of the audit trail.
func (c *Client) Audit(ctx context.Context, filter api.AuditFilter) (api.List[api.AuditEntry], error) {
	return fullPage[api.AuditEntry](ctx, c, api.RouteAudit, &filter, &filter.Page)
}

// Values returns a page of a destination tag's values.
func (c *Client) Values(ctx context.Context, filter api.ValueFilter) (api.List[api.Value], error) {
	return call[api.List[api.Value]](ctx, c, http.MethodPost, api.RouteValues, filter)
}

// PreviewBackfill counts the tags that a task would backfill.
func (c *Client) PreviewBackfill(ctx context.Context, request api.BackfillRequest) (api.Backfill, error) {
	return call[api.Backfill](ctx, c, http.MethodPost, api.RouteBackfill, request)
}

// Pause pauses a task, or lets it go on.
func (c *Client) Pause(ctx context.Context, request api.PauseRequest) (api.Task, error) {
	record, err := call[api.Record[api.Task, api.TaskStatus]](ctx, c, http.MethodPost, api.RoutePause, request)
	return record.Spec, err
}

// Verify compares a selection with its source. It tells progress, unless that is nil, the share that is done.
func (c *Client) Verify(ctx context.Context, selection api.Selection, progress func(done float64)) (api.Verification, error) {
	var update api.VerifyUpdate
	err := c.exchange(ctx, http.MethodPost, api.RouteVerify, selection, func(decoder *json.Decoder) error {
		for update.Result == nil && update.Error == nil {
			if err := decoder.Decode(&update); err != nil {
				return err
			}
			if progress != nil {
				progress(update.Done)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return api.Verification{}, err
	case update.Error != nil:
		return api.Verification{}, update.Error
	default:
		return *update.Result, nil
	}
}

// Repair asks the task to repair a selection, and returns the incident to follow that by.
func (c *Client) Repair(ctx context.Context, selection api.Selection) (api.Incident, error) {
	return call[api.Incident](ctx, c, http.MethodPost, api.RouteRepair, selection)
}

// Tags returns a page of how a task's tags stand.
func (c *Client) Tags(ctx context.Context, filter api.TagFilter) (api.List[api.TagState], error) {
	return fullPage[api.TagState](ctx, c, api.RouteTags, &filter, &filter.Page)
}

// Incidents returns a page of incidents.
func (c *Client) Incidents(ctx context.Context, filter api.IncidentFilter) (api.List[api.Incident], error) {
	return fullPage[api.Incident](ctx, c, api.RouteIncidents, &filter, &filter.Page)
}

// Runs returns a page of the run log.
func (c *Client) Runs(ctx context.Context, filter api.RunFilter) (api.List[api.Run], error) {
	return fullPage[api.Run](ctx, c, api.RouteRuns, &filter, &filter.Page)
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
