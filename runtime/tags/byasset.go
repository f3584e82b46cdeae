package tags

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// NoSuchBranch says why a model has no root, if it has none.
func NoSuchBranch(model series.AssetModel, path series.AssetPath) error {
	switch {
	case model.Root != nil || len(path) == 1:
		return nil
	case model.Database == nil:
		return fmt.Errorf("%s has no database named %q that the account may read. It has: [%s]", model.Server.Path, path[1], listed(namesOf(model.Server, series.Database)))
	}
	return fmt.Errorf("%s does not exist, or the account may not read it. Check the path; tagsync_assets lists the elements", path)
}

func namesOf(parent *series.Asset, kind series.AssetKind) []string {
	names := []string{}
	for _, child := range parent.Children {
		if child.Kind == kind {
			names = append(names, child.Name)
		}
	}
	slices.Sort(names)
	return names
}

// assetFilter is an api.AssetFilter, parsed.
type assetFilter struct {
	api.AssetFilter
	path               series.AssetPath
	element, attribute *series.Mask
}

func newAssetFilter(f api.AssetFilter) assetFilter {
	path, _ := series.ParseAssetPath(f.Path) // Validate has checked it
	return assetFilter{f, path, parseMask(f.ElementName), parseMask(f.AttributeName)}
}

// check refuses a name that the database does not have, which would otherwise select nothing and orphan everything.
func (f assetFilter) check(model series.AssetModel) error {
	if err := NoSuchBranch(model, f.path); err != nil || model.Database == nil {
		return err
	}
	for _, named := range []struct {
		kind series.AssetKind
		name *string
	}{{series.ElementTemplate, f.Template}, {series.ElementCategory, f.Category}, {series.AttributeCategory, f.AttributeCategory}} {
		if names := namesOf(model.Database, named.kind); !among(named.name, names) {
			return fmt.Errorf("%s has no %s named %q. It has: [%s]", model.Database.Path, named.kind, *named.name, listed(names))
		}
	}
	return nil
}

func among(name *string, names []string) bool {
	return name == nil || slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, strings.TrimSpace(*name)) })
}

func byPath(a, b *series.Asset) int { return cmp.Compare(series.Fold(a.Path), series.Fold(b.Path)) }

// elements returns those that fit, by path.
func (f assetFilter) elements(model series.AssetModel) (found []*series.Asset) {
	for a := range model.Root.All() {
		if f.fits(a) {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, byPath)
	return found
}

func (f assetFilter) fits(a *series.Asset) bool { return a.Kind == series.Element && f.describes(a) }

// describes tests the name, category and template of an element or event frame.
func (f assetFilter) describes(a *series.Asset) bool {
	var templates []string
	for _, template := range a.Lineage() {
		templates = append(templates, template.Name)
	}
	return fits(f.element, a.Name) && among(f.Category, a.Categories()) && among(f.Template, templates)
}

// attributes returns those of an element that fit, by path. An excluded one is not part of its element.
func (f assetFilter) attributes(element *series.Asset) []*series.Asset {
	found := slices.DeleteFunc(element.Attributes(), func(a *series.Asset) bool {
		return a.Fields[series.FieldExcluded] != "" || !among(f.AttributeCategory, a.List(series.FieldCategories)) ||
			(!fits(f.attribute, a.Name) && !fits(f.attribute, a.Within()))
	})
	slices.SortFunc(found, byPath)
	return found
}

// resolution is the tags behind the points that some attributes name.
type resolution struct {
	archive series.Archive
	byID    map[series.TagID]*series.Tag
	byName  map[string]*series.Tag
}

// resolve looks each point up by the id that AF gave and, failing that, by its name, as AF does.
func (s *selection) resolve(ctx context.Context, attributes []*series.Asset) (resolution, error) {
	r := resolution{s.archive, map[series.TagID]*series.Tag{}, map[string]*series.Tag{}}
	var ids []series.TagID
	for _, a := range attributes {
		for _, p := range a.Points {
			if _, asked := r.byID[p.ID]; !asked && p.ID.In(s.archive) {
				ids, r.byID[p.ID] = append(ids, p.ID), nil
			}
		}
	}
	found, err := s.source.ByID(ctx, s.archive, ids)
	if err != nil {
		return r, err
	}
	for i := range found {
		r.byID[found[i].ID] = &found[i]
	}
	var names []string
	for _, a := range attributes {
		for _, p := range a.Points {
			if _, asked := r.byName[series.Fold(p.Name)]; !asked && r.byID[p.ID] == nil && r.ours(p) {
				names, r.byName[series.Fold(p.Name)] = append(names, p.Name), nil
			}
		}
	}
	named, err := s.source.ByName(ctx, s.archive, names)
	for i := range named {
		r.byName[series.Fold(named[i].Name)] = &named[i]
	}
	return r, err
}

func (r resolution) ours(p series.PointName) bool {
	return p.ID.In(r.archive) || strings.EqualFold(p.Archive, r.archive.Name)
}

// tags returns an attribute's, with nil for each point that the source lacks, and why it lacks those.
func (r resolution) tags(a *series.Asset) (tags []*series.Tag, reason string) {
	var reasons []string
	for _, p := range a.Points {
		var tag *series.Tag
		if r.ours(p) {
			tag = cmp.Or(r.byID[p.ID], r.byName[series.Fold(p.Name)])
		}
		switch tags = append(tags, tag); {
		case tag != nil:
		case !r.ours(p):
			reasons = append(reasons, p.Path()+" is on another archive")
		case strings.Count(p.Name, "%") > 1:
			reasons = append(reasons, p.Path()+" has a substitution parameter that gives no text")
		default:
			reasons = append(reasons, p.Path()+" does not exist")
		}
	}
	if a.NamesPoints() && a.Points == nil {
		reasons = append(reasons, fmt.Sprintf("its config string %q leads to no point", a.Fields[series.FieldConfig]))
	}
	return tags, strings.Join(reasons, ", ")
}

// assetSearches is what a selection keeps of its queries by asset.
type assetSearches struct {
	// models holds what has been read, by folded path.
	models map[string]series.AssetModel
	// held is the size of the models together.
	held int
	// usage holds the first attribute that was found for each tag: by query, then by path.
	usage map[series.TagID]*series.Usage
	// thorough is set for the second look, before a pair is orphaned.
	thorough bool
	// unsure says that some attribute's point could not be worked out, so that no tag is known to be unreferenced.
	unsure bool
}

// byAsset returns the tags that the attributes of a filter resolve to, and warns of those that resolve to none.
func (s *selection) byAsset(ctx context.Context, spec api.AssetFilter, at api.Path, warnings *api.Problems) (tags []series.Tag, err error) {
	f := newAssetFilter(spec)
	model, read := s.models[series.Fold(f.path.String())]
	if !read {
		if model, err = s.source.ReadAssets(ctx, connector.AssetQuery{Path: f.path, Attributes: true, Thorough: s.thorough}); err != nil {
			return nil, err
		}
		if s.held += model.Size; s.held > connector.MostAssets {
			s.models, s.held = map[string]series.AssetModel{}, model.Size
		}
		s.models[series.Fold(f.path.String())] = model
	}
	if err := f.check(model); err != nil {
		return nil, err
	}
	var attributes []*series.Asset
	for _, element := range f.elements(model) {
		attributes = append(attributes, f.attributes(element)...)
	}
	resolved, err := s.resolve(ctx, attributes)
	if err != nil {
		return nil, err
	}
	var unresolved, unread notes
	taken := map[series.TagID]bool{}
	for _, a := range attributes {
		found, reason := resolved.tags(a)
		if reason != "" && a.Unread {
			unread.add(a.Path)
		} else if reason != "" {
			unresolved.add(a.Path + ": " + reason)
		}
		for i, tag := range found {
			if tag != nil && !taken[tag.ID] {
				tags, taken[tag.ID] = append(tags, *tag), true
				s.usage[tag.ID] = cmp.Or(s.usage[tag.ID], usageOf(a, i))
			}
		}
	}
	unresolved.warn(warnings, at, "Attributes that resolve to no tag on "+s.archive.Name)
	unread.warn(warnings, at, "Attributes whose point is named by a value that cannot be read. Until it can, no pair is orphaned")
	s.unsure = s.unsure || unread.count > 0
	return tags, nil
}

func usageOf(a *series.Asset, position int) *series.Usage {
	element := a.Owner()
	usage := &series.Usage{
		ElementName: element.Name, ElementPath: element.Path, ElementDescription: element.Fields[series.FieldDescription], Template: element.Fields[series.FieldTemplate],
		AttributeName: a.Name, AttributePath: element.Path + "|" + a.Within(), AttributeDescription: a.Fields[series.FieldDescription], AttributeUnit: a.Fields[series.FieldUnit],
	}
	if element.Parent.Kind == series.Element {
		usage.Parent = element.Parent.Name
	}
	if a.Fields[series.FieldPlugIn] == series.ArrayPlugIn {
		usage.Index = position + 1
	}
	return usage
}

// lookAgain repeats the queries by asset, element by element, since a pair is orphaned only if two reads agree.
func (s *selection) lookAgain(ctx context.Context, p api.Pattern) error {
	s.models, s.held, s.thorough = map[string]series.AssetModel{}, 0, true
	for i, spec := range p.Queries {
		if spec.Assets != nil {
			if err := s.addQuery(ctx, p, i, new(api.Problems)); err != nil {
				return err
			}
		}
	}
	s.models = nil
	return nil
}

// listed joins the first few names.
func listed(names []string) string {
	if len(names) > NotesShown {
		names = append(names[:NotesShown:NotesShown], "...")
	}
	return strings.Join(names, ", ")
}
