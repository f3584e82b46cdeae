package cdf

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

type timeSeries struct {
	reference
	Name        string            `json:"name,omitzero"`
	Description string            `json:"description,omitzero"`
	Unit        string            `json:"unit,omitzero"`
	UnitID      string            `json:"unitExternalId,omitzero"`
	DataSetID   int64             `json:"dataSetId,omitzero"`
	AssetID     int64             `json:"assetId,omitzero"`
	IsString    bool              `json:"isString"`
	IsStep      bool              `json:"isStep"`
	Type        string            `json:"type,omitzero"`
	Metadata    map[string]string `json:"metadata,omitzero"`
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

// byID returns the series that a tag's id names.
func byID(id string) reference {
	if instance, isNode := parseNodeID(id); isNode {
		return reference{InstanceID: instance}
	}
	n, _ := strconv.ParseInt(id, 10, 64) // formatID wrote it
	return reference{ID: n}
}

func (t *timeSeries) existing() plan.Existing {
	e := plan.Existing{
		ID: formatID(t.ID), Key: t.ExternalID, Type: t.Type, Mark: t.Metadata[mapping.MarkKey],
		Properties: make(map[string]string, 4+len(t.Metadata)),
	}
	if t.IsString {
		e.Type = api.CDFString
	} else if t.Type == "" {
		e.Type = api.CDFNumeric
	}
	set := func(name, value string) {
		if value != "" {
			e.Properties[name] = value
		}
	}
	set("name", t.Name)
	set("description", t.Description)
	set("unit", t.Unit)
	set(api.CDFUnit, t.UnitID)
	set("isStep", strconv.FormatBool(t.IsStep))
	for key, value := range t.Metadata {
		if key != mapping.MarkKey {
			set(mapping.MetadataPrefix+key, value)
		}
	}
	return e
}

func newTimeSeries(o *plan.Object, dataSet int64) timeSeries {
	t := timeSeries{
		reference: reference{ExternalID: o.Key},
		Name:      o.Properties["name"], Description: o.Properties["description"], Unit: o.Properties["unit"],
		UnitID: o.Properties[api.CDFUnit], DataSetID: dataSet,
		IsString: o.Type == api.CDFString, IsStep: o.Properties["isStep"] == "true",
		Metadata: map[string]string{mapping.MarkKey: o.SourceID},
	}
	for name, value := range o.Properties {
		if key, ok := strings.CutPrefix(name, mapping.MetadataPrefix); ok {
			t.Metadata[key] = value
		}
	}
	return t
}

// ByID implements connector.Definitions.
func (d classic) ByID(ctx context.Context, ids, properties []string) (map[string]plan.Existing, error) {
	_, found, err := d.lookUp(ctx, ids, byID, properties)
	if err != nil {
		return nil, err
	}
	tags := make(map[string]plan.Existing, len(ids))
	for _, tag := range found {
		tags[tag.ID] = tag
	}
	return tags, nil
}

// Match implements connector.Definitions.
func (d classic) Match(ctx context.Context, property string, values, properties []string) (map[string][]plan.Existing, error) {
	if property == "name" {
		return d.named(ctx, values, properties)
	}
	answers, found, err := d.lookUp(ctx, values, func(value string) reference { return reference{ExternalID: value} }, properties)
	if err != nil {
		return nil, err
	}
	matches := make(map[string][]plan.Existing, len(values))
	for _, a := range answers {
		// If the server ignores case, it answers with its own spelling.
		folded := make(map[string]string, len(a.asked))
		for _, value := range a.asked {
			folded[strings.ToLower(value)] = value
		}
		for i := range a.found {
			value := a.found[i].ExternalID
			if _, exact := slices.BinarySearch(a.asked, value); !exact {
				value = folded[strings.ToLower(value)]
			}
			matches[value], found = found[:1:1], found[1:]
		}
	}
	return matches, nil
}

// lookUp also returns the series of all the answers as tags, in order.
func (d classic) lookUp(ctx context.Context, values []string, referenceOf func(string) reference, properties []string) ([]answer, []plan.Existing, error) {
	answers, err := d.retrieveSeries(ctx, values, referenceOf)
	if err != nil {
		return nil, nil, err
	}
	var all []timeSeries
	for _, a := range answers {
		all = append(all, a.found...)
	}
	found, err := d.describe(ctx, all, properties)
	return answers, found, err
}

// answer is what one request found for the sorted values that it asked for.
type answer struct {
	asked []string
	found []timeSeries
}

func (d *Destination) retrieveSeries(ctx context.Context, values []string, referenceOf func(string) reference) ([]answer, error) {
	var fetch func(ctx context.Context, values []string) ([]answer, error)
	fetch = func(ctx context.Context, values []string) ([]answer, error) {
		query := items[reference]{IgnoreUnknownIDs: true}
		for _, value := range values {
			query.Items = append(query.Items, referenceOf(value))
		}
		found, err := list[timeSeries](ctx, d, d.postJSON("/timeseries/byids", query))
		if divisible(err) && len(values) > 1 {
			return connector.InHalves(values, func(half []string) ([]answer, error) { return fetch(ctx, half) })
		}
		if err != nil {
			return nil, fmt.Errorf("look up time series: %w", err)
		}
		return []answer{{values, found.Items}}, nil
	}
	return connector.InChunks(ctx, distinct(values), objectsPerRequest, d.Writers(), fetch)
}

// Create implements connector.Definitions.
func (d classic) Create(ctx context.Context, objects []plan.Object) ([]connector.Outcome, error) {
	dataSets := make([]string, len(objects))
	for i := range objects {
		dataSets[i] = objects[i].Properties[api.CDFDataSet]
	}
	return saveInDataSets(ctx, d, "/timeseries", dataSets, func(i int, id int64) timeSeries { return newTimeSeries(&objects[i], id) })
}

// Update implements connector.Definitions.
func (d classic) Update(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	dataSets := make([]string, len(changes))
	for i := range changes {
		dataSets[i] = changes[i].Edits[api.CDFDataSet].New
	}
	return saveInDataSets(ctx, d, "/timeseries/update", dataSets, func(i int, id int64) update { return newUpdate(&changes[i], id) })
}

type update struct {
	reference
	Update map[string]patch `json:"update"`
}

type patch struct {
	Set     any               `json:"set,omitzero"`
	SetNull bool              `json:"setNull,omitzero"`
	Add     map[string]string `json:"add,omitempty"`
	Remove  []string          `json:"remove,omitempty"`
}

func newUpdate(c *plan.Change, dataSet int64) update {
	u := update{byID(c.DestinationID), map[string]patch{}}
	metadata := patch{Add: map[string]string{}}
	if c.SetMark {
		metadata.Add[mapping.MarkKey] = c.SourceID
	}
	for name, edit := range c.Edits {
		switch key, isMetadata := strings.CutPrefix(name, mapping.MetadataPrefix); {
		case isMetadata && edit.New == "":
			metadata.Remove = append(metadata.Remove, key)
		case isMetadata:
			metadata.Add[key] = edit.New
		case name == api.CDFDataSet && dataSet == 0:
			u.Update["dataSetId"] = patch{SetNull: true}
		case name == api.CDFDataSet:
			u.Update["dataSetId"] = patch{Set: dataSet}
		case name == "isStep":
			u.Update[name] = patch{Set: edit.New == "true"}
		case edit.New == "":
			u.Update[name] = patch{SetNull: true}
		default:
			u.Update[name] = patch{Set: edit.New}
		}
	}
	if len(metadata.Add)+len(metadata.Remove) > 0 {
		u.Update["metadata"] = metadata
	}
	return u
}
