package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/work"
)

// Runs returns a page of the run log.
func (c *Control) Runs(ctx context.Context, filter api.RunFilter) (api.List[api.Run], error) {
	if err := filter.Validate().Err(); err != nil {
		return api.List[api.Run]{}, err
	}
	list, err := c.Store.Runs(ctx, filter)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.NotFound, nil, "the runtime has no pattern, asset sync, task or view named %q; `tagsync status` lists what there is", filter.Name)
	}
	return list, err
}

// logRun gives do an entry in the run log, and records how it ended.
func (c *Control) logRun(ctx context.Context, ownerID int64, spec api.Spec, trigger string, do func(*store.Run) error) error {
	return c.logShardRun(ctx, work.Unit{ID: ownerID}, spec, trigger, do)
}

func (c *Control) logShardRun(ctx context.Context, unit work.Unit, spec api.Spec, trigger string, do func(*store.Run) error) error {
	shard := 0
	if unit.Shards > 1 {
		shard = unit.Shard + 1
	}
	entry, err := c.Store.BeginRun(ctx, unit.ID, api.Run{
		Kind: spec.Kind(), Name: spec.ResourceName(), Origin: api.Origin{Caller: callerOf(ctx).Name, Trigger: trigger},
		Node: c.Runtime.Node, Shard: shard,
	})
	if err != nil {
		return fmt.Errorf("write the run log: %w", err)
	}
	log := c.Log.With("kind", entry.Kind, "name", entry.Name, "run", entry.ID)
	log.Debug("run started", "trigger", trigger, "caller", entry.Caller)
	switch err = do(entry); {
	case err == nil:
		entry.Outcome = api.RunSucceeded
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		entry.Outcome = api.RunStopped
	default:
		entry.Outcome, entry.Error = api.RunFailed, err.Error()
	}
	// The work is done, and must not be reported as failed because its entry could not be closed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := c.Store.EndRun(ctx, entry); err != nil {
		log.Warn("cannot record the end of a run", "error", err)
	}
	if entry.Kind == api.KindTask || entry.Kind == api.KindView {
		log = log.With("copied", entry.Values.Copied, "repaired", entry.Values.Repaired, "rejected", entry.Values.Rejected)
	} else {
		log = log.With("changes", entry.Changes, "notes", entry.Notes)
	}
	log.Info("run ended", "outcome", entry.Outcome)
	return err
}

func messages(problems api.Problems) (texts []string) {
	for _, p := range problems {
		texts = append(texts, p.Message)
	}
	return texts
}

// The triggers in the audit trail and the run log.
const (
	byApply    = "apply"
	bySync     = "sync"
	bySchedule = "schedule"
	byTask     = "task"
	byView     = "view"
	byRepair   = "repair"
)
