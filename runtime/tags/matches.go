package tags

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Match is a tag or an element that a view selects.
type Match struct {
	// ID is a WebID that outlives renames and moves.
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
	// Inputs has the tag itself, or one for each of the shape's attributes, in their order.
	Inputs []Input `json:"inputs"`
}

// Selected is what a view selects.
type Selected struct {
	// Matches is in the order of their paths.
	Matches  []Match
	Warnings api.Problems
	// Unsure says that a value could not be read that names an attribute's point, so that nothing is known to be absent.
	Unsure bool
}

// Matches returns what a view selects. A thorough search is slower, and is for confirming an absence.
func Matches(ctx context.Context, source connector.Source, view api.View, thorough bool) (found Selected, err error) {
	s := selection{source: source, excluded: api.Masks(view.Exclude)}
	s.thorough = thorough
	if s.archive, err = source.Refresh(ctx); err != nil {
		return found, EndpointFailed(ctx, "source", view.Source, err)
	}
	if view.Shape != nil {
		found.Matches, err = s.byShape(ctx, view, &found.Warnings)
		found.Unsure = s.unsure
		return found, EndpointFailed(ctx, "source", view.Source, err)
	}
	if err := s.find(ctx, view.Pattern(), &found.Warnings); err != nil {
		return found, EndpointFailed(ctx, "source", view.Source, err)
	}
	slices.SortFunc(s.tags, byName)
	for i := range s.tags {
		tag := &s.tags[i]
		input := Input{ID: source.WebID(tag.ID), Name: tag.Name, Path: series.PointName{Archive: s.archive.Name, Name: tag.Name}.Path()}.fedBy(tag)
		found.Matches = append(found.Matches, Match{input.ID, input.Name, input.Path, []Input{input}})
	}
	found.Unsure = s.unsure
	return found, nil
}

// member is an element that a shape asks for, and what it asks of it.
type member struct {
	filter     assetFilter
	optional   bool
	attributes []api.ShapeAttribute
}

func membersOf(shape api.Shape) []member {
	members := []member{{filter: newAssetFilter(shape.Filter(shape.ElementFilter)), attributes: shape.Attributes}}
	for _, child := range shape.Children {
		members = append(members, member{newAssetFilter(shape.Filter(child.ElementFilter)), api.Or(child.Optional, false), child.Attributes})
	}
	return members
}

// candidate is an element with the children that a shape requires.
type candidate struct {
	element *series.Asset
	// attributes is in the shape's order, and required says which it must have.
	attributes []choice
	required   []bool
}

func (s *selection) byShape(ctx context.Context, view api.View, warnings *api.Problems) (matches []Match, err error) {
	members, at := membersOf(*view.Shape), api.Path{"shape"}
	model, err := s.source.ReadAssets(ctx, connector.AssetQuery{Path: members[0].filter.path, Attributes: true, Thorough: s.thorough})
	if err != nil {
		return nil, err
	}
	for _, p := range members {
		if err := p.filter.check(model); err != nil {
			return nil, err
		}
	}
	var unusable, ambiguous notes
	var candidates []candidate
	var attributes []*series.Asset
	for _, element := range members[0].filter.elements(model) {
		if c, fits := fitShape(element, members, &ambiguous); fits && !s.excluded(element.Name) {
			candidates = append(candidates, c)
			for _, a := range c.attributes {
				attributes = append(attributes, a.Asset)
			}
		}
	}
	traced, err := s.newTracer(ctx, model.Server.Name, attributes)
	if err != nil {
		return nil, err
	}
	traced.current = view.Is(api.LatestView)
	var inputs [][]Input
	for _, c := range candidates {
		m, complete := Match{c.element.ID, c.element.Name, c.element.Path, make([]Input, len(c.attributes))}, true
		for i, a := range c.attributes {
			if m.Inputs[i], err = traced.input(a); err != nil {
				unusable.add(a.Path + ": " + err.Error())
				s.unsure = s.unsure || errors.Is(err, errUnnamed)
			} else if in := m.Inputs[i]; in.ID != "" && !in.Fed() && view.Is(api.RecordedView) {
				unusable.add(a.Path + ": it is static, so it has no recorded values; publish it in a latest or asset view")
			}
			complete = complete && (m.Inputs[i].ID != "" || !c.required[i])
		}
		if complete {
			matches, inputs = append(matches, m), append(inputs, m.Inputs)
		}
	}
	unusable.warn(warnings, at, "Attributes that give no values")
	traced.mislabelled.warn(warnings, at, "Attributes whose source unit is not their tag's. If the tag is right, set the attribute's Source Units in AF")
	ambiguous.warn(warnings, at.At("children"), "Elements with several children that fit, of which the first by name is used")
	Warn(warnings, at, "Attributes that none of the elements has. Check their spelling", nowhere(view, candidates))
	if len(matches) == 0 {
		warnings.Add(at, "No element fits the shape. Of those that fit its template, category and name, none has all the required children and attributes; tagsync_assets lists what there is.")
	}
	return matches, readStatics(ctx, s.source, inputs...)
}

// nowhere returns the names of a shape's attributes that all candidates lack, if there are any.
func nowhere(view api.View, candidates []candidate) (names []string) {
	if len(candidates) == 0 {
		return nil
	}
	for i, wanted := range view.Attributes()[:len(candidates[0].attributes)] {
		if !slices.ContainsFunc(candidates, func(c candidate) bool { return c.attributes[i].Asset != nil }) {
			names = append(names, wanted.Name)
		}
	}
	return names
}

// fitShape reports false for an element that lacks a required child.
func fitShape(element *series.Asset, members []member, ambiguous *notes) (c candidate, fits bool) {
	c.element = element
	for i, p := range members {
		holder := element
		if i > 0 {
			children := p.filter.children(element)
			if len(children) == 0 && !p.optional {
				return c, false
			}
			if len(children) > 1 {
				ambiguous.add(element.Path)
			}
			holder = cmp.Or(children...)
		}
		for _, wanted := range p.attributes {
			c.attributes = append(c.attributes, choose(holder, wanted.Name))
			c.required = append(c.required, !p.optional && !api.Or(wanted.Optional, false))
		}
	}
	return c, true
}

// children returns the elements directly below one that fit, referenced ones too, by name.
func (f assetFilter) children(element *series.Asset) (found []*series.Asset) {
	for _, child := range element.Children {
		if child = cmp.Or(child.Linked, child); f.fits(child) {
			found = append(found, child)
		}
	}
	slices.SortFunc(found, func(a, b *series.Asset) int { return cmp.Compare(series.Fold(a.Name), series.Fold(b.Name)) })
	return found
}
