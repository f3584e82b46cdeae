package api

import (
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// StageMode is the property that says where a stage tag's values are.
const StageMode = "mode"

// The values of StageMode.
const (
	StageStored    = "stored"
	StageReference = "reference"
)

// longestStageName keeps a name in any script within what a PostgreSQL index holds.
const longestStageName = 800

// StageRules names each property after its column in the table of tags.
var StageRules = mapping.Rules{
	Destination:    "stage",
	Key:            mapping.Property{Name: "name", MaxLength: longestStageName, Normalize: storableKey},
	KeysIgnoreCase: true,
	Renames:        true,
	Properties: []mapping.Property{
		{Name: "description", Normalize: storableText},
		{Name: "unit", Normalize: storableText},
		{Name: "source_path", Normalize: storableText},
		{Name: "step", Values: []string{"true", "false"}, Derived: "[tag.step]"},
		{Name: StageMode, Values: []string{StageStored, StageReference}, Derived: StageStored},
	},
	Types: map[series.Type][]string{
		series.Float16:   {"number"},
		series.Float32:   {"number"},
		series.Float64:   {"number"},
		series.Int16:     {"number"},
		series.Int32:     {"number"},
		series.Digital:   {"digital"},
		series.Timestamp: {"timestamp"},
		series.String:    {"text"},
		series.Blob:      {"text"},
	},
	Default: mapping.Spec{
		Key:        new("[tag.name]"),
		Properties: map[string]string{"description": "[tag.description]", "unit": "[tag.uom]", "source_path": "[tag.path]"},
	},
}

func storableText(text string) (held, fault string) { return series.Storable(text), "" }

// storableKey replaces nothing, since a changed key could collide with another tag's.
func storableKey(key string) (held, fault string) {
	if series.Storable(key) != key {
		return key, "it holds NUL or is not valid UTF-8"
	}
	return key, ""
}
