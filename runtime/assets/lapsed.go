package assets

import (
	"context"
	"errors"
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

var errLapsed = errors.New("since the plan it has come to hold, or be used by, something that stays, or the source has it again")

// withoutLapsedDeletions refuses the deletions that a new plan would not make, as a plan can be days old.
func (a *application) withoutLapsedDeletions(ctx context.Context, batches []plan.Batch) ([]plan.Batch, error) {
	var kept []plan.Batch
	var spared map[string]bool
	for _, batch := range batches {
		changes, err := batch.Changes()
		if err != nil {
			return nil, fmt.Errorf("read the planned changes: %w", err)
		}
		if len(only(changes, func(c *plan.Change) bool { return c.Action == plan.Delete })) > 0 {
			if spared == nil {
				if spared, err = a.spared(ctx); err != nil {
					return nil, err
				}
			}
			batch = plan.Pack(only(changes, func(c *plan.Change) bool {
				lapsed := c.Action == plan.Delete && spared[c.DestinationID]
				if lapsed {
					a.refuse(c, errLapsed)
				}
				return !lapsed
			}))
		}
		kept = append(kept, batch)
	}
	return kept, nil
}

// spared returns the ids of the destination's objects that a plan made now would not delete.
func (r *Run) spared(ctx context.Context) (map[string]bool, error) {
	s, err := r.look(ctx, api.Reviewed, false)
	if err == nil {
		err = s.weigh(ctx)
	}
	if err != nil {
		return nil, err
	}
	spared := map[string]bool{}
	for a := range s.destination.Server.All() {
		spared[a.ID] = s.doomed[a] == nil
	}
	return spared, nil
}
