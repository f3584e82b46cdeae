package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/assets"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// AssetSyncRecord has the counts after the last run, and no changes.
type AssetSyncRecord = api.Record[api.AssetSync, api.AssetSyncStatus]

func assetSyncRecord(r store.Resource[api.AssetSync, runState], warnings api.Problems, err error) (AssetSyncRecord, error) {
	return AssetSyncRecord{Spec: r.Spec, Warnings: warnings, Status: api.AssetSyncStatus{
		Counts: r.State.Counts, PlugIns: append([]string{}, r.State.PlugIns...), LastRunAt: r.State.LastRunAt.Format(time.RFC3339),
		Changes: api.AssetChanges{Changes: api.NewPreview().Changes, Deletions: api.Deletions{Delete: map[string]string{}}},
	}}, err
}

// GetAssetSync returns an asset sync.
func (c *Control) GetAssetSync(ctx context.Context, name string) (AssetSyncRecord, error) {
	r, err := get(ctx, c.assetSyncs, name)
	return assetSyncRecord(r, nil, err)
}

// putAssetSync makes exactly the changes behind the write's digest, and then stores the asset sync.
func (c *Control) putAssetSync(ctx context.Context, stored string, w api.Write[api.AssetSync]) (AssetSyncRecord, error) {
	return assetSyncRecord(apply(ctx, c, c.assetSyncs, c.assetJob, stored, w, byApply))
}

// syncAssets makes exactly the changes behind a digest of a stored asset sync's preview.
func (c *Control) syncAssets(ctx context.Context, request api.SyncRequest) (AssetSyncRecord, error) {
	r, err := get(ctx, c.assetSyncs, request.Pattern)
	if err != nil {
		return AssetSyncRecord{}, err
	}
	return assetSyncRecord(apply(ctx, c, c.assetSyncs, c.assetJob, request.Pattern, api.Write[api.AssetSync]{Spec: r.Spec, Digest: request.Digest}, bySync))
}

// DeleteAssetSync stops the sync's work. What it has copied stays.
func (c *Control) DeleteAssetSync(ctx context.Context, name string) error {
	return remove(ctx, c, c.assetSyncs, name)
}

// previewAssets returns what an asset sync would do. It writes to no endpoint.
func (c *Control) previewAssets(ctx context.Context, request api.AssetPreviewRequest) (api.Preview, error) {
	if err := request.Sync.Validate().Err(); err != nil {
		return api.Preview{}, err
	}
	j, err := c.plannedAssetJob(ctx, request)
	if err != nil {
		return api.Preview{}, err
	}
	if preview, found, err := c.pinned(ctx, j.subject, request.Pin); found || err != nil {
		return preview, err
	}
	ownerID, err := c.assetSyncs.OwnerID(ctx, cmp.Or(request.Stored, request.Sync.Name))
	if err != nil {
		return api.Preview{}, err
	}
	run, err := j.start(ctx, ownerID, "", nil)
	if err != nil {
		return api.Preview{}, err
	}
	preview, batches, err := run.Preview(ctx, api.Reviewed)
	if err != nil {
		return api.Preview{}, err
	}
	return c.keep(ctx, request.Sync, j.subject, request.Pin, preview, batches)
}

func (c *Control) assetJob(ctx context.Context, s api.AssetSync) (job, error) {
	return c.plannedAssetJob(ctx, api.AssetPreviewRequest{Sync: s})
}

func (c *Control) plannedAssetJob(ctx context.Context, request api.AssetPreviewRequest) (job, error) {
	s := request.Sync
	l, err := c.link(ctx, api.Pattern{Source: s.Source, Destination: s.Destination}, request.Endpoints)
	if err != nil {
		return job{}, err
	}
	destination, _ := l.destination.(connector.AssetDestination)
	plain := assetStoreOf(l.destination)
	if destination == nil && plain == nil {
		return job{}, api.Errorf(api.Invalid, api.Path{"destination"}, "%q is a %s endpoint, which holds no assets; name a pi, cdf or cds endpoint", l.to.Name, l.to.Type())
	}
	if err := s.ValidateFor(l.to).Err(); err != nil {
		return job{}, err
	}
	// Endpoints with different archives can lead to one AF server, so all asset syncs take turns.
	return job{subject: api.Hash(s, l.from.Fingerprint(), l.to.Fingerprint()), lock: string(api.KindAssetSync),
		start: func(ctx context.Context, ownerID int64, trigger string, _ func(float64)) (_ engine, err error) {
			run := &assets.Run{
				Sync: s, OwnerID: ownerID, Origin: api.Origin{Caller: callerOf(ctx).Name, Trigger: trigger}, Store: c.Store, Source: l.source, Destination: destination,
			}
			if plain != nil {
				run.Scope = l.destination.Scope()
			}
			var orphans assets.Targets
			// Reviewed changes hold their tags already.
			for i := 0; i < len(s.Patterns) && err == nil && trigger != byApply && trigger != bySync; i++ {
				err = c.addTargets(ctx, run, &orphans, request, i)
			}
			if plain != nil {
				return &assets.PlainRun{Run: *run, Assets: plain, Orphans: orphans}, err
			}
			return run, err
		},
	}, nil
}

func assetStoreOf(destination connector.Destination) connector.AssetStore {
	if holder, ok := destination.(connector.AssetHolder); ok {
		return holder.AssetStore()
	}
	return nil
}

// addTargets adds the pairs of one of a sync's patterns, as they will be once the same plan has been applied.
func (c *Control) addTargets(ctx context.Context, run *assets.Run, orphans *assets.Targets, request api.AssetPreviewRequest, index int) error {
	p, at := api.PlannedPattern{Name: request.Sync.Patterns[index]}, api.Path{"patterns", strconv.Itoa(index)}
	if i := slices.IndexFunc(request.Patterns, func(planned api.PlannedPattern) bool { return strings.EqualFold(planned.Name, p.Name) }); i >= 0 {
		p = request.Patterns[i]
	} else {
		r, err := get(ctx, c.patterns, p.Name)
		if err != nil {
			// One that is gone counts as an outage, so that the sync can still be destroyed.
			return api.ReferredTo(api.EndpointFailed, at, err)
		}
		p.Source, p.Destination = r.Spec.Source, r.Spec.Destination
	}
	l, err := c.link(ctx, api.Pattern{Source: p.Source, Destination: p.Destination}, request.Endpoints)
	if err != nil {
		return err
	}
	if run.Scope != "" && run.Scope != l.destination.Scope() {
		return api.Errorf(api.Invalid, at, "the pattern %q writes to %q, whose tags cannot be linked to assets in %q; name a pattern with that destination", p.Name, l.to.Name, run.Sync.Destination)
	}
	if run.Scope == "" && l.to.PI == nil {
		return api.Errorf(api.Invalid, at, "the pattern %q writes to %q, which is no PI archive, so an attribute cannot point at its tags; name a pattern with a pi destination", p.Name, l.to.Name)
	}
	pairs, err := c.pairsAfter(ctx, p, l.destination.Scope())
	for _, pair := range pairs {
		targets := &run.Targets
		if pair.Orphaned {
			targets = orphans
		}
		targets.Add(series.PointName{Archive: strings.TrimSpace(l.from.PI.DataArchive), Name: pair.SourceName, ID: series.TagID(pair.SourceID)},
			series.PointName{Archive: strings.TrimSpace(api.Or(l.to.PI, api.PI{}).DataArchive), Name: pair.DestinationKey})
	}
	return err
}

// pairsAfter returns the pairs that a pattern has after its planned changes, by source id.
func (c *Control) pairsAfter(ctx context.Context, p api.PlannedPattern, scope string) (map[string]plan.Pair, error) {
	ownerID, err := c.patterns.OwnerID(ctx, cmp.Or(p.Stored, p.Name))
	if err != nil {
		return nil, err
	}
	stored, err := c.Store.OwnedPairs(ctx, ownerID)
	if err != nil {
		return nil, fmt.Errorf("load the pairs: %w", err)
	}
	pairs := map[string]plan.Pair{}
	for _, pair := range stored {
		if pair.Scope == scope {
			pairs[pair.SourceID] = pair.Pair
		}
	}
	set, err := c.Store.ChangeSet(ctx, p.Digest)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	for _, batch := range set.Batches {
		changes, err := batch.Changes()
		if err != nil {
			return nil, fmt.Errorf("read the pattern's planned changes: %w", err)
		}
		for i := range changes {
			pairs[changes[i].SourceID] = changes[i].Pair()
		}
	}
	return pairs, nil
}
