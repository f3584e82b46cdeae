package api

import (
	"strings"
	"unicode"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// The types of the CDS streams that tagsync creates.
const (
	CDSNumber    = "tagsync-Number"
	CDSDigital   = "tagsync-Digital"
	CDSString    = "tagsync-String"
	CDSTimestamp = "tagsync-Timestamp"
)

// The layouts of the streams that AVEVA's agent creates. A type of any id that has one goes by its name.
const (
	CDSAgentFloat32   = "PI-Float32"
	CDSAgentFloat64   = "PI-Float64"
	CDSAgentInt16     = "PI-Int16"
	CDSAgentInt32     = "PI-Int32"
	CDSAgentDigital   = "PI-Digital"
	CDSAgentString    = "PI-String"
	CDSAgentTimestamp = "PI-Timestamp"
)

// The properties of a CDS stream.
const (
	CDSName        = "Name"
	CDSDescription = "Description"
	CDSUom         = "Uom"
	CDSStep        = "Step"
)

// CDSRules follows AVEVA's PI to CONNECT agent in the key, so that its streams can be adopted.
// AVEVA publishes no limits but the id's; the others are our own.
var CDSRules = mapping.Rules{
	Destination:    "CDS",
	Key:            mapping.Property{Name: "Id", MaxLength: 250, Normalize: cdsID},
	KeysIgnoreCase: true,
	CostlyMarks:    true,
	Properties: []mapping.Property{
		{Name: CDSName, MaxLength: 250, Searchable: true},
		{Name: CDSDescription, MaxLength: 1000},
		{Name: CDSUom},
		{Name: CDSStep, Values: []string{"true", "false"}, Derived: "[tag.step]"},
	},
	Metadata: &mapping.MetadataLimits{Pairs: 100, KeyBytes: 100, TotalBytes: 10_000},
	Types: map[series.Type][]string{
		series.Float16:   {CDSNumber, CDSAgentFloat32, CDSAgentFloat64},
		series.Float32:   {CDSNumber, CDSAgentFloat32, CDSAgentFloat64},
		series.Float64:   {CDSNumber, CDSAgentFloat64},
		series.Int16:     {CDSNumber, CDSAgentInt16, CDSAgentInt32, CDSAgentFloat32, CDSAgentFloat64},
		series.Int32:     {CDSNumber, CDSAgentInt32, CDSAgentFloat64},
		series.Digital:   {CDSDigital, CDSAgentDigital, CDSAgentInt16, CDSAgentInt32, CDSAgentString},
		series.Timestamp: {CDSTimestamp, CDSAgentTimestamp, CDSAgentString},
		series.String:    {CDSString, CDSAgentString},
		series.Blob:      {CDSString, CDSAgentString},
	},
	Default: mapping.Spec{
		Key:        new("PI_[tag.servername]_[tag.id]"),
		Properties: map[string]string{CDSName: "[tag.name]", CDSDescription: "[tag.description]", CDSUom: "[tag.uom]"},
		Metadata:   map[string]string{"pointid": "[tag.id]", "pointtype": "[tag.type]", "engunits": "[tag.uom]", "digitalset": "[tag.digitalset]"},
	},
}

// cdsID refuses what AVEVA forbids, and what might not survive in a path.
func cdsID(id string) (held, fault string) {
	if id != strings.TrimSpace(id) || strings.ContainsAny(id, `/\%?#`) || strings.HasSuffix(id, ".") || strings.ContainsFunc(id, unicode.IsControl) {
		return "", `a stream's id cannot hold /, \, %, ?, # or a control character, start or end with a space, or end with a dot; build it from [tag.id]`
	}
	return id, ""
}
