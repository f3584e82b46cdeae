package store

import (
	"context"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// Reader is a resource that has a source.
type Reader struct {
	Kind   api.Kind `json:"-"`
	Name   string   `json:"name"`
	Source string   `json:"source"`
}

// Readers returns the resources of every kind whose spec names a source.
func (s *Store) Readers(ctx context.Context) (readers []Reader, err error) {
	all, err := selectAll(ctx, s, func(r *Reader) []any { return []any{&r.Kind, asJSON{r}} },
		`SELECT kind, spec FROM resources WHERE deleted_at IS NULL ORDER BY kind, folded_name`)
	for _, r := range all {
		if r.Source != "" {
			readers = append(readers, r)
		}
	}
	return readers, err
}
