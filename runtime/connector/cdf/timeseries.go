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
	IsString    bool              `json:"isString"`
	IsStep      bool              `json:"isStep"`
	Type        string            `json:"type,omitzero"`
	Metadata    map[string]string `json:"metadata,omitzero"`
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

func byID(id string) reference {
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
	set("isStep", strconv.FormatBool(t.IsStep))
	for key, value := range t.Metadata {
		if key != mapping.MarkKey {
			set(mapping.MetadataPrefix+key, value)
		}
	}
	return e
}

func newTimeSeries(o *plan.Object) timeSeries {
	t := timeSeries{
		reference: reference{ExternalID: o.Key},
		Name:      o.Properties["name"], Description: o.Properties["description"], Unit: o.Properties["unit"],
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
func (d *Destination) ByID(ctx context.Context, ids, _ []string) (map[string]plan.Existing, error) {
	answers, err := d.retrieve(ctx, ids, byID)
	if err != nil {
		return nil, err
	}
	tags := make(map[string]plan.Existing, len(ids))
	for _, a := range answers {
		for i := range a.found {
			tags[formatID(a.found[i].ID)] = a.found[i].existing()
		}
	}
	return tags, nil
}

// Match implements connector.Definitions. The external id is the only searchable property.
func (d *Destination) Match(ctx context.Context, _ string, values, _ []string) (map[string][]plan.Existing, error) {
	answers, err := d.retrieve(ctx, values, func(value string) reference { return reference{ExternalID: value} })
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
			matches[value] = []plan.Existing{a.found[i].existing()}
		}
	}
	return matches, nil
}

// answer is what one request found for the sorted values that it asked for.
type answer struct {
	asked []string
	found []timeSeries
}

func (d *Destination) retrieve(ctx context.Context, values []string, referenceOf func(string) reference) ([]answer, error) {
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
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return connector.InChunks(ctx, distinct, objectsPerRequest, d.Writers(), fetch)
}

// Create implements connector.Definitions.
func (d *Destination) Create(ctx context.Context, objects []plan.Object) ([]connector.Outcome, error) {
	all := make([]timeSeries, len(objects))
	for i := range objects {
		all[i] = newTimeSeries(&objects[i])
	}
	return save(ctx, d, "/timeseries", all)
}

// Update implements connector.Definitions.
func (d *Destination) Update(ctx context.Context, changes []plan.Change) ([]connector.Outcome, error) {
	all := make([]update, len(changes))
	for i := range changes {
		all[i] = newUpdate(&changes[i])
	}
	return save(ctx, d, "/timeseries/update", all)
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

func newUpdate(c *plan.Change) update {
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
