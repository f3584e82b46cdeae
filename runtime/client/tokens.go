package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// CreateToken makes a token. Like the other calls about tokens, it works only over the socket.
func (c *Client) CreateToken(ctx context.Context, request api.TokenRequest) (api.NewToken, error) {
	return call[api.NewToken](ctx, c, http.MethodPost, api.RouteTokens, request)
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) (api.List[api.Token], error) {
	return call[api.List[api.Token]](ctx, c, http.MethodGet, api.RouteTokens, nil)
}

// RevokeToken ends the token with the name.
func (c *Client) RevokeToken(ctx context.Context, name string) (api.Token, error) {
	return call[api.Token](ctx, c, http.MethodDelete, api.RouteTokens+"/"+url.PathEscape(name), nil)
}
