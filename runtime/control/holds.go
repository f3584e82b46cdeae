package control

import (
	"context"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const heldNotice = "Tags that the last apply paired are off until the task's own changes are applied. Run terraform apply again."

// Hold records whether a plan that adds tags to a pattern also edits its task.
func (c *Control) Hold(ctx context.Context, hold api.Hold) (api.Hold, error) {
	return hold, c.Store.SetHold(ctx, callerOf(ctx).Name, hold)
}

// holdTask keeps a pattern's task off the tags that are about to be paired, until the task is next written, if the plan asked for that.
// Terraform writes the pattern first, and the task would start on them with the settings that it is about to lose.
func (c *Control) holdTask(ctx context.Context, pattern string, w api.Write[api.Pattern]) error {
	if held, err := c.Store.Held(ctx, w.Digest, w.Nonce); err != nil || !held {
		return err
	}
	defer c.Runner.Sync(ctx)
	ctx, unlock, err := c.lockNames(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r, found, err := c.taskOf(ctx, pattern, 0)
	if err != nil || !found || r.State.HeldFrom != 0 {
		return err
	}
	r.State.HeldFrom = series.Now()
	return save(ctx, c, c.tasks, r)
}

// withHeld returns a task's spec with its held tags switched off.
func (c *Control) withHeld(ctx context.Context, r storedTask, f feed) (api.Task, error) {
	if r.State.HeldFrom == 0 {
		return r.Spec, nil
	}
	names, err := c.Store.PairedSince(ctx, f.Feed, r.State.HeldFrom)
	for i, name := range names {
		names[i] = series.EscapeMask(name)
	}
	r.Spec.DisabledTags = slices.Concat(r.Spec.DisabledTags, names)
	return r.Spec, err
}
