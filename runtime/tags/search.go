package tags

import (
	"context"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
)

// Search returns the source tags that a pattern with the same selection would take.
func Search(ctx context.Context, source connector.Catalog, search api.PointSearch) (found api.Points, err error) {
	s := selection{source: source, excluded: api.Masks(search.Exclude)}
	if s.archive, err = source.Refresh(ctx); err == nil {
		// The reply itself says what a pattern would warn of.
		err = s.find(ctx, search.Pattern(), new(api.Problems))
	}
	if err != nil {
		return found, EndpointFailed(ctx, "source", search.Source, err)
	}
	found = api.Points{
		Total: len(s.tags), Truncated: len(s.tags) > search.Rows(), QueryCounts: s.countByQuery(search.Queries),
		Names: []string{}, Points: []api.Point{}, NotFound: append([]string{}, s.unknown...),
	}
	if err := search.Refuse(found.Truncated, "tags"); err != nil {
		return found, err
	}
	slices.SortFunc(s.tags, byName)
	s.tags = s.tags[:min(len(s.tags), search.Rows())]
	attributes := make([]string, len(search.Attributes))
	for i, name := range search.Attributes {
		attributes[i] = strings.ToLower(strings.TrimSpace(name))
	}
	slices.Sort(attributes)
	if err := s.loadAttributes(ctx, slices.Compact(attributes)); err != nil {
		return found, EndpointFailed(ctx, "source", search.Source, err)
	}
	for _, tag := range s.tags {
		found.Names, found.Points = append(found.Names, tag.Name), append(found.Points, api.NewPoint(tag))
	}
	return found, nil
}
