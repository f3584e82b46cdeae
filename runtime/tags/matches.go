package tags

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

// Input is where a match gets some values from: a tag, or a static attribute. It is zero for an attribute that the match lacks.
type Input struct {
	// ID, Name and Path are the attribute's, or else the tag's.
	ID   string `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
	Path string `json:"path,omitzero"`

	Tag     series.TagID `json:"tag,omitzero"`
	TagName string       `json:"tag_name,omitzero"`
	Type    series.Type  `json:"type,omitzero"`
	Step    bool         `json:"step,omitzero"`

	// Static is the attribute's value as JSON, unless that is Unread.
	Static string `json:"static,omitzero"`
	Unread bool   `json:"unread,omitzero"`
}

// Matches returns what a view selects, by path. A thorough search is slower, and is for confirming an absence.
func Matches(ctx context.Context, source connector.Source, view api.View, thorough bool) (matches []Match, warnings api.Problems, err error) {
	s := selection{source: source, excluded: api.Masks(view.Exclude)}
	s.thorough = thorough
	if s.archive, err = source.Refresh(ctx); err != nil {
		return nil, nil, EndpointFailed(ctx, "source", view.Source, err)
	}
	if view.Shape != nil {
		matches, err = s.byShape(ctx, *view.Shape, &warnings)
		return matches, warnings, EndpointFailed(ctx, "source", view.Source, err)
	}
	if err := s.find(ctx, view.Pattern(), &warnings); err != nil {
		return nil, nil, EndpointFailed(ctx, "source", view.Source, err)
	}
	slices.SortFunc(s.tags, byName)
	for i := range s.tags {
		tag := &s.tags[i]
		input := Input{ID: source.WebID(tag.ID), Name: tag.Name, Path: series.PointName{Archive: s.archive.Name, Name: tag.Name}.Path()}.fedBy(tag)
		matches = append(matches, Match{input.ID, input.Name, input.Path, []Input{input}})
	}
	return matches, warnings, nil
}

func (in Input) fedBy(tag *series.Tag) Input {
	in.Tag, in.TagName, in.Type, in.Step = tag.ID, tag.Name, tag.Type, tag.Step
	return in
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
	// attributes is in the shape's order, with nil for those that it lacks, and required says which it must have.
	attributes []*series.Asset
	required   []bool
}

func (s *selection) byShape(ctx context.Context, shape api.Shape, warnings *api.Problems) (matches []Match, err error) {
	members, at := membersOf(shape), api.Path{"shape"}
	model, err := s.source.ReadAssets(ctx, connector.AssetQuery{Path: members[0].filter.path, Attributes: true, Values: true, Thorough: s.thorough})
	if err != nil {
		return nil, err
	}
	for _, p := range members {
		if err := p.filter.check(model); err != nil {
			return nil, err
		}
	}
	var unusable, converted, ambiguous notes
	var candidates []candidate
	var attributes []*series.Asset
	for _, element := range members[0].filter.elements(model) {
		if c, fits := fitShape(element, members, &ambiguous); fits && !s.excluded(element.Name) {
			candidates, attributes = append(candidates, c), append(attributes, c.attributes...)
		}
	}
	resolved, err := s.resolve(ctx, slices.DeleteFunc(attributes, func(a *series.Asset) bool { return a == nil }))
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		m, complete := Match{c.element.ID, c.element.Name, c.element.Path, make([]Input, len(c.attributes))}, true
		for i, a := range c.attributes {
			var reason string
			if m.Inputs[i], reason = resolved.input(a); reason != "" {
				unusable.add(a.Path + ": " + reason)
			} else if a != nil && reworks(a) {
				converted.add(a.Path + ": " + a.Fields[series.FieldConfig])
			}
			complete = complete && (m.Inputs[i].ID != "" || !c.required[i])
		}
		if complete {
			matches = append(matches, m)
		}
	}
	unusable.warn(warnings, at, "Attributes that count as absent")
	converted.warn(warnings, at, "Attributes whose tag's own values are published, without the conversion or retrieval that AF may apply")
	ambiguous.warn(warnings, at.At("children"), "Elements with several children that fit, of which the first by name is used")
	if len(matches) == 0 {
		warnings.Add(at, "No element fits the shape. Of those that fit its template, category and name, none has all the required children and attributes; tagsync_assets lists what there is.")
	}
	return matches, nil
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
			c.attributes = append(c.attributes, attributeAt(holder, wanted.Name))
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

// attributeAt follows a path such as Flow|Limit. An excluded attribute is not part of its element.
func attributeAt(a *series.Asset, path string) *series.Asset {
	for name := range strings.SplitSeq(path, "|") {
		if a = a.Child(series.Attribute, strings.TrimSpace(name)); a == nil || a.Fields[series.FieldExcluded] != "" {
			return nil
		}
	}
	return a
}

// input returns what an attribute gives a view, or why it gives nothing.
func (r resolution) input(a *series.Asset) (_ Input, reason string) {
	if a == nil {
		return Input{}, ""
	}
	in := Input{ID: a.ID, Name: a.Name, Path: a.Path}
	switch plugIn := a.Fields[series.FieldPlugIn]; plugIn {
	case "":
		in.Static, in.Unread, in.Type = a.Fields[series.FieldValue], a.Unread, series.Float64
		if slices.Contains([]string{"String", "DateTime", "Guid"}, a.Fields[series.FieldType]) || strings.HasSuffix(a.Fields[series.FieldType], "[]") {
			in.Type = series.String
		}
		return in, ""
	case series.PointPlugIn:
		found, reason := r.tags(a)
		if reason != "" || len(found) == 0 {
			return Input{}, cmp.Or(reason, "it names no point")
		}
		return in.fedBy(found[0]), ""
	default:
		return Input{}, "views read PI Point and static attributes, and this is a " + plugIn
	}
}

// reworks reports whether AF may give other values for an attribute than its point holds.
func reworks(a *series.Asset) bool {
	config := strings.ToLower(a.Fields[series.FieldConfig])
	return slices.ContainsFunc([]string{";uom=", ";timemethod=", ";relativetime="}, func(option string) bool { return strings.Contains(config, option) })
}

// Frame is an event frame.
type Frame struct {
	ID, Name, Path, Template string
	// Element is the id of its primary element.
	Element string
	// Span ends at MaxTime while the frame is open.
	Span series.Range
}

// Frames returns the event frames that fit a view's filter, and had not ended by a time.
func Frames(ctx context.Context, source connector.Source, view api.View, from series.Time) (frames []Frame, err error) {
	wanted := api.Or(view.Frames, api.FrameFilter{})
	f := newAssetFilter(view.Shape.Filter(api.ElementFilter{ElementName: wanted.Name, Template: wanted.Template, Category: wanted.Category}))
	model, err := source.ReadAssets(ctx, connector.AssetQuery{Path: f.path, FramesFrom: from.Std()})
	if err == nil {
		err = f.check(model)
	}
	if err != nil {
		return nil, EndpointFailed(ctx, "source", view.Source, err)
	}
	for a := range model.Database.All() {
		elements := a.List(series.FieldElements)
		if a.Kind != series.EventFrame || !f.describes(a) || len(elements) == 0 {
			continue
		}
		span, err := a.Span()
		if err != nil {
			return nil, EndpointFailed(ctx, "source", view.Source, err)
		}
		frames = append(frames, Frame{a.ID, a.Name, a.Path, a.Fields[series.FieldTemplate], elements[0], span})
	}
	return frames, nil
}
