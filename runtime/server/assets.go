package server

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// assets adds what concerns the Asset Framework.
func assets(routes huma.API, c *control.Control) {
	command(routes, "search-assets", api.RouteAssets, api.RolePlan, c.Assets)
	command(routes, "preview-assets", api.RouteAssetPreview, api.RolePlan, c.PreviewAssets)
	command(routes, "sync-assets", api.RouteAssetRun, api.RoleApply, c.SyncAssets)
	resource(routes, c.GetAssetSync, c.PutAssetSync, c.DeleteAssetSync)
}
