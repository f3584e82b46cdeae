package api

import (
	"fmt"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

// longestNodeID is in bytes. A node may have one more, but its datapoints could not be addressed.
const longestNodeID = 255

// CDFSpaceRules is for CogniteTimeSeries nodes. They keep to the limits of a time series, as which CDF also shows them.
var CDFSpaceRules = mapping.Rules{
	Destination: "CDF data modeling",
	Key:         mapping.Property{Name: "externalId", MaxLength: longestNodeID, Normalize: nodeKey},
	Properties: []mapping.Property{
		{Name: "name", MaxLength: 255, Normalize: storableText, Searchable: true},
		{Name: "description", MaxLength: 1000, Normalize: storableText},
		{Name: "sourceUnit", MaxLength: 32, Normalize: storableText},
		{Name: "sourceId", MaxLength: 255, Normalize: storableText},
		{Name: "sourceContext", MaxLength: 10_000, Normalize: storableText},
		{Name: "isStep", Values: []string{"true", "false"}, Derived: "[tag.step]"},
		{Name: CDFUnit},
	},
	Types: CDFRules.Types,
	Default: mapping.Spec{
		Key:        CDFRules.Default.Key,
		Properties: map[string]string{"name": "[tag.name]", "description": "[tag.description]", "sourceUnit": "[tag.uom]"},
	},
}

func nodeKey(key string) (held, fault string) {
	if key == "" || len(key) > longestNodeID {
		return key, fmt.Sprintf("it is %d bytes of UTF-8, and must be 1 to %d", len(key), longestNodeID)
	}
	return storableKey(key)
}
