package tags

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// selection is the source tags that a pattern names.
type selection struct {
	source  connector.Catalog
	archive series.Archive
	tags    []series.Tag
	has     map[series.TagID]bool
}

type query struct {
	name        series.Mask
	pointSource *series.Mask
}

func newQuery(q api.Query) query {
	name, _ := series.ParseMask(api.Or(q.NameMask, "*")) // Validate has checked both masks
	parsed := query{name: name}
	if q.PointSource != nil {
		mask, _ := series.ParseMask(*q.PointSource)
		parsed.pointSource = &mask
	}
	return parsed
}

func (s *selection) add(tags []series.Tag) {
	for _, tag := range tags {
		if !s.has[tag.ID] {
			s.has[tag.ID] = true
			s.tags = append(s.tags, tag)
		}
	}
}

// find selects the fixed tags, then each query's.
func (s *selection) find(ctx context.Context, p api.Pattern, warnings *api.Problems) error {
	unknown, err := s.addFixed(ctx, p.Tags)
	if err != nil {
		return fmt.Errorf("look up the fixed tags: %w", err)
	}
	warn(warnings, api.Path{"tags"}, "Tags that do not exist on "+s.archive.Name+", or that the account may not read", unknown)
	for i, spec := range p.Queries {
		q := newQuery(spec)
		tags, err := s.source.Search(ctx, s.archive, q.name)
		if err == nil {
			tags, err = s.filter(ctx, q, tags)
		}
		if err != nil {
			return fmt.Errorf("run the query %q: %w", spec.Name, err)
		}
		if len(tags) == 0 {
			warnings.Add(api.Path{"queries", strconv.Itoa(i)}, "The query %q matches no tag on %s. Check its masks, and the account's read rights.", spec.Name, s.archive.Name)
		}
		s.add(tags)
	}
	return nil
}

func (s *selection) addFixed(ctx context.Context, listed []string) (unknown []string, err error) {
	var names []string
	found := map[string]bool{}
	for _, name := range listed {
		name = strings.TrimSpace(name)
		if _, repeated := found[series.Fold(name)]; !repeated {
			names, found[series.Fold(name)] = append(names, name), false
		}
	}
	tags, err := s.source.ByName(ctx, s.archive, names)
	s.add(tags)
	for _, tag := range tags {
		found[series.Fold(tag.Name)] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return found[series.Fold(name)] }), err
}

// filter returns the tags that fit q.
func (s *selection) filter(ctx context.Context, q query, tags []series.Tag) ([]series.Tag, error) {
	tags = slices.DeleteFunc(tags, func(tag series.Tag) bool { return !q.name.Match(tag.Name) })
	if q.pointSource == nil {
		return tags, nil
	}
	ids := make([]series.TagID, len(tags))
	for i, tag := range tags {
		ids[i] = tag.ID
	}
	sources, err := s.source.Attribute(ctx, ids, "pointsource")
	return slices.DeleteFunc(tags, func(tag series.Tag) bool {
		source, exists := sources[tag.ID]
		return !exists || !q.pointSource.Match(source)
	}), err
}

// recover looks directly for paired tags that the listings lacked, since a
// listing can skip a tag while others are being deleted.
func (s *selection) recover(ctx context.Context, p api.Pattern, ids []series.TagID) error {
	if len(p.Queries) == 0 {
		return nil
	}
	existing, err := s.source.ByID(ctx, s.archive, ids)
	if err != nil {
		return fmt.Errorf("look up the paired tags that were not listed: %w", err)
	}
	for _, spec := range p.Queries {
		tags, err := s.filter(ctx, newQuery(spec), slices.Clone(existing))
		if err != nil {
			return err
		}
		s.add(tags)
	}
	return nil
}

func (s *selection) loadStates(ctx context.Context) error {
	var names []string
	for _, tag := range s.tags {
		if tag.DigitalSet != "" {
			names = append(names, tag.DigitalSet)
		}
	}
	if names == nil {
		return nil
	}
	sets, err := s.source.DigitalSets(ctx, s.archive, names)
	for i := range s.tags {
		s.tags[i].States = sets[series.Fold(s.tags[i].DigitalSet)]
	}
	return err
}
