package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// PreviewBackfill counts the tags that a task would backfill. It reads only the store.
func (c *Control) PreviewBackfill(ctx context.Context, request api.BackfillRequest) (api.Backfill, error) {
	task, now := request.Task, time.Now()
	if err := task.Validate().Err(); err != nil {
		return api.Backfill{}, err
	}
	from, _ := series.ParseTime(task.HistoryStart, now) // Validate has checked it
	backfill := api.Backfill{From: from}
	if !from.Before(now) {
		return backfill, nil
	}
	pairs, err := c.plannedPairs(ctx, cmp.Or(request.Stored, task.Pattern), request.Digest)
	if err != nil {
		return backfill, err
	}
	disabled := api.Masks(task.DisabledTags)
	maps.DeleteFunc(pairs, func(_ string, p plan.Pair) bool { return p.Orphaned || disabled(p.SourceName) })
	ids := make([]string, 0, len(pairs))
	for _, p := range pairs {
		ids = append(ids, p.DestinationID)
	}
	// What has been copied belongs to the two tags, so a pair that is only adopted again has nothing to backfill.
	filled, err := c.Store.Filled(ctx, ids, task.HistoryStart, series.TimeOf(from))
	for _, p := range pairs {
		if filled[p.DestinationID] != p.SourceID {
			backfill.Tags++
		}
	}
	return backfill, err
}

// plannedPairs returns a pattern's pairs by source id, as they will be after the changes behind a digest. Neither need exist.
func (c *Control) plannedPairs(ctx context.Context, name, digest string) (map[string]plan.Pair, error) {
	pattern, patternErr := c.patterns.Get(ctx, name)
	set, setErr := c.Store.ChangeSet(ctx, digest)
	stored, pairsErr := c.Store.Pairs(ctx, plan.Tag, pattern.ID)
	for _, err := range []error{patternErr, setErr, pairsErr} {
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	pairs := make(map[string]plan.Pair, len(stored)+len(set.Changes))
	for _, p := range stored {
		pairs[p.SourceID] = p.Pair
	}
	for i := range set.Changes {
		pairs[set.Changes[i].SourceID] = set.Changes[i].Pair()
	}
	return pairs, nil
}
