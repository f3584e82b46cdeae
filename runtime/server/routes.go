package server

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// addRoutes is the list of all that the API answers.
func addRoutes(routes huma.API, c *control.Control, stop func()) {
	resource(routes, c.GetEndpoint, c.PutEndpoint, c.DeleteEndpoint)
	resource(routes, c.GetPattern, c.PutPattern, c.DeletePattern)
	resource(routes, c.GetTask, c.PutTask, c.DeleteTask)
	resource(routes, c.GetAssetSync, c.PutAssetSync, c.DeleteAssetSync)
	resource(routes, c.GetView, c.PutView, c.DeleteView)

	command(routes, "list-pairs", api.RoutePairs, api.RoleRead, c.Pairs)
	command(routes, "list-audit", api.RouteAudit, api.RoleRead, c.Audit)
	command(routes, "list-values", api.RouteValues, api.RoleRead, c.Values)
	command(routes, "list-tags", api.RouteTags, api.RoleRead, c.Tags)
	command(routes, "list-incidents", api.RouteIncidents, api.RoleRead, c.Incidents)
	command(routes, "list-runs", api.RouteRuns, api.RoleRead, c.Runs)
	command(routes, "get-task-state", api.RouteTaskState, api.RoleRead, c.TaskState)
	command(routes, "list-names", api.RouteNames, api.RoleRead, c.Names)
	command(routes, "list-changes", api.RouteChanges, api.RoleRead, c.Changes)
	command(routes, "get-apply-progress", api.RouteApplyProgress, api.RoleRead, c.ApplyProgress)

	command(routes, "check-endpoint", api.RouteEndpointCheck, api.RolePlan, c.CheckEndpoint)
	command(routes, "preview", api.RoutePreview, api.RolePlan, c.Preview)
	command(routes, "preview-backfill", api.RouteBackfill, api.RolePlan, c.PreviewBackfill)
	command(routes, "probe-endpoint", api.RouteProbe, api.RolePlan, c.Probe)
	command(routes, "search-points", api.RoutePoints, api.RolePlan, c.Points)
	command(routes, "hold-task", api.RouteHold, api.RolePlan, c.Hold)
	command(routes, "search-assets", api.RouteAssets, api.RolePlan, c.Assets)
	command(routes, "preview-assets", api.RouteAssetPreview, api.RolePlan, c.PreviewAssets)
	command(routes, "preview-view", api.RouteViewPreview, api.RolePlan, c.PreviewView)
	command(routes, "find-load-tags", api.RouteLoadTags, api.RolePlan, c.LoadTags)
	command(routes, "preview-load", api.RouteLoadPreview, api.RolePlan, c.PreviewLoad)
	command(routes, "checkup", api.RouteCheckup, api.RolePlan, c.Checkup)

	command(routes, "sync", api.RouteSync, api.RoleApply, c.Sync)
	command(routes, "pause", api.RoutePause, api.RoleApply, c.Pause)
	command(routes, "repair", api.RouteRepair, api.RoleApply, c.Repair)
	command(routes, "sync-assets", api.RouteAssetRun, api.RoleApply, c.SyncAssets)
	command(routes, "load", api.RouteLoad, api.RoleApply, c.Load)
	command(routes, "scratch-checkup", api.RouteScratchCheckup, api.RoleApply, c.ScratchCheckup)

	verify(routes, c)
	metrics(routes, c)
	probes(routes, c)
	description(routes)
	tokens(routes, c.Access())
	key(routes, c)
	process(routes, c, stop)
}
