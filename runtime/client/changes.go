package client

import (
	"context"
	"net/http"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Changes returns a page of the set behind a digest.
func (c *Client) Changes(ctx context.Context, filter api.ChangeFilter) (api.ChangePage, error) {
	return call[api.ChangePage](ctx, c, http.MethodPost, api.RouteChanges, filter)
}

// ApplyProgress says how far the apply or sync of a pattern has got.
func (c *Client) ApplyProgress(ctx context.Context, pattern string) (api.ApplyProgress, error) {
	return call[api.ApplyProgress](ctx, c, http.MethodPost, api.RouteApplyProgress, api.Lookup{Name: pattern})
}

// Hold says whether a plan that adds tags to a pattern also edits its task.
func (c *Client) Hold(ctx context.Context, hold api.Hold) error {
	_, err := call[api.Hold](ctx, c, http.MethodPost, api.RouteHold, hold)
	return err
}
