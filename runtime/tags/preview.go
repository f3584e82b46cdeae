package tags

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

const (
	// Tags are compared in parts, a few at a time, so that memory holds little beyond the selection itself.
	tagsPerPart  = 2000
	partsAtATime = 6
)

// survey is what one preview knows of all its tags.
type survey struct {
	*Run
	selection
	trigger api.Trigger
	mapper  *mapping.Mapper
	// template identifies the key's template, and frozen tells the tags that are not kept in sync.
	template string
	frozen   func(name string) bool
	// skew is the archive's clock minus ours, at most.
	skew time.Duration
	// unpaired says that the pattern has no pairs yet, and sameArchive that it writes to its own source.
	unpaired, sameArchive bool
	// unselected holds the source ids of pairs that are fed but no longer wanted.
	unselected []string
	warnings   api.Problems
}

// Preview reads both sides, and returns what a run would do, in batches for Apply. It writes to neither.
func (r *Run) Preview(ctx context.Context, trigger api.Trigger) (api.Preview, []plan.Batch, error) {
	mapper, err := r.compile()
	if err != nil {
		return api.Preview{}, nil, err
	}
	s := &survey{
		Run: r, trigger: trigger, mapper: mapper, template: api.Hash(mapper.KeyTemplate())[:8], frozen: api.Masks(r.Pattern.KeepInSyncOff),
		selection: selection{source: r.Source, excluded: api.Masks(r.Pattern.Exclude)},
	}
	if err := s.connect(ctx); err != nil {
		return api.Preview{}, nil, err
	}
	if err := s.selectTags(ctx); err != nil {
		return api.Preview{}, nil, err
	}
	report := newReport(s)
	// Orphans go first, since an adoption may take over the destination tag of one.
	for ids := range slices.Chunk(s.unselected, tagsPerPart) {
		p, err := s.orphans(ctx, ids)
		if err != nil {
			return api.Preview{}, nil, err
		}
		report.add(p)
	}
	for wave := range slices.Chunk(s.parts(), partsAtATime) {
		parts, err := connector.InChunks(ctx, wave, 1, partsAtATime, func(ctx context.Context, tags [][]series.Tag) ([]*part, error) {
			p, err := s.compare(ctx, tags[0])
			return []*part{p}, err
		})
		if err != nil {
			return api.Preview{}, nil, err
		}
		for _, p := range parts {
			report.add(p)
		}
	}
	return report.finish()
}

// compile checks the pattern against the destination's rules.
func (r *Run) compile() (*mapping.Mapper, error) {
	const mode = api.StageMode
	var problems api.Problems
	spec := api.Or(r.Pattern.Mapping, mapping.Spec{}).WithDefaults(r.Rules)
	if _, mapped := spec.Properties[mode]; mapped && r.Rules.Has(mode) {
		problems.Add(api.Path{"mapping", "properties", mode}, "mode is derived from the pattern's own mode; set that instead")
	}
	if r.Rules.Has(mode) {
		properties := map[string]string{}
		maps.Copy(properties, spec.Properties)
		properties[mode], spec.Properties = api.Or(r.Pattern.Mode, api.Stored), properties
		if spec.KeepInSync != nil {
			spec.KeepInSync = append(slices.Clone(spec.KeepInSync), mode)
		}
	} else if r.Pattern.Mode != nil {
		problems.Add(api.Path{mode}, "only a stage destination has a mode, and %q is %s; remove it", r.Pattern.Destination, r.Rules.Destination)
	}
	if api.Or(r.Pattern.OnKeyChange, "") == api.RenameKeys && !r.Rules.Renames {
		problems.Add(api.Path{"on_key_change"}, `%s tags cannot be renamed in place; use "keep" or "create"`, r.Rules.Destination)
	}
	mapper, faults := mapping.Compile(spec, r.Rules)
	if problems.AddFaults(faults); len(faults) == 0 && mapper.NeedsUsage() && !r.Pattern.SelectsByAsset() {
		problems.Add(api.Path{"mapping"}, "element and attribute tokens have a value only for tags that are found by asset; add a query with assets, or remove them")
	}
	return mapper, problems.Err()
}

func (s *survey) connect(ctx context.Context) error {
	c, err := s.contact(ctx)
	s.archive, s.skew = c.archive, c.skew
	return cmp.Or(err, s.sourceFailed(ctx, c.sourceErr), s.destinationFailed(ctx, c.destinationErr))
}

func (s *survey) selectTags(ctx context.Context) error {
	if err := s.find(ctx, s.Pattern, &s.warnings); err != nil {
		return s.sourceFailed(ctx, err)
	}
	unlisted, pairs, err := s.Store.FedSources(ctx, plan.Tag, s.OwnerID, func(id string) bool { return !s.has(series.TagID(id)) })
	if err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	s.unpaired = pairs == 0
	var ours []series.TagID
	for _, id := range unlisted {
		if series.TagID(id).In(s.archive) {
			ours = append(ours, series.TagID(id))
		}
	}
	if err := s.recover(ctx, s.Pattern, ours); err != nil {
		return s.sourceFailed(ctx, err)
	}
	frozen := api.NewUnmatched(s.Pattern.KeepInSyncOff)
	for i := range s.tags {
		frozen.See(s.tags[i].Name)
		s.tags[i].Usage = s.usage[s.tags[i].ID]
	}
	WarnUnmatched(&s.warnings, "keep_in_sync_off", frozen)
	// Where copies may be among the tags, which those are is known only once all have been mapped.
	trial := s.Pattern.TestTagCount
	if trial != nil && s.DestinationArchive == nil {
		s.limit(*trial)
	}
	if err = s.loadAttributes(ctx, s.mapper.Attributes()); err == nil && s.mapper.NeedsStates() {
		err = s.loadStates(ctx)
	}
	if err != nil {
		return s.sourceFailed(ctx, err)
	}
	if err := s.dropOwnOutput(ctx); err != nil {
		return err
	}
	if trial != nil {
		s.limit(*trial)
	} else if !s.unsure {
		s.unselected = slices.DeleteFunc(unlisted, func(id string) bool { return s.has(series.TagID(id)) })
		slices.Sort(s.unselected)
	}
	return nil
}

// parts divides the tags, by name. Those that could find the same destination tag by one property go in a last part together.
func (s *survey) parts() [][]series.Tag {
	seed := maphash.MakeSeed()
	first, entangled := make(map[uint64]int32, len(s.tags)), map[series.TagID]bool{}
	for i := range s.tags {
		for _, m := range s.mapper.Identify(&s.tags[i]).Matches {
			m.Value = series.Fold(m.Value)
			hash := maphash.Comparable(seed, m)
			if other, taken := first[hash]; !taken {
				first[hash] = int32(i)
			} else if int(other) != i {
				entangled[s.tags[other].ID], entangled[s.tags[i].ID] = true, true
			}
		}
	}
	var together []series.Tag
	if len(entangled) > 0 {
		s.tags = slices.DeleteFunc(s.tags, func(tag series.Tag) bool {
			if entangled[tag.ID] {
				together = append(together, tag)
			}
			return entangled[tag.ID]
		})
	}
	slices.SortFunc(s.tags, byName)
	parts := slices.Collect(slices.Chunk(s.tags, tagsPerPart))
	if together != nil {
		parts = append(parts, together)
	}
	return parts
}
