package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	maxPropertyBytes = 128_000
	maxListItems     = 1000
	extractedData    = "extractedData"
)

type view struct {
	Type       string `json:"type"`
	Space      string `json:"space"`
	ExternalID string `json:"externalId"`
	Version    string `json:"version"`
}

// The two views share their properties, but for extractedData.
var (
	seriesView    = view{"view", "cdf_cdm", "CogniteTimeSeries", "v1"}
	extractorView = view{"view", "cdf_extraction_extensions", "CogniteExtractorTimeSeries", "v1"}
)

func (v view) key() string { return v.ExternalID + "/" + v.Version }

func (v view) validate() error {
	if v != seriesView && v != extractorView && v != assetView {
		return fmt.Errorf("the view %s:%s does not exist", v.Space, v.key())
	}
	return nil
}

// values are a node's properties, as encoding/json decodes them. A stored map is replaced, never changed in place.
type values map[string]any

// through returns the properties that v shows, or nil if the node has no data in it.
func (all values) through(v view) values {
	shown := maps.Clone(all)
	if v == seriesView {
		delete(shown, extractedData)
	} else if all[extractedData] == nil {
		return nil
	}
	return shown
}

func (all values) text(name string) *string {
	if text, ok := all[name].(string); ok {
		return &text
	}
	return nil
}

func relationOf(value any) (instanceID, bool) {
	fields, _ := value.(map[string]any)
	id := instanceID{orElse("", values(fields).text("space")), orElse("", values(fields).text("externalId"))}
	return id, len(fields) == 2 && id.Space != "" && id.ExternalID != ""
}

func isText(value any) bool {
	text, ok := value.(string)
	return ok && len(text) <= maxPropertyBytes && !strings.Contains(text, "\x00")
}

// check refuses a property that v lacks, and a value of another type. Null clears a property.
func (v view) check(name string, value any) error {
	var fits bool
	switch name {
	case "name", "description", "sourceId", "sourceContext", "sourceUnit":
		fits = isText(value)
	case "tags", "aliases":
		list, ok := value.([]any)
		fits = ok && len(list) <= maxListItems && !slices.ContainsFunc(list, func(item any) bool { return !isText(item) })
	case "sourceCreatedTime", "sourceUpdatedTime":
		text, _ := value.(string)
		_, err := time.Parse(time.RFC3339, text)
		fits = err == nil
	case "type":
		fits = value == "numeric" || value == "string"
	case "isStep":
		_, fits = value.(bool)
	case "source":
		_, fits = relationOf(value)
	case "assets":
		list, ok := value.([]any)
		fits = ok && len(list) <= 1200 && !slices.ContainsFunc(list, func(item any) bool {
			_, isRelation := relationOf(item)
			return !isRelation
		})
	case "unit":
		id, ok := relationOf(value)
		fits = ok && id.Space == unitSpace && inCatalogue(id.ExternalID)
	case extractedData:
		_, fits = value.(map[string]any)
		fits = fits && v == extractorView
	default:
		return fmt.Errorf("the view %s has no property %q", v.key(), name)
	}
	if !fits && value != nil {
		return fmt.Errorf("the property %q cannot have that value", name)
	}
	return nil
}

// patched returns the properties after a write through v.
func (all values) patched(v view, sent values, replace bool, quirks quirkSet) (values, error) {
	if err := v.validate(); err != nil {
		return nil, err
	}
	next := values{"isStep": false}
	for name, value := range all {
		if !replace || (name == extractedData && v == seriesView) {
			next[name] = value
		}
	}
	for name, value := range sent {
		if err := v.check(name, value); err != nil {
			return nil, err
		}
		if next[name] = value; value == nil || (value == "" && quirks[emptyTextDropped]) {
			delete(next, name)
		}
	}
	switch {
	case next["type"] == nil || (sent["type"] == nil && quirks[patchNeedsType]):
		return nil, errors.New(`the property "type" is required`)
	case cmp.Or(all["type"], next["type"]) != next["type"]:
		return nil, errors.New(`the property "type" is immutable`)
	}
	return next, nil
}

// show sets the fields of a time series that follow from its node.
func (all values) show(def *definition) {
	def.Name, def.Description, def.Unit = all.text("name"), all.text("description"), all.text("sourceUnit")
	def.IsString, def.IsStep, def.UnitExternalID = all["type"] == "string", all["isStep"] == true, nil
	if id, ok := relationOf(all["unit"]); ok {
		def.UnitExternalID = &id.ExternalID
	}
	def.Type = def.typeName()
}
