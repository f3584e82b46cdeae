package assets

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// findRemoved notes the pairs whose objects the source no longer has, and the copies of those that this sync created.
func (s *survey) findRemoved() {
	s.leftovers = map[*series.Asset]*store.Pair{}
	for _, id := range slices.Sorted(maps.Keys(s.pairs)) {
		if it, pair := s.bySource[id], s.pairs[id]; it == nil || it.implied() {
			s.removed = append(s.removed, pair)
			if a := s.copies[pair.DestinationID]; a != nil && s.taken[a] == nil && s.within(a) && pair.MatchedOn == plan.Created {
				s.leftovers[a] = pair
			}
		}
	}
}

// made tells the leftovers: what this sync created, and the source no longer has.
func (s *survey) made(a *series.Asset) bool { return s.leftovers[a] != nil }

// doom decides which leftovers are deleted. It goes from users to definitions, so that what stays keeps all that it needs.
func (s *survey) doom(ctx context.Context) error {
	s.doomed = map[*series.Asset]*plan.Change{}
	if !s.Sync.Deletes(s.trigger) || len(s.leftovers) == 0 {
		return nil
	}
	used := map[string]bool{}
	for a := range s.leftovers {
		if isDefinition(a.Kind) {
			outside, err := s.neighbours(ctx)
			if err != nil {
				return err
			}
			maps.Copy(used, outside)
			break
		}
	}
	all := slices.Collect(s.destination.Server.All())
	slices.SortStableFunc(all, func(a, b *series.Asset) int { return cmp.Compare(deletionStep(a), deletionStep(b)) })
	for _, a := range all {
		if groupOf(a) != a {
			continue
		}
		if a.Kind == series.Attribute && a.Template != nil {
			// It goes with its attribute template, and takes along all that it holds.
			if owner := a.Owner(); s.stays(a) || (s.taken[owner] == nil && !s.made(owner)) {
				used[a.Template.ID] = true
			}
			continue
		}
		if s.made(a) {
			if reason := s.keeps(a, used); reason == "" {
				s.doomAll(a)
				continue
			} else if !s.leftovers[a].Orphaned {
				s.kept = append(s.kept, a.Path+": "+reason)
			}
		}
		if !s.follows(a) {
			for _, id := range elementsOf(a) {
				used[id] = true
			}
		}
		if err := s.doomParts(ctx, a, used); err != nil {
			return err
		}
	}
	return nil
}

// elementsOf returns the ids of the elements that a link or an event frame refers to.
func elementsOf(a *series.Asset) []string {
	if a.Linked != nil {
		return []string{a.Linked.ID}
	}
	return a.List(series.FieldElements)
}

// follows reports whether a copy will use just what its source does.
func (s *survey) follows(a *series.Asset) bool {
	it := s.taken[a]
	return it != nil && !it.container && it.fault == "" && s.allowed.Update
}

// keeps says why a leftover stays, if it does.
func (s *survey) keeps(a *series.Asset, used map[string]bool) string {
	switch {
	case a.Kind == series.Unit || a.Kind == series.UnitClass:
		return "units belong to the whole server"
	case a.Fields["instance_type"] == "EventFrame":
		return "event frames of any age may use it"
	case used[a.ID] || a.LinkedOutside:
		return "other objects use it"
	case slices.ContainsFunc(a.Children, s.stays):
		return "it holds objects that this sync did not create, or that stay"
	}
	return ""
}

// stays reports whether a child would be lost with its parent.
func (s *survey) stays(child *series.Asset) bool {
	if groupOf(child) != child {
		return !s.made(child) || slices.ContainsFunc(child.Children, s.stays)
	}
	if child.Kind == series.Attribute && child.Template != nil {
		return slices.ContainsFunc(child.Children, s.stays)
	}
	return s.doomed[child] == nil && !s.follows(child)
}

// doomParts deletes the leftover parts of a template or set that stays, if the sync may edit it, and notes what the rest uses.
func (s *survey) doomParts(ctx context.Context, a *series.Asset, used map[string]bool) error {
	for part := range a.All() {
		if groupOf(part) != a {
			break
		}
		if group := s.taken[a]; group != nil && group.fault == "" && s.made(part) && s.doomed[part] == nil && !s.stays(part) {
			why, err := s.shared(ctx, group)
			if err != nil {
				return err
			}
			if why == "" && used[part.ID] && !s.ownsAll() {
				why = "objects that this sync did not create would lose an attribute with it"
			}
			if why == "" {
				s.doomAll(part)
			} else if !s.leftovers[part].Orphaned {
				s.kept = append(s.kept, part.Path+": it is part of a definition, and "+why)
			}
		}
		if s.doomed[part] == nil && !s.follows(part) {
			s.theirs.addUsed(part, used)
		}
	}
	return nil
}

// deletionStep comes after all other steps, and goes the other way: children and users first.
// Only a link goes before all else, as it can be in the way of a move.
func deletionStep(a *series.Asset) int {
	if a.Kind == series.ElementLink {
		return 0
	}
	return (2*len(kinds)-slices.Index(kinds, a.Kind))*stepsPerKind - depthOf(a)
}

func (s *survey) doomAll(a *series.Asset) {
	for part := range a.All() {
		pair := s.leftovers[part]
		if pair == nil || (part != a && groupOf(part) != groupOf(a)) {
			break
		}
		s.doomed[part] = &plan.Change{
			Action: plan.Delete, DestinationID: part.ID, Object: plan.Object{Kind: pair.Kind, SourceID: pair.SourceID, Name: pair.SourceName, Key: part.Path},
			Place: &plan.Place{Step: deletionStep(part), Under: handleOf(part.Parent)},
		}
	}
}

// depthOf counts a template's bases, or any other asset's ancestors.
func depthOf(a *series.Asset) (depth int) {
	if a.Kind == series.ElementTemplate {
		return len(a.Lineage())
	}
	for ; a.Parent != nil; a = a.Parent {
		depth++
	}
	return depth
}

func handleOf(a *series.Asset) plan.Handle { return plan.Handle{Kind: plan.Kind(a.Kind), ID: a.ID} }

// removals returns a deletion or an orphaning for each removed pair that needs one.
func (s *survey) removals() (deletions []plan.Change, orphans plan.Result) {
	var pairs []plan.Pair
	for _, pair := range s.removed {
		if a := s.copies[pair.DestinationID]; s.doomed[a] != nil {
			deletions = append(deletions, *s.doomed[a])
		} else {
			pairs = append(pairs, pair.Pair)
		}
	}
	return deletions, plan.Diff(plan.Input{Pairs: pairs})
}
