package api

import (
	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The types of a CDF time series.
const (
	CDFNumeric = "numeric"
	CDFString  = "string"
)

// The properties that name something which CDF must hold.
const (
	CDFDataSet = "dataSetExternalId"
	CDFUnit    = "unitExternalId"
)

// CDFRules follows Cognite's own PI extractor in the key and the types, so that its series can be adopted.
var CDFRules = mapping.Rules{
	Destination: "CDF",
	Key:         mapping.Property{Name: "externalId", MaxLength: 255},
	Renames:     true,
	Properties: []mapping.Property{
		{Name: "name", MaxLength: 255, Searchable: true},
		{Name: "description", MaxLength: 1000},
		{Name: "unit", MaxLength: 32},
		{Name: "isStep", Values: []string{"true", "false"}, Derived: "[tag.step]"},
		{Name: CDFUnit},
		{Name: CDFDataSet},
	},
	Metadata: &mapping.MetadataLimits{Pairs: 256, KeyBytes: 128, TotalBytes: 10_000},
	Types: map[series.Type][]string{
		series.Float16:   {CDFNumeric},
		series.Float32:   {CDFNumeric},
		series.Float64:   {CDFNumeric},
		series.Int16:     {CDFNumeric},
		series.Int32:     {CDFNumeric},
		series.Digital:   {CDFNumeric, CDFString},
		series.Timestamp: {CDFNumeric, CDFString},
		series.String:    {CDFString},
		series.Blob:      {CDFString},
	},
	Default: mapping.Spec{
		Key:        new("pi:[tag.name]"),
		Properties: map[string]string{"name": "[tag.name]", "description": "[tag.description]", "unit": "[tag.uom]"},
		Metadata: map[string]string{
			"pointid":       "[tag.id]",
			"pointtype":     "[tag.type]",
			"digitalset":    "[tag.digitalset]",
			"digitalstates": "[tag.digitalstates]",
		},
	},
}
