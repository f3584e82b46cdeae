package control

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Incidents returns a page of incidents.
func (c *Control) Incidents(ctx context.Context, filter api.IncidentFilter) (api.List[api.Incident], error) {
	err := filter.Validate().Err()
	if err == nil && filter.Task != "" {
		_, _, err = c.taskOrView(ctx, filter.Task)
	}
	if err != nil {
		return api.List[api.Incident]{}, err
	}
	return c.Store.Incidents(ctx, filter)
}
