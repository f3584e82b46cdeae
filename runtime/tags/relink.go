package tags

import (
	"context"
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Relink pairs tags whose destination tag is gone with one that has been made again under
// the same key, where that needs no review. It is a scheduled run of just those, which creates and edits nothing.
func (r *Run) Relink(ctx context.Context, gone []series.TagID) error {
	ids := make([]string, len(gone))
	for i, id := range gone {
		ids[i] = string(id)
	}
	pairs, err := r.Store.PairsFrom(ctx, plan.Tag, r.Destination.Scope(), ids)
	if err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	var wanted []plan.Wanted
	var keys []string
	for _, p := range pairs {
		if p.OwnerID == r.OwnerID && !p.Orphaned {
			object := plan.Object{Kind: p.Kind, SourceID: p.SourceID, Name: p.SourceName, SourceType: p.SourceType, Key: p.DestinationKey, Selection: p.Selection}
			wanted = append(wanted, plan.Wanted{Object: object, Fits: r.Rules.Types[series.Type(p.SourceType)], MatchedOn: r.Rules.Key.Name})
			keys = append(keys, p.DestinationKey)
		}
	}
	found, err := r.Destination.Match(ctx, r.Rules.Key.Name, keys, markOnly)
	if err != nil {
		return r.destinationFailed(ctx, err)
	}
	for i := range wanted {
		wanted[i].Candidates = found[wanted[i].Key]
	}
	allowed := r.Pattern.Allowed(api.Scheduled)
	allowed.Create = false
	changes := slices.DeleteFunc(plan.Diff(plan.Input{Wanted: wanted, Allowed: allowed}).Changes, func(c plan.Change) bool {
		return slices.ContainsFunc(pairs, func(p store.Pair) bool { return p.DestinationID == c.DestinationID })
	})
	_, _, err = r.Apply(ctx, []plan.Batch{plan.Pack(changes)}, api.Counts{})
	return err
}
