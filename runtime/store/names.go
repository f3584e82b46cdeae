package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Names returns the names of the resources of a kind, sorted.
func (s *Store) Names(ctx context.Context, kind api.Kind) ([]string, error) {
	return selectAll(ctx, s, func(name *string) []any { return []any{name} },
		`SELECT name FROM resources WHERE kind = $1 AND deleted_at IS NULL ORDER BY folded_name`, kind)
}
