package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

func probes(routes huma.API, c *control.Control) {
	handle(routes, "get-health", http.MethodGet, api.RouteHealth, api.RolePublic, func(context.Context, *struct{}) (api.Health, error) {
		return api.Health{Status: "ok"}, nil
	})
	handle(routes, "get-readiness", http.MethodGet, api.RouteReady, api.RolePublic, func(ctx context.Context, _ *struct{}) (api.Health, error) {
		return c.Ready(ctx)
	})
}

func tokens(routes huma.API, access control.Access) {
	command(routes, "create-token", api.RouteTokens, api.RoleOwner, access.CreateToken)
	handle(routes, "list-tokens", http.MethodGet, api.RouteTokens, api.RoleOwner, func(ctx context.Context, _ *struct{}) (api.List[api.Token], error) {
		return access.Tokens(ctx)
	})
	handle(routes, "revoke-token", http.MethodDelete, api.RouteTokens+"/{name}", api.RoleOwner, func(ctx context.Context, in *named) (api.Token, error) {
		return access.RevokeToken(ctx, in.Name)
	})
}

func key(routes huma.API, c *control.Control) {
	handle(routes, "rotate-key", http.MethodPost, api.RouteKeyRotation, api.RoleOwner, func(ctx context.Context, _ *struct{}) (api.KeyRotation, error) {
		return c.RotateKey(ctx)
	})
}

// description stands in for huma's own route, which would have no role.
func description(routes huma.API) {
	handle(routes, "get-openapi", http.MethodGet, api.RouteOpenAPI, api.RoleRead, func(context.Context, *struct{}) (any, error) {
		return routes.OpenAPI(), nil
	})
}

// process adds what concerns the running runtime as a whole.
func process(routes huma.API, c *control.Control, stop func()) {
	handle(routes, "get-status", http.MethodGet, api.RouteStatus, api.RoleRead, func(ctx context.Context, _ *struct{}) (api.Status, error) {
		return c.Status(ctx)
	})
	handle(routes, "get-runtime", http.MethodGet, api.RouteRuntime, api.RoleRead, func(context.Context, *struct{}) (api.Runtime, error) {
		return c.Runtime, nil
	})
	handle(routes, "stop", http.MethodPost, api.RouteStop, api.RoleApply, func(ctx context.Context, _ *struct{}) (api.Runtime, error) {
		c.Log.Info("asked to stop", "caller", control.CallerName(ctx))
		stop()
		return c.Runtime, nil
	})
}
