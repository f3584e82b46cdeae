package server

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// terraform adds what plans, data sources and actions ask, beside the resources themselves.
func terraform(routes huma.API, c *control.Control) {
	command(routes, "probe-endpoint", api.RouteProbe, api.RolePlan, c.Probe)
	command(routes, "search-points", api.RoutePoints, api.RolePlan, c.Points)
	command(routes, "get-task-state", api.RouteTaskState, api.RoleRead, c.TaskState)
	command(routes, "list-names", api.RouteNames, api.RoleRead, c.Names)
	command(routes, "list-changes", api.RouteChanges, api.RoleRead, c.Changes)
	command(routes, "get-apply-progress", api.RouteApplyProgress, api.RoleRead, c.ApplyProgress)
	command(routes, "hold-task", api.RouteHold, api.RolePlan, c.Hold)
}
