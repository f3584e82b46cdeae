package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const (
	everyAttribute   = "attributes?searchFullHierarchy=true&showHidden=true&showExcluded=true&associations=DataReference"
	attributesInBulk = "elementattributes?searchFullHierarchy=true&associations=DataReference"
)

// readAttributes uses the bulk list. Nothing says whether that has hidden and nested
// attributes, so an element is asked itself wherever its template or the list shows a gap.
func (r *assetReading) readAttributes(ctx context.Context) error {
	if err := r.room.expect(templatedAttributes(r.elements)); err != nil {
		return err
	}
	if r.Thorough {
		return r.askEach(ctx, r.elements)
	}
	listed, err := r.allPages(ctx, below(r.Root, attributesInBulk, series.Attribute), series.Attribute, r.room)
	if err != nil {
		return fmt.Errorf("list the attributes: %w", err)
	}
	owned, showsHidden := make(map[*series.Asset][]entry, len(r.elements)), false
	for _, e := range listed {
		path, _, _ := strings.Cut(e.Path, "|")
		element := r.at[series.Fold(path)]
		if element == nil {
			return unsettled("the element of %s is not listed", e.Path)
		}
		owned[element], showsHidden = append(owned[element], e), showsHidden || concealed(e.Asset)
	}
	var doubtful []*series.Asset
	for _, element := range r.elements {
		if element == r.Root || !nest(element, owned[element]) || !followsTemplates(element, element.Lineage()) {
			doubtful = append(doubtful, element)
		}
	}
	if err := r.askEach(ctx, doubtful); err != nil || showsHidden {
		return err
	}
	if slices.ContainsFunc(doubtful, func(e *series.Asset) bool { return e != r.Root && slices.ContainsFunc(e.Attributes(), concealed) }) {
		return r.askEach(ctx, r.elements)
	}
	return nil
}

func concealed(a *series.Asset) bool {
	return a.Fields[series.FieldHidden] != "" || a.Fields[series.FieldExcluded] != ""
}

// askEach replaces the attributes of elements or event frames by those that each lists itself.
func (r *assetReading) askEach(ctx context.Context, owners []*series.Asset) error {
	for _, owner := range owners {
		r.room.give(len(owner.Attributes()))
	}
	lists, err := r.listUnder(ctx, owners, everyAttribute, series.Attribute)
	for i, list := range lists {
		owner := owners[i]
		owner.Children = slices.DeleteFunc(owner.Children, func(a *series.Asset) bool { return a.Kind == series.Attribute })
		if !nest(owner, list) || !followsTemplates(owner, owner.Lineage()) {
			return unsettled("%s lacks some of its attributes", owner.Path)
		}
	}
	return err
}

// nest puts attributes or attribute templates under their owner, and reports whether none is missing among them.
func nest(owner *series.Asset, entries []entry) bool {
	// A parent's path is the shorter.
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(strings.Count(a.Path, "|"), strings.Count(b.Path, "|")) })
	at := make(map[string]*series.Asset, len(entries))
	at[""] = owner
	for _, e := range entries {
		within := e.Path[max(strings.Index(e.Path, "|"), 0):]
		parent := at[within[:max(strings.LastIndex(within, "|"), 0)]]
		if parent == nil {
			return false
		}
		if at[within] == nil {
			parent.Hold(e.Asset)
			at[within] = e.Asset
		}
	}
	return !slices.ContainsFunc(entries, func(e entry) bool { return e.hasChildren && e.Parent != nil && len(e.Children) == 0 })
}

// followsTemplates links the attributes under holder to those under the templates, of which the first to have a name wins.
// It reports whether each of those has its attribute.
func followsTemplates(holder *series.Asset, templates []*series.Asset) bool {
	var nested map[*series.Asset][]*series.Asset
	for _, t := range templates {
		for _, wanted := range t.Children {
			attribute := holder.Child(series.Attribute, wanted.Name)
			if attribute == nil {
				return false
			}
			if attribute.Template = cmp.Or(attribute.Template, wanted); len(wanted.Children) > 0 {
				if nested == nil {
					nested = map[*series.Asset][]*series.Asset{}
				}
				nested[attribute] = append(nested[attribute], wanted)
			}
		}
	}
	for attribute, sources := range nested {
		if !followsTemplates(attribute, sources) {
			return false
		}
	}
	return true
}

// completeAttributes reads static values, and works out what config strings refer to.
func (r *assetReading) completeAttributes(ctx context.Context) error {
	var attributes, valued []*series.Asset
	for _, owner := range slices.Concat(r.elements, r.frames) {
		attributes = append(attributes, owner.Attributes()...)
	}
	x := expander{archive: r.archive, values: map[*series.Asset]string{}}
	for _, a := range attributes {
		wanted := valuesNeededBy(a)
		if r.Values && a.Fields[series.FieldPlugIn] == "" && a.Fields[series.FieldExcluded] == "" {
			wanted = append(wanted, a)
		}
		for _, w := range wanted {
			if _, listed := x.values[w]; !listed {
				valued, x.values[w] = append(valued, w), ""
			}
		}
	}
	values, err := r.attributeValues(ctx, valued)
	if err != nil {
		return fmt.Errorf("read the attributes' values: %w", err)
	}
	for i, a := range valued {
		if a.Unread = values[i].failed(); values[i].Good && !a.Unread {
			x.values[a] = string(values[i].Value)
		}
		if text := valueText([]byte(x.values[a])); text != "" && a.Fields[series.FieldPlugIn] == "" {
			a.Fields[series.FieldValue] = text
		}
	}
	for _, a := range attributes {
		x.resolve(a)
	}
	for _, a := range attributes {
		followIndirect(a)
	}
	return nil
}

type attributeValue struct {
	Value  json.RawMessage
	Good   bool
	Errors []json.RawMessage
}

func (v attributeValue) failed() bool { return v.Value == nil || len(v.Errors) > 0 }

// AttributeValues implements connector.Catalog.
func (s *Source) AttributeValues(ctx context.Context, ids []string) ([]string, error) {
	attributes := make([]*series.Asset, len(ids))
	for i, id := range ids {
		attributes[i] = &series.Asset{ID: id}
	}
	values, err := (&assetReading{Source: s, room: &assetRoom{limit: connector.MostAssets}}).attributeValues(ctx, attributes)
	texts := make([]string, len(values))
	for i, v := range values {
		var state struct{ IsSystem bool }
		switch {
		case v.failed():
		case v.Good || (json.Unmarshal(v.Value, &state) == nil && state.IsSystem):
			texts[i] = string(v.Value)
		default:
			texts[i] = "null"
		}
	}
	return texts, err
}

func (r *assetReading) attributeValues(ctx context.Context, attributes []*series.Asset) ([]attributeValue, error) {
	references := make([]reference, len(attributes))
	for i, a := range attributes {
		references[i] = reference{"webId", a.ID}
	}
	return connector.InChunks(ctx, r.groupForURLs(references), 1, r.http.Limiter().Concurrency(),
		func(ctx context.Context, group [][]reference) ([]attributeValue, error) {
			values, err := r.valuesOf(ctx, group[0])
			size := 0
			for _, v := range values {
				size += len(v.Value) / bytesPerAsset
			}
			return values, cmp.Or(err, r.room.take(size))
		})
}

func (r *assetReading) valuesOf(ctx context.Context, references []reference) ([]attributeValue, error) {
	route := []string{"streamsets/value?webIdType=IDOnly&" + selecting("Items.WebId", "Items.Value.Value", "Items.Value.Good", "Items.Value.Errors")}
	for _, one := range references {
		route = append(route, one.query())
	}
	items, err := getList[struct {
		WebID string
		Value attributeValue
	}](ctx, r.Source, strings.Join(route, "&"))
	// One attribute that is gone, forbidden, or of a type that the API lacks, can fail the whole set.
	if particular(err) || transport.StatusOf(err) == http.StatusNotImplemented {
		if len(references) == 1 {
			return []attributeValue{{}}, r.outage(ctx, references[0], err)
		}
		return connector.InHalves(references, func(half []reference) ([]attributeValue, error) { return r.valuesOf(ctx, half) })
	}
	byID := make(map[string]attributeValue, len(items))
	for _, item := range items {
		byID[item.WebID] = item.Value
	}
	values := make([]attributeValue, len(references))
	for i, one := range references {
		values[i] = byID[one.value]
	}
	return values, err
}

// outage returns nil if a failure to read a value is the attribute's own. A 500 can be that, or else the AF server's.
func (r *assetReading) outage(ctx context.Context, attribute reference, failure error) error {
	if transport.StatusOf(failure) != http.StatusInternalServerError {
		return nil
	}
	if err := r.get(ctx, "attributes/"+attribute.value+"?"+selecting("WebId"), new(struct{})); !errors.Is(err, errAbsent) {
		return err
	}
	return nil
}
