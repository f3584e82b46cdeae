package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
	"github.com/tagsync/terraform-provider-tagsync/runtime/tags"
)

// PreviewBackfill counts the tags that a task would backfill, and finds what else its plan should tell. It reads only the store.
func (c *Control) PreviewBackfill(ctx context.Context, request api.BackfillRequest) (api.Backfill, error) {
	task, now := request.Task, time.Now()
	if err := task.Validate().Err(); err != nil {
		return api.Backfill{}, err
	}
	from, _ := series.ParseTime(task.HistoryStart, now) // Validate has checked it
	pattern := cmp.Or(request.Stored, task.Pattern)
	feeder, _, err := c.taskOf(ctx, pattern, 0)
	backfill := api.Backfill{From: from, FedBy: feeder.Spec.Name}
	masked := len(task.DisabledTags)+len(task.SnapshotMasks) > 0
	if err != nil || (!from.Before(now) && !masked) {
		return backfill, err
	}
	set, err := c.Store.ChangeSet(ctx, request.Digest)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return backfill, err
	}
	ownerID, err := c.patterns.OwnerID(ctx, pattern)
	if err != nil {
		return backfill, err
	}
	// The usual plan needs no look at each pair.
	if !masked && set.Actions[string(plan.Adopt)] == 0 && (ownerID == 0 || c.allJoined(ctx, feeder, task.HistoryStart)) {
		backfill.Tags = set.Actions[string(plan.Create)]
		return backfill, nil
	}
	disabled := api.Masks(task.DisabledTags)
	off, snapshots := api.NewUnmatched(task.DisabledTags), api.NewUnmatched(task.SnapshotMasks)
	err = c.eachPlannedPair(ctx, ownerID, set, func(pairs []plan.Pair) error {
		pairs = slices.DeleteFunc(pairs, func(p plan.Pair) bool {
			if !p.Orphaned {
				off.See(p.SourceName)
				snapshots.See(p.SourceName)
			}
			return p.Orphaned || disabled(p.SourceName) || !from.Before(now)
		})
		var ids []string
		for _, p := range pairs {
			if p.DestinationID != "" {
				ids = append(ids, p.SourceID)
			}
		}
		// What has been copied belongs to the two tags, so a pair that is only adopted again has nothing to backfill.
		filled, err := c.Store.Filled(ctx, ids, task.HistoryStart, series.TimeOf(from))
		for _, p := range pairs {
			if !filled[[2]string{p.SourceID, p.DestinationID}] {
				backfill.Tags++
			}
		}
		return err
	})
	tags.WarnUnmatched(&backfill.Warnings, "disabled_tags", off)
	tags.WarnUnmatched(&backfill.Warnings, "snapshot_masks", snapshots)
	return backfill, err
}

// allJoined reports whether each of a task's tags is known to have started under historyStart.
func (c *Control) allJoined(ctx context.Context, t storedTask, historyStart string) bool {
	if t.Spec.HistoryStart != historyStart {
		return false
	}
	state, err := c.taskState(ctx, t, c.feed, c.summarize)
	return err == nil && state.Tags > 0 && state.Waiting+state.Stopped+state.Off == 0
}

// eachPlannedPair hands do an owner's pairs, some at a time, as they will be after a set of changes.
func (c *Control) eachPlannedPair(ctx context.Context, ownerID int64, set store.ChangeSet, do func([]plan.Pair) error) error {
	changed := map[string]bool{}
	for _, batch := range set.Batches {
		changes, err := batch.Changes()
		if err != nil {
			return err
		}
		pairs := make([]plan.Pair, len(changes))
		for i := range changes {
			pairs[i], changed[changes[i].SourceID] = changes[i].Pair(), true
		}
		if err := do(pairs); err != nil {
			return err
		}
	}
	kept, _, err := c.Store.FedSources(ctx, plan.Tag, ownerID, func(id string) bool { return !changed[id] })
	for ids := range slices.Chunk(kept, 10_000) {
		stored, err := c.Store.Pairs(ctx, plan.Tag, ownerID, ids)
		if err != nil {
			return err
		}
		pairs := make([]plan.Pair, len(stored))
		for i := range stored {
			pairs[i] = stored[i].Pair
		}
		if err := do(pairs); err != nil {
			return err
		}
	}
	return err
}
