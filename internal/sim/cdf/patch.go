package cdf

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

var errSetBesideAdd = errors.New("set cannot be combined with add or remove")

// seriesPatch has no isString, which cannot be changed.
type seriesPatch struct {
	ExternalID         *scalarPatch[string] `json:"externalId"`
	Name               *scalarPatch[string] `json:"name"`
	Description        *scalarPatch[string] `json:"description"`
	Unit               *scalarPatch[string] `json:"unit"`
	UnitExternalID     *scalarPatch[string] `json:"unitExternalId"`
	AssetID            *scalarPatch[int64]  `json:"assetId"`
	DataSetID          *scalarPatch[int64]  `json:"dataSetId"`
	IsStep             *flagPatch           `json:"isStep"`
	Metadata           *mapPatch            `json:"metadata"`
	SecurityCategories *listPatch           `json:"securityCategories"`
}

func (u *seriesPatch) apply(p *properties, quirks quirkSet) error {
	return cmp.Or(
		u.ExternalID.apply(&p.ExternalID),
		u.Name.apply(&p.Name),
		u.Description.apply(&p.Description),
		u.Unit.apply(&p.Unit),
		u.UnitExternalID.apply(&p.UnitExternalID),
		u.AssetID.apply(&p.AssetID),
		u.DataSetID.apply(&p.DataSetID),
		u.IsStep.apply(&p.IsStep),
		u.Metadata.apply(&p.Metadata, quirks),
		u.SecurityCategories.apply(&p.SecurityCategories),
	)
}

type scalarPatch[T any] struct {
	Set     *T    `json:"set"`
	SetNull *bool `json:"setNull"`
}

func (u *scalarPatch[T]) apply(field **T) error {
	if u == nil {
		return nil
	}
	if (u.Set == nil) == (u.SetNull == nil) || !orElse(true, u.SetNull) {
		return errors.New(`a field's update needs either set or "setNull":true`)
	}
	*field = u.Set
	return nil
}

type flagPatch struct {
	Set *bool `json:"set"`
}

func (u *flagPatch) apply(field *bool) error {
	if u == nil {
		return nil
	}
	if u.Set == nil {
		return errors.New("a flag's update needs set")
	}
	*field = *u.Set
	return nil
}

type mapPatch struct {
	Set    map[string]string `json:"set"`
	Add    map[string]string `json:"add"`
	Remove []string          `json:"remove"`
}

func (u *mapPatch) apply(field *map[string]string, quirks quirkSet) error {
	switch {
	case u == nil:
	case u.Set == nil:
		patched := quirks.storedMetadata(*field)
		for _, key := range u.Remove {
			delete(patched, quirks.storedKey(key))
		}
		maps.Copy(patched, quirks.storedMetadata(u.Add))
		*field = patched
	case u.Add != nil || u.Remove != nil:
		return errSetBesideAdd
	default:
		*field = u.Set
	}
	return nil
}

type listPatch struct {
	Set    []int64 `json:"set"`
	Add    []int64 `json:"add"`
	Remove []int64 `json:"remove"`
}

func (u *listPatch) apply(field *[]int64) error {
	switch {
	case u == nil:
	case u.Set == nil:
		kept := slices.DeleteFunc(slices.Clone(*field), func(n int64) bool {
			return slices.Contains(u.Remove, n) || slices.Contains(u.Add, n)
		})
		*field = slices.Concat(kept, u.Add)
	case u.Add != nil || u.Remove != nil:
		return errSetBesideAdd
	default:
		*field = u.Set
	}
	return nil
}
