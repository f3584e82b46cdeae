package tags

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// reused returns the tags that are not the point that their pair was made for. A restored archive
// gives old ids to new points, which looks like a rename except that the point is younger than the pair.
func (s *survey) reused(ctx context.Context, tags []series.Tag, pairs map[series.TagID]store.Pair) (map[series.TagID]bool, error) {
	var renamed []series.TagID
	for i := range tags {
		if pair, ok := pairs[tags[i].ID]; ok && !strings.EqualFold(pair.SourceName, tags[i].Name) {
			renamed = append(renamed, tags[i].ID)
		}
	}
	dates, err := s.Source.Created(ctx, s.archive, renamed)
	reused := map[series.TagID]bool{}
	for id, created := range dates {
		reused[id] = created > pairs[id].CreatedAt.Add(s.skew)
	}
	return reused, err
}

// gone returns those of ids that this archive confirms it no longer has.
func (s *survey) gone(ctx context.Context, ids []series.TagID) (map[string]bool, error) {
	gone := map[string]bool{}
	var doubtful []series.TagID
	for _, id := range ids {
		if !s.has(id) && id.In(s.archive) && !gone[string(id)] {
			doubtful, gone[string(id)] = append(doubtful, id), true
		}
	}
	existing, err := s.source.ByID(ctx, s.archive, doubtful)
	for _, tag := range existing {
		delete(gone, string(tag.ID))
	}
	return gone, err
}

// replaced reports whether an id is of an archive that the user says this one replaces.
func (s *survey) replaced(id series.TagID) bool {
	return !id.In(s.archive) && slices.ContainsFunc(s.Pattern.TakeOverMarksFrom, func(guid string) bool { return id.In(series.Archive{GUID: guid}) })
}

// dropOwnOutput leaves out the copies where a pattern writes to the archive that it reads,
// or each run would copy the last one's copies. There, a destination tag's id is its id as a source.
func (s *survey) dropOwnOutput(ctx context.Context) error {
	if s.DestinationArchive == nil {
		return nil
	}
	archive, err := s.DestinationArchive.Connect(ctx)
	if s.sameArchive = err == nil && strings.EqualFold(archive.GUID, s.archive.GUID); !s.sameArchive {
		return s.destinationFailed(ctx, err)
	}
	output, keys := map[series.TagID]bool{}, map[string]bool{}
	for tags := range slices.Chunk(s.tags, tagsPerPart) {
		ids := make([]string, len(tags))
		for i := range tags {
			ids[i] = string(tags[i].ID)
			if key := s.mapper.Identify(&tags[i]).Key; !strings.EqualFold(key, tags[i].Name) {
				keys[series.Fold(key)] = true
			}
		}
		if err := s.findCopies(ctx, ids, output); err != nil {
			return err
		}
	}
	s.remove(func(tag series.Tag) bool { return output[tag.ID] || keys[series.Fold(tag.Name)] })
	return nil
}

// findCopies asks the store first, and the archive only for the marks of tags that no pair knows.
func (s *survey) findCopies(ctx context.Context, ids []string, copies map[series.TagID]bool) error {
	scope := s.Destination.Scope()
	to, toErr := s.Store.PairsTo(ctx, plan.Tag, scope, ids)
	from, fromErr := s.Store.PairsFrom(ctx, plan.Tag, scope, ids)
	if toErr != nil || fromErr != nil {
		return fmt.Errorf("load the pairs: %w", cmp.Or(toErr, fromErr))
	}
	known := map[string]bool{}
	for _, p := range to {
		known[p.DestinationID], copies[series.TagID(p.DestinationID)] = true, series.TagID(p.SourceID).In(s.archive)
	}
	for _, p := range from {
		known[p.SourceID] = true
	}
	existing, err := s.Destination.ByID(ctx, slices.DeleteFunc(ids, func(id string) bool { return known[id] }), []string{plan.MarkProperty})
	for id, e := range existing {
		copies[series.TagID(id)] = series.TagID(e.Mark).In(s.archive)
	}
	return s.destinationFailed(ctx, err)
}
