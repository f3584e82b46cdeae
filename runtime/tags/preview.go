package tags

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// survey is what one preview has found out so far.
type survey struct {
	*Run
	selection
	mapper *mapping.Mapper
	// skew is the archive's clock minus ours, at most.
	skew  time.Duration
	pairs map[series.TagID]store.Pair
	// wanted and matches are parallel to selection.tags.
	wanted   []plan.Wanted
	matches  [][]mapping.Match
	warnings api.Problems
}

// Preview reads both sides, and returns what a run would do. It writes to neither.
func (r *Run) Preview(ctx context.Context, trigger api.Trigger) (api.Preview, []plan.Change, error) {
	mapper, faults := mapping.Compile(api.Or(r.Pattern.Mapping, mapping.Spec{}), r.Rules)
	var problems api.Problems
	if problems.AddFaults(faults); problems != nil {
		return api.Preview{}, nil, problems.Err()
	}
	s := &survey{Run: r, mapper: mapper, selection: selection{source: r.Source, has: map[series.TagID]bool{}}}
	input := plan.Input{Watched: mapper.Watched(), Allowed: r.Pattern.Allowed(trigger)}
	for _, step := range []func(context.Context) error{s.connect, s.selectTags, s.findPaired, s.findCandidates} {
		if err := step(ctx); err != nil {
			return api.Preview{}, nil, err
		}
	}
	if err := s.findClaims(ctx, &input); err != nil {
		return api.Preview{}, nil, err
	}
	input.Wanted = s.wanted
	for _, p := range s.pairs {
		input.Pairs = append(input.Pairs, p.Pair)
	}
	result := plan.Diff(input)
	s.warnOfFindings(result.Findings, input.Allowed, trigger)

	preview := api.Preview{Changes: api.SummarizeChanges(result.Changes, r.Pattern.NameLimit()), Warnings: s.warnings}
	preview.Counts, preview.Names = api.SummarizeFindings(result.Findings, r.Pattern.NameLimit())
	return preview, result.Changes, nil
}

func (s *survey) connect(ctx context.Context) error {
	// Both finish, so that the error does not depend on which fails first.
	var destination errgroup.Group
	destination.Go(func() error { return s.Destination.Connect(ctx) })
	asked := series.Now()
	archive, sourceErr := s.Source.Refresh(ctx)
	destinationErr := destination.Wait()
	if sourceErr != nil {
		return s.sourceFailed(ctx, sourceErr)
	}
	s.archive, s.skew = archive, archive.Now.Sub(asked)
	if archive.Now.Std().Nanosecond() == 0 {
		s.skew += time.Second // the clock may have been cut to seconds
	}
	return s.destinationFailed(ctx, destinationErr)
}

func (s *survey) selectTags(ctx context.Context) error {
	if err := s.find(ctx, s.Pattern, &s.warnings); err != nil {
		return s.sourceFailed(ctx, err)
	}
	if err := s.loadPairs(ctx); err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	var unlisted []series.TagID
	for id, pair := range s.pairs {
		if !s.has[id] && !pair.Orphaned && id.In(s.archive) {
			unlisted = append(unlisted, id)
		}
	}
	err := s.recover(ctx, s.Pattern, unlisted)
	if err == nil && s.mapper.NeedsStates() {
		err = s.loadStates(ctx)
	}
	if err != nil {
		return s.sourceFailed(ctx, err)
	}
	s.mapTags()
	return nil
}

// anonymous is true for a preview of no particular pattern.
func (s *survey) anonymous() bool { return s.Pattern.Name == "" }

func (s *survey) loadPairs(ctx context.Context) (err error) {
	var pairs []store.Pair
	if s.anonymous() {
		pairs, err = s.borrowPairs(ctx)
	} else {
		pairs, err = s.Store.Pairs(ctx, plan.Tag, s.OwnerID)
	}
	s.pairs = make(map[series.TagID]store.Pair, len(pairs))
	for _, p := range pairs {
		s.pairs[series.TagID(p.SourceID)] = p
	}
	return err
}

// borrowPairs returns the pairs of other patterns that this mapping would have made too.
func (s *survey) borrowPairs(ctx context.Context) ([]store.Pair, error) {
	selected := make(map[string]*series.Tag, len(s.tags))
	for i := range s.tags {
		selected[string(s.tags[i].ID)] = &s.tags[i]
	}
	pairs, err := s.Store.PairsFrom(ctx, plan.Tag, s.Destination.Scope(), slices.Collect(maps.Keys(selected)))
	return slices.DeleteFunc(pairs, func(p store.Pair) bool {
		finds := func(m mapping.Match) bool { return m.Value == p.DestinationKey }
		alike := slices.Contains(s.Peers, p.OwnerID) || slices.ContainsFunc(s.mapper.Map(selected[p.SourceID]).Matches, finds)
		return p.FedBy == "" || !alike
	}), err
}

func (s *survey) mapTags() {
	var cut []string
	s.wanted, s.matches = make([]plan.Wanted, len(s.tags)), make([][]mapping.Match, len(s.tags))
	for i := range s.tags {
		tag := &s.tags[i]
		d := s.mapper.Map(tag)
		w := plan.Wanted{Fits: d.Types, Fault: d.Fault, Object: plan.Object{
			Kind: plan.Tag, SourceID: string(tag.ID), Name: tag.Name, SourceType: string(tag.Type), Key: d.Key, Properties: d.Properties,
		}}
		if len(d.Types) > 0 {
			w.Type = d.Types[0]
		}
		if d.Cut != nil {
			cut = append(cut, tag.Name+": "+strings.Join(d.Cut, ", "))
		}
		s.wanted[i], s.matches[i] = w, d.Matches
	}
	slices.Sort(cut)
	warn(&s.warnings, api.Path{"destination"}, "Tags with text that is cut to fit "+s.Rules.Destination, cut)
}

func (s *survey) warnOfFindings(findings []plan.Finding, allowed plan.Allowed, trigger api.Trigger) {
	var conflicts, missing []string
	for _, f := range findings {
		if f.Status == plan.Conflict {
			conflicts = append(conflicts, f.Name+": "+f.Reason)
		} else if f.Status == plan.Missing && !allowed.Create {
			missing = append(missing, f.Name)
		}
	}
	warn(&s.warnings, api.Path{"destination"}, "Tags in conflict, which are not written", conflicts)
	if trigger == api.Reviewed && !s.anonymous() {
		warn(&s.warnings, api.Path{"create_missing"}, `Missing tags, which are not created until create_missing = "manual"`, missing)
	}
}
