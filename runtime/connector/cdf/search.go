package cdf

import (
	"context"
	"fmt"
	"slices"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

// filter is a clause of the filter language, which time series and nodes have in common.
type filter map[string]any

func oneOf(values []string, property ...string) filter {
	return filter{"in": filter{"property": property, "values": values}}
}

type paging struct {
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor,omitzero"`
}

// listAll follows a list's cursors to its end.
func listAll[T any](fetch func(cursor string) (items[T], error)) (all []T, err error) {
	for cursor := ""; ; {
		page, err := fetch(cursor)
		if all = append(all, page.Items...); err != nil || page.NextCursor == "" {
			return all, err
		}
		if page.NextCursor == cursor {
			return nil, fmt.Errorf("%w: its cursor does not move", errMalformed)
		}
		cursor = page.NextCursor
	}
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// matchNames groups what search finds by name. Only the very name counts, whether or not CDF's filter ignores case.
func matchNames(ctx context.Context, d *Destination, names []string, search func(context.Context, []string) ([]plan.Existing, error)) (map[string][]plan.Existing, error) {
	found, err := connector.InChunks(ctx, distinct(names), objectsPerRequest, d.Writers(), func(ctx context.Context, chunk []string) ([]plan.Existing, error) {
		found, err := search(ctx, chunk)
		return slices.DeleteFunc(found, func(e plan.Existing) bool {
			_, asked := slices.BinarySearch(chunk, e.Properties["name"])
			return !asked
		}), err
	})
	if err != nil {
		return nil, err
	}
	matches := make(map[string][]plan.Existing, len(found))
	for _, e := range found {
		matches[e.Properties["name"]] = append(matches[e.Properties["name"]], e)
	}
	return matches, nil
}
