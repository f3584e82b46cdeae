package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
)

type pairsArguments struct {
	ownerArguments
	SourceMask        *string `json:"source_mask,omitzero" doc:"A mask for the source tag's name or the object's path, ignoring case. Default: any."`
	DestinationMask   *string `json:"destination_mask,omitzero" doc:"A mask for the destination tag's key, ignoring case. Default: any."`
	DestinationID     *string `json:"destination_id,omitzero" doc:"The destination's own id for the tag. Default: any."`
	Type              *string `json:"type,omitzero" doc:"The source's point type, such as Digital. Default: any."`
	LastSyncOlderThan *string `json:"last_sync_older_than,omitzero" doc:"Only the pairs that no run has kept in sync for this long, with its unit, such as 12h or 7d. Default: any."`
	KeepInSync        *bool   `json:"keep_in_sync,omitzero" doc:"Only the pairs that are kept in sync, or if false, only the others. Default: both."`
	Orphaned          *bool   `json:"orphaned,omitzero" doc:"Only the orphaned pairs, or if false, only the others. Default: both."`
	api.RowLimit
}

func (a pairsArguments) filter() api.PairFilter {
	return api.PairFilter{
		Pattern: a.name(), AssetSync: a.AssetSync != nil, SourceMask: api.Or(a.SourceMask, ""), DestinationMask: api.Or(a.DestinationMask, ""), DestinationID: api.Or(a.DestinationID, ""),
		Type: api.Or(a.Type, ""), LastSyncOlderThan: api.Or(a.LastSyncOlderThan, ""), KeepInSync: a.KeepInSync, Orphaned: a.Orphaned,
	}
}

func (a pairsArguments) validate() api.Problems {
	p := append(a.check(), a.Validate()...)
	// A filter reads an empty condition as "any", which an unset variable must never select.
	for attribute, text := range map[string]*string{
		"source_mask": a.SourceMask, "destination_mask": a.DestinationMask, "destination_id": a.DestinationID, "type": a.Type, "last_sync_older_than": a.LastSyncOlderThan,
	} {
		if text != nil && *text == "" {
			p.Add(api.Path{attribute}, "%s cannot be empty; leave it out to take any", attribute)
		}
	}
	return append(p, a.filter().Validate()...)
}

type pairsResult struct {
	Pairs     []api.Pair `json:"pairs" doc:"The pairs that fit, by source name."`
	Truncated bool       `json:"truncated" doc:"Whether limit has left some of them out."`
}

func newPairsDataSource(s *session) datasource.DataSource {
	return &lookup[pairsArguments, pairsResult]{
		session: s, name: "pairs", validate: pairsArguments.validate, read: readPairs,
		description: "The pairs of a pattern or an asset sync, as the runtime has them stored. It asks no endpoint, so it works during any outage.",
	}
}

func readPairs(ctx context.Context, r reading[pairsArguments]) (pairsResult, error) {
	filter := r.arguments.filter()
	pairs, truncated, err := client.UpTo(r.arguments.Rows(), func(page api.Page) (api.List[api.Pair], error) {
		filter.Page = page
		return r.runtime.Pairs(ctx, filter)
	})
	if err != nil {
		return pairsResult{}, api.ReferredTo(api.NotFound, api.Path{string(r.arguments.kind())}, err)
	}
	return pairsResult{pairs, truncated}, r.arguments.Refuse(truncated, "pairs")
}
