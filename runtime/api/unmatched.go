package api

import (
	"maps"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Unmatched finds the entries of a list of names and masks that fit no tag, as a misspelt one would silently do nothing.
type Unmatched struct {
	// names holds plain entries by their folded form.
	names map[string]string
	masks map[string]series.Mask
}

// NewUnmatched takes entries that are valid.
func NewUnmatched(entries []string) Unmatched {
	u := Unmatched{map[string]string{}, map[string]series.Mask{}}
	for _, text := range entries {
		if mask, _ := series.ParseMask(text); mask.Plain() {
			u.names[series.Fold(text)] = text
		} else {
			u.masks[text] = mask
		}
	}
	return u
}

// See strikes out the entries that fit a tag.
func (u Unmatched) See(name string) {
	if len(u.names) > 0 {
		delete(u.names, series.Fold(name))
	}
	maps.DeleteFunc(u.masks, func(_ string, mask series.Mask) bool { return mask.Match(name) })
}

// Rest returns the entries that have fitted none, sorted.
func (u Unmatched) Rest() []string {
	rest := slices.AppendSeq(slices.Collect(maps.Values(u.names)), maps.Keys(u.masks))
	slices.Sort(rest)
	return rest
}
