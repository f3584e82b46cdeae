package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Assets explores a source's AF hierarchy.
func (c *Client) Assets(ctx context.Context, request api.AssetRequest) (api.Assets, error) {
	return call[api.Assets](ctx, c, http.MethodPost, api.RouteAssets, request)
}
