package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// LoadTags returns the tag that each name stands for, in order.
func (c *Client) LoadTags(ctx context.Context, lookup api.LoadLookup) (api.List[api.LoadTag], error) {
	return call[api.List[api.LoadTag]](ctx, c, http.MethodPost, api.RouteLoadTags, lookup)
}

// PreviewLoad says what Load would do.
func (c *Client) PreviewLoad(ctx context.Context, batch api.LoadBatch) (api.LoadResult, error) {
	return call[api.LoadResult](ctx, c, http.MethodPost, api.RouteLoadPreview, batch)
}

// Load writes a batch of rows, and reads them back.
func (c *Client) Load(ctx context.Context, batch api.LoadBatch) (api.LoadResult, error) {
	return call[api.LoadResult](ctx, c, http.MethodPost, api.RouteLoad, batch)
}
