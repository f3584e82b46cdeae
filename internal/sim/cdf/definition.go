package cdf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	maxMetadataPairs    = 256
	maxMetadataKeyBytes = 128
	maxMetadataBytes    = 10_000
)

var unitIDForm = regexp.MustCompile(`^[a-z_]+:\S+$`)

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
	ID int64 `json:"id"`
	properties
	Type            string `json:"type"`
	CreatedTime     int64  `json:"createdTime"`
	LastUpdatedTime int64  `json:"lastUpdatedTime"`
}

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
		p.checkMetadata(),
	)
}

func (p *properties) checkUnitID() error {
	switch {
	case p.UnitExternalID == nil:
		return nil
	case p.IsString:
		return errors.New("unitExternalId is for numeric time series only")
	case !unitIDForm.MatchString(*p.UnitExternalID):
		return fmt.Errorf("unitExternalId %q is not in the unit catalogue", *p.UnitExternalID)
	}
	return nil
}

func (p *properties) checkMetadata() error {
	if len(p.Metadata) > maxMetadataPairs {
		return fmt.Errorf("metadata must hold at most %d pairs", maxMetadataPairs)
	}
	total := 0
	for key, value := range p.Metadata {
		if len(key) > maxMetadataKeyBytes {
			return fmt.Errorf("a metadata key must be at most %d bytes long", maxMetadataKeyBytes)
		}
		total += len(key) + len(value)
	}
	if total > maxMetadataBytes {
		return fmt.Errorf("metadata keys and values must total at most %d bytes", maxMetadataBytes)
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

// storedMetadata returns a copy of metadata under its stored keys.
func (q quirkSet) storedMetadata(metadata map[string]string) map[string]string {
	stored := make(map[string]string, len(metadata))
	// Sorted, so that the same one of two colliding keys always wins.
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		stored[q.storedKey(key)] = metadata[key]
	}
	return stored
}

func (q quirkSet) storedKey(key string) string {
	if q[metadataKeysLowercased] {
		return strings.ToLower(key)
	}
	return key
}
