package server

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/control"
)

// load adds the steps of loading rows into an endpoint.
func load(routes huma.API, c *control.Control) {
	command(routes, "find-load-tags", api.RouteLoadTags, api.RolePlan, c.LoadTags)
	command(routes, "preview-load", api.RouteLoadPreview, api.RolePlan, c.PreviewLoad)
	command(routes, "load", api.RouteLoad, api.RoleApply, c.Load)
}
