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

// findPaired reads the destination side of the selected tags' pairs.
func (s *survey) findPaired(ctx context.Context) error {
	reused, err := s.reused(ctx, s.pairs, s.skew)
	if err != nil {
		return s.sourceFailed(ctx, err)
	}
	var ids []string
	holds := func(tag *series.Tag) (store.Pair, bool) {
		pair, ok := s.pairs[tag.ID]
		return pair, ok && pair.Scope == s.Destination.Scope()
	}
	for i := range s.tags {
		if pair, ok := holds(&s.tags[i]); ok {
			ids = append(ids, pair.DestinationID)
		}
	}
	existing, err := s.Destination.ByID(ctx, ids)
	if err != nil {
		return s.destinationFailed(ctx, err)
	}
	var rekeyed []string
	for i := range s.tags {
		tag, w := &s.tags[i], &s.wanted[i]
		pair, ok := holds(tag)
		have, exists := existing[pair.DestinationID]
		switch {
		case !ok || !exists:
		case !reused[tag.ID]:
			w.Paired = &have
			if have.Key != w.Key && pair.MatchedOn == plan.Created && pair.SourceName == tag.Name {
				rekeyed = append(rekeyed, fmt.Sprintf("%s: %s, not %s", tag.Name, have.Key, w.Key))
			}
		case have.Key == w.Key:
			w.Fault = fmt.Sprintf("it has taken the point id of %q, whose copy is %q; use a mapping.key with [tag.name]", pair.SourceName, have.Key)
		}
	}
	slices.Sort(rekeyed)
	warn(&s.warnings, api.Path{"destination"}, "Pairs that keep the key they were made with, since their tag was renamed or mapping.key changed", rekeyed)
	return nil
}

// findCandidates tries the key of each unpaired tag, then its additional matches in order.
func (s *survey) findCandidates(ctx context.Context) error {
	for round := 0; ; round++ {
		searching := map[string][]int{}
		for i := range s.wanted {
			if w := &s.wanted[i]; w.Paired == nil && w.Candidates == nil && round < len(s.matches[i]) {
				property := s.matches[i][round].Property
				searching[property] = append(searching[property], i)
			}
		}
		if len(searching) == 0 {
			return nil
		}
		for property, indexes := range searching {
			values := make([]string, len(indexes))
			for j, i := range indexes {
				values[j] = s.matches[i][round].Value
			}
			found, err := s.Destination.Match(ctx, property, values)
			if err != nil {
				return s.destinationFailed(ctx, err)
			}
			for j, i := range indexes {
				s.wanted[i].Candidates, s.wanted[i].MatchedOn = found[values[j]], property
			}
		}
	}
}

// findClaims finds who else has a hold on the destination tags: by their marks, or by pairs in this store.
func (s *survey) findClaims(ctx context.Context, input *plan.Input) error {
	var candidates []string
	var others []series.TagID
	for i := range s.wanted {
		w := &s.wanted[i]
		if w.Paired != nil {
			others = append(others, series.TagID(w.Paired.Mark))
		}
		for _, c := range w.Candidates {
			candidates, others = append(candidates, c.ID), append(others, series.TagID(c.Mark))
		}
	}
	pairs, err := s.Store.PairsTo(ctx, plan.Tag, s.Destination.Scope(), candidates)
	if err != nil {
		return fmt.Errorf("load the pairs: %w", err)
	}
	input.Claims = make(map[string]plan.Claim, len(pairs))
	for _, p := range pairs {
		claim := plan.Claim{SourceID: p.SourceID, SourceName: p.SourceName}
		if p.OwnerID != s.OwnerID {
			claim.FedBy = p.FedBy
		}
		input.Claims[p.DestinationID], others = claim, append(others, series.TagID(p.SourceID))
	}
	input.Gone, err = s.gone(ctx, others)
	return s.sourceFailed(ctx, err)
}
