package store

import (
	"context"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

type pairRow struct {
	api.Pair
	created, updated, synced series.Time
	// order is the value that the list is sorted by.
	order string
}

// ListPairs returns a page of an owner's pairs, by source name, or a pattern's by destination
// name if only that is filtered. The filter must be valid. A page can be short without being the last.
func (s *Store) ListPairs(ctx context.Context, ownerID int64, filter api.PairFilter) (api.List[api.Pair], error) {
	list := api.List[api.Pair]{Items: []api.Pair{}}
	ownerSynced, err := selectOne(ctx, s, sqldb.Column[series.Time], `SELECT synced_at FROM resources WHERE id = $1`, ownerID)
	if err != nil {
		return list, err
	}
	source, destination := maskOf(filter.SourceMask), maskOf(filter.DestinationMask)
	n, args := nameSearch{ownerID: ownerID, column: "folded_name", mask: source, literals: literalsOf(source, destination)}, parameters{ownerID}
	where := pairConditions(&args, filter, ownerSynced)
	if filter.AssetSync {
		n.objects, n.literals = true, literals{} // only tags are in the packed lists of names
	}
	if filter.SourceMask == "" && filter.DestinationMask != "" && !n.objects {
		n.column, n.mask, n.side = "folded_key", destination, 1
	} else {
		where += args.fits("folded_key", destination)
	}
	n.after.sourceID, n.after.name, _ = filter.Position()
	switch {
	case n.column != "folded_name" || n.objects:
	case strings.Contains(where, notSynced):
		n.narrow = func(*parameters) string { return notSynced }
	case filter.Type != "":
		n.narrow = func(args *parameters) string { return ` AND source_type = ` + args.add(filter.PointType()) }
	}
	owned := `owner_id = $1`
	if filter.DestinationID != "" {
		owned, n.few = `owner_id + 0 = $1`, true // keeps SQLite from walking the owner's whole index
	}
	rows, next, err := searchNames(ctx, s, n, filter.Size(), args,
		func(r *pairRow) place { return place{r.order, r.SourceID} },
		func(rest string, args []any) ([]pairRow, error) {
			return selectAll(ctx, s, func(r *pairRow) []any {
				return []any{&r.SourceName, &r.SourceID, &r.DestinationName, &r.DestinationID, &r.Type, &r.Query, &r.MatchedOn,
					&r.created, &r.updated, &r.synced, &r.KeepInSync, &r.Orphaned, &r.order}
			}, `SELECT source_name, source_id, destination_key, destination_id, CASE WHEN kind = 'tag' THEN source_type ELSE kind END, query, matched_on,
				created_at, updated_at, COALESCE(synced_at, 0), NOT frozen, orphaned_at IS NOT NULL, `+n.column+`
				FROM pairs p WHERE `+n.kinds()+` AND `+owned+where+rest, args...)
		})
	if next != nil {
		list.Next = api.PairPosition(next.sourceID, next.name)
	}
	for _, r := range rows {
		if r.KeepInSync && !r.Orphaned {
			r.synced = max(ownerSynced, r.updated)
		}
		if r.CreatedAt, r.UpdatedAt, r.LastSyncAt = r.created.Std(), r.updated.Std(), r.synced.Std(); source.Match(r.SourceName) && destination.Match(r.DestinationName) {
			list.Items = append(list.Items, r.Pair)
		}
	}
	return list, err
}

// notSynced is in each condition that implies it, since few pairs are so and an index holds just those.
const notSynced = ` AND synced_at IS NOT NULL`

func pairConditions(args *parameters, filter api.PairFilter, ownerSynced series.Time) (where string) {
	if filter.DestinationID != "" {
		where += ` AND destination_id = ` + args.add(filter.DestinationID)
	}
	if filter.Type != "" {
		where += ` AND source_type = ` + args.add(filter.PointType())
	}
	if filter.KeepInSync != nil {
		where += map[bool]string{true: ` AND NOT frozen`, false: ` AND frozen` + notSynced}[*filter.KeepInSync]
	}
	if filter.Orphaned != nil {
		where += map[bool]string{true: ` AND orphaned_at IS NOT NULL` + notSynced, false: ` AND orphaned_at IS NULL`}[*filter.Orphaned]
	}
	if filter.LastSyncOlderThan != "" {
		cutoff := series.TimeOf(time.Now().Add(-api.Span(&filter.LastSyncOlderThan, 0)))
		if ownerSynced < cutoff {
			where += ` AND COALESCE(synced_at, updated_at) < ` + args.add(cutoff)
		} else {
			where += notSynced + ` AND synced_at < ` + args.add(cutoff)
		}
	}
	return where
}
