package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// RotateKey replaces the key file. It works only over the socket.
func (c *Client) RotateKey(ctx context.Context) (api.KeyRotation, error) {
	return call[api.KeyRotation](ctx, c, http.MethodPost, api.RouteKeyRotation, nil)
}
