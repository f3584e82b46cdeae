package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// Poll calls done at once, and then at ever longer intervals up to two seconds, until it is true or fails, or ctx ends.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 100 * time.Millisecond; ; pause = min(pause*5/4, 2*time.Second) {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// AwaitRepair returns a repair once it is complete, or only stopped tags remain. It tells progress how it stands meanwhile.
func (c *Client) AwaitRepair(ctx context.Context, repair api.Incident, progress func(api.Incident)) (api.Incident, error) {
	err := Poll(ctx, func() (bool, error) {
		list, err := c.Incidents(ctx, api.IncidentFilter{ID: repair.ID})
		if err != nil {
			return false, err
		}
		if len(list.Items) == 0 {
			return false, errors.New("the task has been destroyed")
		}
		if repair = list.Items[0]; repair.Error != "" {
			return false, errors.New(repair.Error)
		}
		progress(repair)
		return !repair.RepairCompletedAt.IsZero() || (repair.Blocked > 0 && repair.Blocked >= repair.Remaining), nil
	})
	if err != nil {
		err = fmt.Errorf("%w. The runtime goes on with the repair when it can; `tagsync incidents %s` shows it", err, repair.Task)
	}
	return repair, err
}
