package assets

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func (s *survey) ownsAll() bool { return api.Or(s.Sync.OwnsDefinitions, false) }

func (s *survey) created(it *item) bool {
	return it.heir || (it.pair != nil && it.pair.MatchedOn == plan.Created)
}

// neighbours returns the ids of the definitions that the database's elements outside the destination's path use.
// It reads the whole database, and so is called only once a definition is to be edited or deleted.
func (s *survey) neighbours(ctx context.Context) (map[string]bool, error) {
	if s.usedOutside != nil || s.destination.Root == s.destination.Database {
		return s.usedOutside, nil
	}
	whole, err := s.Destination.ReadAssets(ctx, connector.AssetQuery{Path: s.to[:2], Attributes: true, Definitions: true})
	if err != nil {
		return nil, s.destinationFailed(ctx, err)
	}
	s.usedOutside = map[string]bool{}
	definitions := newCatalog(whole)
	for a := range whole.Root.All() {
		if known := s.copies[a.ID]; a.Kind == series.Element && (known == nil || !s.within(known)) {
			for _, part := range append(a.Attributes(), a) {
				definitions.addUsed(part, s.usedOutside)
			}
		}
	}
	return s.usedOutside, nil
}

// shared says why the sync may not edit a definition's copy, if it may not.
func (s *survey) shared(ctx context.Context, group *item) (string, error) {
	if s.ownsAll() {
		return "", nil
	}
	if !s.created(group) {
		return "this sync did not create it", nil
	}
	used, err := s.neighbours(ctx)
	if used[group.copy.ID] {
		return "elements outside " + s.to.String() + " use it", nil
	}
	return "", err
}

// guardDefinitions makes a conflict of each definition that differs and is not this sync's to edit.
func (s *survey) guardDefinitions(ctx context.Context) error {
	differing := map[*item][]string{}
	for _, it := range s.items {
		if !isDefinition(it.source.Kind) {
			continue
		}
		group := s.bySource[groupOf(it.source).ID]
		part := strings.TrimPrefix(it.name, group.name)
		switch fields := it.differences(); {
		case group.copy == nil:
			continue
		case it.copy == nil:
			differing[group] = append(differing[group], "it lacks "+part[1:])
			continue
		case fields != nil:
			differing[group] = append(differing[group], strings.TrimSpace(strings.TrimLeft(part, `|\`)+" has another "+strings.Join(fields, ", ")))
		}
		for _, extra := range it.copy.Children {
			if groupOf(extra) == group.copy && s.taken[extra] == nil && !s.made(extra) && !s.created(group) {
				differing[group] = append(differing[group], "it also has "+extra.Name)
			}
		}
	}
	for group, details := range differing {
		why, err := s.shared(ctx, group)
		if err != nil {
			return err
		}
		if why != "" {
			const shown = 3
			group.fault = fmt.Sprintf("%s differs from the source's (%s), and %s; make them equal, rename one, or set owns_definitions",
				group.copy.Path, strings.Join(details[:min(len(details), shown)], "; "), why)
		}
	}
	for _, it := range s.items {
		if group := s.bySource[groupOf(it.source).ID]; group != nil && group != it && group.fault != "" {
			it.fault = dependsOn(group)
		}
	}
	return nil
}

const needsPrefix = "it needs "

func dependsOn(other *item) string {
	if strings.HasPrefix(other.fault, needsPrefix) {
		return other.fault
	}
	return needsPrefix + other.name + ", which is in conflict"
}

// guardClaims makes a conflict of each object that would be paired with what another sync feeds.
func (s *survey) guardClaims(ctx context.Context) error {
	for _, kind := range kinds {
		var ids []string
		for _, it := range s.items {
			if it.source.Kind == kind && !isDefinition(kind) && it.copy != nil && !it.implied() && (it.pair == nil || it.pair.Orphaned) {
				ids = append(ids, it.copy.ID)
			}
		}
		pairs, err := s.Store.PairsTo(ctx, plan.Kind(kind), s.scope(plan.Kind(kind)), ids)
		if err != nil {
			return fmt.Errorf("load the pairs: %w", err)
		}
		for _, pair := range pairs {
			if it := s.taken[s.copies[pair.DestinationID]]; pair.FedBy != "" && pair.OwnerID != s.OwnerID {
				it.fault = fmt.Sprintf("%s is fed by the asset sync %q; give each its own destination_path", it.copy.Path, pair.FedBy)
			}
		}
	}
	return nil
}

func (s *survey) stepAside(doomed *series.Asset) {
	s.doomed[doomed].Place.Aside = doomed.Name != passingName(doomed.ID)
}

// changesTemplate reports whether this run gives an element or event frame another template.
func (s *survey) changesTemplate(a *series.Asset) bool {
	return s.taken[a] != nil && s.taken[a].edits(series.FieldTemplate)
}

// guardNames finds who is in the way of each object. One that is itself renamed, moved or deleted steps aside first.
func (s *survey) guardNames() {
	for _, it := range s.items {
		if it.container || it.source.Kind == series.EventFrame {
			continue
		}
		// On its way it has the new parent and the old name, which may be taken there.
		if it.copy != nil && it.edits(fieldParent) && it.edits(series.FieldName) {
			it.aside = true
		}
		own, occupants := it.copy, s.occupants(it, it.source.Name)
		at := spot{it.parent.copy, series.Element, series.Fold(it.source.Name)}
		if it.source.Kind == series.ElementLink {
			own, occupants = s.links(it)[0].copy, s.spots[at]
		}
		if link := s.linkAt[at]; link != nil && s.doomed[link] == nil && !isDefinition(it.source.Kind) && it.source.Kind != series.Attribute {
			occupants = append(slices.Clone(occupants), link)
		}
		for _, occupant := range occupants {
			element := cmp.Or(occupant.Linked, occupant)
			switch holder := s.taken[element]; {
			case element == own || (holder != nil && holder.implied()):
			case occupant.Kind == series.Attribute && occupant.Template != nil && s.doomed[occupant.Template] != nil:
				s.stepAside(occupant.Template)
			case occupant.Kind == series.Attribute && occupant.Template != nil && (s.taken[occupant.Template] != nil || s.changesTemplate(occupant.Owner())):
			case holder != nil && (holder.edits(series.FieldName) || (element == occupant && holder.edits(fieldParent))):
				holder.aside, s.waits[it] = true, holder
			case s.doomed[occupant] != nil:
				s.stepAside(occupant)
			case it.templated():
			default:
				it.fault = inTheWay(occupant)
			}
		}
	}
}

func inTheWay(a *series.Asset) string {
	return a.Path + " exists already, as another object; delete or rename that one, or set delete_removed if this sync created it"
}
