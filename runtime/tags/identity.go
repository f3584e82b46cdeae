package tags

import (
	"context"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// reused returns the selected tags that are not the point that their pair was made for.
// A restored archive gives old ids to new points, which looks like a rename
// except that the point is younger than the pair. skew is the archive's clock minus ours.
func (s *selection) reused(ctx context.Context, pairs map[series.TagID]store.Pair, skew time.Duration) (map[series.TagID]bool, error) {
	var renamed []series.TagID
	for _, tag := range s.tags {
		if pair, ok := pairs[tag.ID]; ok && series.Fold(pair.SourceName) != series.Fold(tag.Name) {
			renamed = append(renamed, tag.ID)
		}
	}
	dates, err := s.source.Attribute(ctx, renamed, "creationdate")
	if err != nil {
		return nil, err
	}
	reused := map[series.TagID]bool{}
	for id, text := range dates {
		created, err := series.ParseTime(text, s.archive.Now.Std())
		if err != nil {
			return nil, fmt.Errorf("read the creation date of the renamed tag %q: %w", pairs[id].SourceName, err)
		}
		reused[id] = series.TimeOf(created) > pairs[id].CreatedAt.Add(skew)
	}
	return reused, nil
}

// gone returns those of ids that this archive confirms it no longer has.
func (s *selection) gone(ctx context.Context, ids []series.TagID) (map[string]bool, error) {
	gone := map[string]bool{}
	var doubtful []series.TagID
	for _, id := range ids {
		if id.In(s.archive) && !s.has[id] && !gone[string(id)] {
			doubtful, gone[string(id)] = append(doubtful, id), true
		}
	}
	existing, err := s.source.ByID(ctx, s.archive, doubtful)
	for _, tag := range existing {
		delete(gone, string(tag.ID))
	}
	return gone, err
}
