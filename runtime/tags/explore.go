package tags

import (
	"context"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Explore lists the elements and attributes that a query with the same filter would look at.
func Explore(ctx context.Context, source connector.Catalog, search api.AssetSearch) (found api.Assets, err error) {
	s, f := selection{source: source}, newAssetFilter(search.AssetFilter)
	shown := api.Or(search.WithAttributes, f.FiltersAttributes())
	var model series.AssetModel
	if s.archive, err = source.Refresh(ctx); err == nil {
		model, err = source.ReadAssets(ctx, connector.AssetQuery{Path: f.path, Attributes: shown || f.FiltersAttributes(), Values: shown})
	}
	if err != nil {
		return found, EndpointFailed(ctx, "source", search.Source, err)
	}
	if err := f.check(model); err != nil {
		return found, api.Errorf(api.Invalid, api.Path{"path"}, "%v", err)
	}
	elements := slices.DeleteFunc(f.elements(model), func(e *series.Asset) bool {
		depth := 0
		for above := e; above != model.Root; above = above.Parent {
			depth++
		}
		return depth > api.Or(search.Depth, depth) || (f.FiltersAttributes() && len(f.attributes(e)) == 0)
	})
	found = api.Assets{
		Databases: namesOf(model.Server, series.Database), Templates: []string{}, Total: len(elements), Truncated: len(elements) > search.Rows(),
		Elements: []api.Element{}, Tags: []string{}, Unresolved: map[string]string{},
	}
	if model.Database != nil {
		found.Templates = namesOf(model.Database, series.ElementTemplate)
	}
	elements = elements[:min(len(elements), search.Rows())]
	attributes := make([][]*series.Asset, len(elements))
	for i := range elements {
		if shown {
			attributes[i] = f.attributes(elements[i])
		}
	}
	all := slices.Concat(attributes...)
	if err := search.Refuse(found.Truncated, "elements"); err != nil {
		return found, err
	} else if len(all) > api.MostRows {
		return found, api.Errorf(api.Invalid, api.Path{"with_attributes"}, "%d attributes fit, and at most %d can be listed; narrow the search", len(all), api.MostRows)
	}
	resolved, err := s.resolve(ctx, all)
	if err != nil {
		return found, EndpointFailed(ctx, "source", search.Source, err)
	}
	for i, e := range elements {
		element := api.Element{
			Name: e.Name, Path: e.Path, Parent: e.Parent.Path, Description: e.Fields[series.FieldDescription], Template: e.Fields[series.FieldTemplate],
			Categories: append([]string{}, e.Categories()...), Attributes: []api.ElementAttribute{},
		}
		for _, a := range attributes[i] {
			attribute, reason := resolved.describe(a)
			if element.Attributes, found.Tags = append(element.Attributes, attribute), append(found.Tags, attribute.Tags...); reason != "" {
				found.Unresolved[a.Path] = reason
			}
		}
		found.Elements = append(found.Elements, element)
	}
	slices.Sort(found.Tags)
	found.Tags = slices.Compact(found.Tags)
	return found, nil
}

func (r resolution) describe(a *series.Asset) (attribute api.ElementAttribute, unresolved string) {
	attribute = api.ElementAttribute{
		Name: a.Name, Path: a.Path, Description: a.Fields[series.FieldDescription], Type: a.Fields[series.FieldType], Unit: a.Fields[series.FieldUnit],
		DataReference: a.Fields[series.FieldPlugIn], ConfigString: a.Fields[series.FieldConfig], Value: a.Fields[series.FieldValue], Tags: []string{},
	}
	tags, unresolved := r.tags(a)
	for _, tag := range tags {
		if tag != nil {
			attribute.Tags = append(attribute.Tags, tag.Name)
		}
	}
	return attribute, unresolved
}
