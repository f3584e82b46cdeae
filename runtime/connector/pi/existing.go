package pi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// costlyProperties do not come with a point, and take a request for each.
var costlyProperties = []string{"pointsource", "instrumenttag", "exdesc", "ptsecurity", "datasecurity"}

// ByID implements connector.Definitions.
func (d *Destination) ByID(ctx context.Context, ids, properties []string) (map[string]plan.Existing, error) {
	tags, err := d.pointsByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	return d.describe(ctx, tags, properties)
}

// Match implements connector.Definitions. It leaves out a point that Create has not
// finished, so that the next plan creates it again instead of pairing with half of it.
func (d *Destination) Match(ctx context.Context, property string, values, properties []string) (map[string][]plan.Existing, error) {
	if property != api.PIRules.Key.Name {
		return nil, fmt.Errorf("PI points cannot be found by %s", property)
	}
	tags, err := d.pointsByName(ctx, slices.Compact(slices.Sorted(slices.Values(values))))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(tags, func(_ string, tag series.Tag) bool { return d.unfinishedFor(tag) != "" })
	described, err := d.describe(ctx, tags, properties)
	if err != nil {
		return nil, err
	}
	matches := make(map[string][]plan.Existing, len(described))
	for name, existing := range described {
		matches[name] = []plan.Existing{existing}
	}
	return matches, nil
}

// describe reads attributes only if one is asked for. It leaves out a point that has been deleted meanwhile.
func (d *Destination) describe(ctx context.Context, tags map[string]series.Tag, properties []string) (map[string]plan.Existing, error) {
	marks := slices.Contains(properties, plan.MarkProperty)
	names := slices.DeleteFunc(slices.Clone(costlyProperties), func(name string) bool {
		return !slices.Contains(properties, name) && (name != "exdesc" || !marks)
	})
	var attributes map[series.TagID]map[string]string
	if len(names) > 0 {
		var ids []series.TagID
		for _, tag := range tags {
			ids = append(ids, tag.ID)
		}
		var err error
		if attributes, err = d.attributesOf(ctx, ids, names); err != nil {
			return nil, err
		}
	}
	described := make(map[string]plan.Existing, len(tags))
	for key, tag := range tags {
		read, exists := attributes[tag.ID]
		if len(names) > 0 && !exists {
			continue
		}
		e := plan.Existing{ID: string(tag.ID), Key: tag.Name, Type: string(tag.Type), Properties: propertiesOf(tag)}
		maps.Copy(e.Properties, read)
		e.Properties["exdesc"], e.Mark = api.SplitPIMark(read["exdesc"])
		maps.DeleteFunc(e.Properties, func(_, value string) bool { return value == "" })
		described[key] = e
	}
	return described, nil
}

// attributesOf reads the named attributes of each point that exists.
func (d *Destination) attributesOf(ctx context.Context, ids []series.TagID, names []string) (map[series.TagID]map[string]string, error) {
	rows, err := d.source.Attributes(ctx, ids, names)
	attributes := make(map[series.TagID]map[string]string, len(rows))
	for id, row := range rows {
		attributes[id] = make(map[string]string, len(names))
		for i, name := range names {
			attributes[id][name] = row[i]
		}
	}
	return attributes, err
}

// propertiesOf returns those that come with a point.
func propertiesOf(tag series.Tag) map[string]string {
	properties := map[string]string{
		"descriptor": tag.Description, "engunits": tag.Unit, "digitalset": tag.DigitalSet, "ptclassname": tag.Class,
		"step": strconv.FormatBool(tag.Step), "future": strconv.FormatBool(tag.Future), "displaydigits": strconv.Itoa(int(tag.DisplayDigits)),
	}
	// A digital point's zero and span are the archive's own bookkeeping.
	if tag.Type != series.Digital {
		properties["zero"], properties["span"] = decimal(tag.Zero), decimal(tag.Span)
	}
	return properties
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
