package assets

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// PlainRun is an asset sync to a destination that has plain assets in place of AF. Run's own Destination is unset.
type PlainRun struct {
	Run
	Assets connector.AssetStore
	// Orphans holds the tags that the patterns no longer feed. One keeps its asset while an attribute names it, and gets no other.
	Orphans Targets
}

// plainAsset is an element, or a part of the destination's path, as the destination should hold it.
type plainAsset struct {
	plan.Object
	depth     int
	container bool
	parent    *plainAsset
	// unknown names the properties whose source could not be read.
	unknown []string
	// kept holds the properties that are not written, but stay if they have these values.
	kept map[string]string
}

// outline is the assets that the destination should have, parents first.
type outline struct {
	*PlainRun
	rules   connector.AssetRules
	catalog catalog
	// prefix starts the ids of the elements' assets. An id follows from the element's, so it outlives renames and moves.
	prefix string
	assets []*plainAsset
	// homes holds each tag's asset, by key: that of the element whose path sorts first.
	homes map[string]*plainAsset
	// held has the keys of the orphans that an attribute names.
	held map[string]bool
	// unsure says that some attribute's point could not be worked out, so that no tag is known to be unnamed.
	unsure bool
	// These are lines for warnings.
	cut, unpaired, unread []string
}

func (r *PlainRun) outline(model series.AssetModel) *outline {
	o := &outline{PlainRun: r, rules: r.Assets.AssetRules(), catalog: newCatalog(model), homes: map[string]*plainAsset{}, held: map[string]bool{}}
	path, root := r.Sync.PlainPath(), &plainAsset{}
	for depth, name := range path {
		shown := strings.Join(path[:depth+1], `\`)
		id := "af-" + api.Hash(series.Fold(shown))[:12]
		a := &plainAsset{Object: plan.Object{SourceID: id, Name: shown, Key: id}, container: true}
		if o.prefix = id + "-"; o.rules.Hierarchy {
			o.add(a, root, name, "")
			root = a
		}
	}
	var walk func(element *series.Asset, parent *plainAsset, above string)
	walk = func(element *series.Asset, parent *plainAsset, above string) {
		if element.Kind == series.Element {
			a := &plainAsset{Object: plan.Object{SourceID: element.ID, Name: element.Path, Key: o.prefix + api.Hash(element.ID)}}
			o.add(a, parent, element.Name, element.Fields[series.FieldDescription])
			parent, above = a, above+`\`+element.Name
			o.describe(a, element, above)
		}
		for _, child := range element.Children {
			if child.Kind == series.Element {
				walk(child, parent, above)
			}
		}
	}
	walk(model.Root, root, strings.Join(path, `\`))
	slices.SortStableFunc(o.assets, func(a, b *plainAsset) int { return a.depth - b.depth })
	return o
}

func (o *outline) add(a, parent *plainAsset, name, description string) {
	a.Kind, a.depth, a.Properties, a.kept = plan.Kind(series.Element), parent.depth+1, map[string]string{}, map[string]string{}
	set := func(property, text string, limit int) {
		if a.Properties[property] = mapping.CutBytes(text, limit); len(text) > limit {
			o.cut = append(o.cut, a.Name+": "+property)
		}
	}
	set("name", name, o.rules.NameLength)
	set("description", description, o.rules.DescriptionLength)
	if o.rules.Hierarchy && parent.Key != "" {
		a.parent, a.Properties[connector.AssetParent] = parent, parent.Key
	}
	maps.DeleteFunc(a.Properties, func(_, text string) bool { return text == "" })
	o.assets = append(o.assets, a)
}

// describe gives an asset its element's static values as metadata, and its tags.
func (o *outline) describe(a *plainAsset, element *series.Asset, path string) {
	items, room := o.rules.MetadataItems, o.rules.MetadataLength
	note := func(label, text string) {
		switch size := len(label) + len(text); {
		case text == "" || o.rules.MetadataItems == 0:
		case len(label) > o.rules.LabelLength || items == 0 || size > room:
			o.cut = append(o.cut, a.Name+": "+label)
		default:
			a.Properties[connector.AssetMetadata+label], items, room = text, items-1, room-size
		}
	}
	if note("__Template", element.Fields[series.FieldTemplate]); !o.rules.Hierarchy {
		note("__Path", path)
	}
	attributes := element.Attributes()
	slices.SortFunc(attributes, func(a, b *series.Asset) int { return cmp.Compare(a.Path, b.Path) })
	for _, attribute := range attributes {
		switch {
		case attribute.Fields[series.FieldExcluded] != "":
		case attribute.Fields[series.FieldPlugIn] != "":
			o.link(a, attribute)
		case attribute.Unread:
			o.unread = append(o.unread, attribute.Path)
			a.unknown = append(a.unknown, connector.AssetMetadata+attribute.Within())
		default:
			note(attribute.Within(), o.textOf(attribute))
		}
	}
}

// textOf returns a static value as people read it.
func (o *outline) textOf(attribute *series.Asset) string {
	value := attribute.Fields[series.FieldValue]
	if set := o.catalog.named[definitionName{series.EnumerationSet, series.Fold(attribute.Fields[series.FieldSet])}]; set != nil {
		if i := slices.IndexFunc(set.Children, func(member *series.Asset) bool { return member.Fields["number"] == value }); i >= 0 {
			return set.Children[i].Name
		}
	}
	var text string
	if json.Unmarshal([]byte(value), &text) == nil {
		return text
	}
	return strings.TrimSuffix(value, ".0")
}

func (o *outline) link(a *plainAsset, attribute *series.Asset) {
	_, onTag := o.Assets.(connector.TagLinker)
	o.unsure = o.unsure || (attribute.Unread && attribute.NamesPoints())
	for i, point := range attribute.Points {
		label := attribute.Within()
		if attribute.Fields[series.FieldPlugIn] == series.ArrayPlugIn {
			label += "[" + strconv.Itoa(i+1) + "]"
		}
		tag, paired := o.Targets.of(point)
		switch home := o.homes[tag.Name]; {
		case !paired && attribute.Unread:
			o.unread, a.unknown = append(o.unread, attribute.Path), append(a.unknown, connector.AssetTag+label)
		case !paired || tag.Name == "":
			if orphan, is := o.Orphans.of(point); is {
				o.held[orphan.Name], a.kept[connector.AssetTag+label] = true, orphan.Name
			}
			if len(o.Sync.Patterns) > 0 {
				o.unpaired = append(o.unpaired, attribute.Path+": "+point.Path())
			}
		case onTag:
			if home == nil || series.Fold(a.Name) < series.Fold(home.Name) {
				o.homes[tag.Name] = a
			}
		case len(label) > o.rules.LabelLength:
			o.cut = append(o.cut, a.Name+": "+label)
		default:
			a.Properties[connector.AssetTag+label] = tag.Name
		}
	}
}
