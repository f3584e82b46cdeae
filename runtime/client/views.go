package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Views returns the views.
func (c *Client) Views() Resources[api.View, api.ViewStatus] {
	return Resources[api.View, api.ViewStatus]{c}
}

// PreviewView returns what a view would publish.
func (c *Client) PreviewView(ctx context.Context, request api.ViewRequest) (api.ViewPreview, error) {
	return call[api.ViewPreview](ctx, c, http.MethodPost, api.RouteViewPreview, request)
}
