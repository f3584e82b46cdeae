package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
)

var seriesMetadata = metadataLimits{valueBytes: 10_000, totalBytes: 10_000}

// properties are the fields of a time series that its creator chooses. What
// they point to is replaced, never changed in place, so a copy is a snapshot.
type properties struct {
	ExternalID         *string           `json:"externalId,omitempty"`
	Name               *string           `json:"name,omitempty"`
	Description        *string           `json:"description,omitempty"`
	IsString           bool              `json:"isString"`
	IsStep             bool              `json:"isStep"`
	Unit               *string           `json:"unit,omitempty"`
	UnitExternalID     *string           `json:"unitExternalId,omitempty"`
	Metadata           map[string]string `json:"metadata,omitempty"`
	AssetID            *int64            `json:"assetId,omitempty"`
	DataSetID          *int64            `json:"dataSetId,omitempty"`
	SecurityCategories []int64           `json:"securityCategories,omitempty"`
}

// definition is a time series as the API shows it.
type definition struct {
	stamps
	properties
	Type string `json:"type"`
	// InstanceID is set for the series of a node.
	InstanceID *instanceID `json:"instanceId,omitempty"`
}

func (d definition) externalID() *string   { return d.ExternalID }
func (d definition) instance() *instanceID { return d.InstanceID }

func (p *properties) typeName() string {
	if p.IsString {
		return "string"
	}
	return "numeric"
}

func (p *properties) validate() error {
	return cmp.Or(
		checkLength("externalId", p.ExternalID, maxExternalIDLength),
		checkLength("name", p.Name, 255),
		checkLength("description", p.Description, 1000),
		checkLength("unit", p.Unit, 32),
		checkLength("unitExternalId", p.UnitExternalID, 64),
		checkInternalID("assetId", p.AssetID),
		checkInternalID("dataSetId", p.DataSetID),
		p.checkUnitID(),
		seriesMetadata.check(p.Metadata),
	)
}

func (p *properties) checkUnitID() error {
	switch {
	case p.UnitExternalID == nil:
		return nil
	case p.IsString:
		return errors.New("unitExternalId is for numeric time series only")
	case !inCatalogue(*p.UnitExternalID):
		return fmt.Errorf("unitExternalId %q is not in the unit catalogue", *p.UnitExternalID)
	}
	return nil
}

// normalize changes p into what is stored.
func (p *properties) normalize(quirks quirkSet) {
	p.Metadata = quirks.storedMetadata(p.Metadata)
	if !quirks[emptyTextDropped] {
		return
	}
	for _, text := range []**string{&p.Name, &p.Description, &p.Unit} {
		if orElse("", *text) == "" {
			*text = nil
		}
	}
	maps.DeleteFunc(p.Metadata, func(_, value string) bool { return value == "" })
}
