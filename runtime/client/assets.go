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

// AssetSyncs returns the asset syncs.
func (c *Client) AssetSyncs() Resources[api.AssetSync, api.AssetSyncStatus] {
	return Resources[api.AssetSync, api.AssetSyncStatus]{c}
}

// PreviewAssets returns what an asset sync would do.
func (c *Client) PreviewAssets(ctx context.Context, request api.AssetPreviewRequest) (api.Preview, error) {
	return call[api.Preview](ctx, c, http.MethodPost, api.RouteAssetPreview, request)
}

// SyncAssets makes exactly the changes behind a digest of a stored asset sync's preview.
func (c *Client) SyncAssets(ctx context.Context, request api.SyncRequest) (api.Record[api.AssetSync, api.AssetSyncStatus], error) {
	return call[api.Record[api.AssetSync, api.AssetSyncStatus]](ctx, c, http.MethodPost, api.RouteAssetRun, request)
}
