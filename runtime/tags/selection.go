package tags

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// fixedList stands for tags and web_ids in place of a query's index.
const fixedList = -1

// selection is the source tags that a pattern names.
type selection struct {
	source   connector.Catalog
	archive  series.Archive
	excluded func(name string) bool
	tags     []series.Tag
	// owner holds the index of the query that first found each tag.
	owner map[series.TagID]int32
	// unknown holds the fixed names that the source does not have.
	unknown []string
	assetSearches
}

func (s *selection) countByQuery(queries []api.Query) api.QueryCounts {
	counts := map[string]int{}
	for _, q := range queries {
		counts[q.Name] = 0
	}
	for _, owner := range s.owner {
		if owner != fixedList {
			counts[queries[owner].Name]++
		}
	}
	return api.QueryCounts{ByQuery: counts}
}

func (s *selection) has(id series.TagID) bool {
	_, selected := s.owner[id]
	return selected
}

// query is an api.Query, parsed.
type query struct {
	connector.Search
	pointType, class, description *series.Mask
}

func parseMask(text *string) *series.Mask {
	if text == nil {
		return nil
	}
	mask, _ := series.ParseMask(*text) // Validate has checked it
	return &mask
}

func newQuery(q api.Query, pageSize int) query {
	return query{
		connector.Search{Name: *parseMask(cmp.Or(q.NameMask, new("*"))), PointSource: parseMask(q.PointSource), InstrumentTag: parseMask(q.InstrumentTag), PageSize: pageSize},
		parseMask(q.PointType), parseMask(q.PointClass), parseMask(q.Description),
	}
}

func fits(mask *series.Mask, text string) bool { return mask == nil || mask.Match(text) }

// misses applies the conditions that a search leaves to us.
func (q query) misses(tag series.Tag) bool {
	return !fits(q.pointType, string(tag.Type)) || !fits(q.class, tag.Class) || !fits(q.description, tag.Description)
}

// add takes the tags that are new, in place, since a million must not be held twice.
func (s *selection) add(tags []series.Tag, owner int) {
	if len(s.owner) == 0 {
		s.owner = make(map[series.TagID]int32, len(tags))
	}
	tags = slices.DeleteFunc(tags, func(tag series.Tag) bool {
		if s.has(tag.ID) || s.excluded(tag.Name) {
			return true
		}
		s.owner[tag.ID] = int32(owner)
		return false
	})
	if len(tags) > len(s.tags) {
		s.tags, tags = tags, s.tags
	}
	s.tags = append(s.tags, tags...)
}

// remove takes tags out again.
func (s *selection) remove(unwanted func(series.Tag) bool) {
	s.tags = slices.DeleteFunc(s.tags, func(tag series.Tag) bool {
		if !unwanted(tag) {
			return false
		}
		delete(s.owner, tag.ID)
		return true
	})
}

func byName(a, b series.Tag) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) }

// limit keeps the first n tags: the fixed ones, then each query's, by name.
func (s *selection) limit(n int) {
	slices.SortFunc(s.tags, func(a, b series.Tag) int { return cmp.Or(cmp.Compare(s.owner[a.ID], s.owner[b.ID]), byName(a, b)) })
	s.remove(func(series.Tag) bool {
		n--
		return n < 0
	})
}

// find selects the fixed tags, then each query's.
func (s *selection) find(ctx context.Context, p api.Pattern, warnings *api.Problems) error {
	if err := s.addFixed(ctx, p, warnings); err != nil {
		return fmt.Errorf("look up the fixed tags: %w", err)
	}
	s.models, s.usage = map[string]series.AssetModel{}, map[series.TagID]*series.Usage{}
	for i := range p.Queries {
		if err := s.addQuery(ctx, p, i, warnings); err != nil {
			return err
		}
	}
	s.models = nil
	return nil
}

func (s *selection) addQuery(ctx context.Context, p api.Pattern, index int, warnings *api.Problems) (err error) {
	spec, at := p.Queries[index], api.Path{"queries", strconv.Itoa(index)}
	q := newQuery(spec, api.Or(p.PageSize, 1000))
	var tags []series.Tag
	if spec.Assets == nil {
		tags, err = s.source.Search(ctx, s.archive, q.Search)
	} else if tags, err = s.byAsset(ctx, *spec.Assets, at.At("assets"), warnings); err == nil {
		tags, err = s.narrow(ctx, q, tags)
	}
	if err != nil {
		return fmt.Errorf("run the query %q: %w", spec.Name, err)
	}
	if tags = slices.DeleteFunc(tags, q.misses); len(tags) == 0 {
		warnings.Add(at, "The query %q matches no tag on %s. Check its masks, and the account's read rights.", spec.Name, s.archive.Name)
	}
	s.add(tags, index)
	return nil
}

// narrow applies all of a query's masks to tags that no search has sifted.
func (s *selection) narrow(ctx context.Context, q query, tags []series.Tag) ([]series.Tag, error) {
	tags = slices.DeleteFunc(tags, func(tag series.Tag) bool { return s.excluded(tag.Name) || !q.Name.Match(tag.Name) || q.misses(tag) })
	if q.PointSource == nil && q.InstrumentTag == nil {
		return tags, nil
	}
	values, err := s.source.Attributes(ctx, idsOf(tags), []string{"pointsource", "instrumenttag"})
	return slices.DeleteFunc(tags, func(tag series.Tag) bool {
		v, exists := values[tag.ID]
		return !exists || !fits(q.PointSource, v[0]) || !fits(q.InstrumentTag, v[1])
	}), err
}

func (s *selection) addFixed(ctx context.Context, p api.Pattern, warnings *api.Problems) error {
	var names []string
	found := map[string]bool{}
	for _, name := range p.Tags {
		name = strings.TrimSpace(name)
		if _, repeated := found[series.Fold(name)]; !repeated {
			names, found[series.Fold(name)] = append(names, name), false
		}
	}
	tags, err := s.source.ByName(ctx, s.archive, names)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		found[series.Fold(tag.Name)] = true
	}
	unknown := " on " + s.archive.Name + ", or that the account may not read"
	s.unknown = slices.DeleteFunc(names, func(name string) bool { return found[series.Fold(name)] })
	notesOf(s.unknown).warn(warnings, api.Path{"tags"}, "Tags that do not exist"+unknown)

	webIDs := make([]string, len(p.WebIDs))
	for i, id := range p.WebIDs {
		webIDs[i] = strings.TrimSpace(id)
	}
	byWebID, err := s.source.ByWebID(ctx, s.archive, webIDs)
	if err != nil {
		return err
	}
	var lost notes
	for _, id := range webIDs {
		if tag, ok := byWebID[id]; ok {
			tags = append(tags, tag)
		} else {
			lost.add(id)
		}
	}
	lost.warn(warnings, api.Path{"web_ids"}, "WebIDs of points that do not exist"+unknown)
	s.add(tags, fixedList)
	return nil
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
	selected := func(tag series.Tag) bool { return s.has(tag.ID) }
	for i, spec := range p.Queries {
		if spec.Assets == nil {
			tags, err := s.narrow(ctx, newQuery(spec, 0), slices.DeleteFunc(slices.Clone(existing), selected))
			if err != nil {
				return err
			}
			s.add(tags, i)
		}
	}
	if slices.ContainsFunc(existing, func(tag series.Tag) bool { return !selected(tag) }) {
		return s.lookAgain(ctx, p)
	}
	return nil
}

func idsOf(tags []series.Tag) []series.TagID {
	ids := make([]series.TagID, len(tags))
	for i := range tags {
		ids[i] = tags[i].ID
	}
	return ids
}

func (s *selection) loadStates(ctx context.Context) error {
	used := map[string]bool{"": true}
	var names []string
	for i := range s.tags {
		if name := s.tags[i].DigitalSet; !used[name] {
			names, used[name] = append(names, name), true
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

// loadAttributes drops the tags that have been deleted since they were listed, which would map to empty text.
func (s *selection) loadAttributes(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	values, err := s.source.Attributes(ctx, idsOf(s.tags), names)
	if err != nil {
		return err
	}
	s.remove(func(tag series.Tag) bool { return values[tag.ID] == nil })
	for i := range s.tags {
		tag := &s.tags[i]
		tag.Attributes = make(map[string]string, len(names))
		for n, name := range names {
			tag.Attributes[name] = values[tag.ID][n]
		}
	}
	return nil
}
