package cdf

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
)

const maxFilterIDs = 100

// commonFilter holds the conditions that the lists of series and of events share.
type commonFilter struct {
	ExternalIDPrefix *string           `json:"externalIdPrefix"`
	Metadata         map[string]string `json:"metadata"`
	DataSetIDs       []identifier      `json:"dataSetIds"`
	CreatedTime      timeBounds        `json:"createdTime"`
	LastUpdatedTime  timeBounds        `json:"lastUpdatedTime"`
}

// prepare checks f, and puts it in the terms in which objects are stored.
func (f *commonFilter) prepare(p *project) error {
	f.Metadata = p.quirks.storedMetadata(f.Metadata)
	var unknown []identifier
	for i, id := range f.DataSetIDs {
		if err := id.validate(); err != nil {
			return err
		}
		if set := p.dataSets.find(id); set != nil {
			f.DataSetIDs[i] = identifier{ID: &set.ID}
		} else if id.ID == nil {
			unknown = append(unknown, id)
		}
	}
	return cmp.Or(
		checkLength("externalIdPrefix", f.ExternalIDPrefix, maxExternalIDLength),
		checkFilterIDs("dataSetIds", f.DataSetIDs),
		p.notFound(p.dataSets.missingMessage, unknown),
	)
}

func checkFilterIDs[T any](field string, ids []T) error {
	if ids == nil {
		return nil
	}
	return checkCount(field, len(ids), maxFilterIDs)
}

func (f *commonFilter) admits(origin stamps, externalID *string, dataSetID *int64, metadata map[string]string) bool {
	for key, want := range f.Metadata {
		if got, ok := metadata[key]; !ok || got != want {
			return false
		}
	}
	return (f.DataSetIDs == nil || slices.ContainsFunc(f.DataSetIDs, func(set identifier) bool { return passes(set.ID, dataSetID) })) &&
		strings.HasPrefix(orElse("", externalID), orElse("", f.ExternalIDPrefix)) &&
		f.CreatedTime.include(origin.CreatedTime) && f.LastUpdatedTime.include(origin.LastUpdatedTime)
}

func passes[T comparable](want, got *T) bool {
	return want == nil || got != nil && *got == *want
}

// timeBounds include both their ends.
type timeBounds struct {
	Min *int64 `json:"min"`
	Max *int64 `json:"max"`
}

func (b *timeBounds) validate() error {
	if b != nil && min(orElse(0, b.Min), orElse(0, b.Max)) < 0 {
		return errors.New("min and max must be at least 0")
	}
	return nil
}

func (b *timeBounds) include(t int64) bool { return b.overlap(t, t) }

func (b *timeBounds) overlap(start, end int64) bool {
	return end >= orElse(0, b.Min) && start <= orElse(math.MaxInt64, b.Max)
}
