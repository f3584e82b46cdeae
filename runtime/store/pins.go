package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// ChangeSet is the whole of what a preview showed, kept so that exactly that can be applied.
type ChangeSet struct {
	// Subject is a hash of the settings that the changes were planned for.
	Subject string
	// Pattern and Summary head a listing, and Refusal says why the set may not be applied.
	Pattern, Summary string
	Kind             api.Kind
	Refusal          api.Problems
	Counts           api.Counts
	Actions          map[string]int `json:",omitzero"`
	api.QueryCounts
	PlugIns []string     `json:",omitzero"`
	Batches []plan.Batch `json:"-"`
	// Untouched holds the tags that are not Found and that the changes leave as they are.
	Untouched []plan.FindingBatch `json:"-"`
}

// Pin keeps a preview under key for lifetime, and its changes under the preview's digest, which must cover them all.
// It drops the caller's oldest pins past the allowance.
func (s *Store) Pin(ctx context.Context, caller, key string, lifetime time.Duration, preview api.Preview, set ChangeSet) error {
	digest, now := preview.Changes.Digest, series.Now()
	if err := exec(ctx, s.writer, `INSERT INTO change_sets (digest, summary, created_at) VALUES ($1, $2, $3)
		ON CONFLICT (digest) DO UPDATE SET summary = $2, created_at = $3`, digest, asJSON{set}, now); err != nil {
		return err
	}
	if err := scanRow(ctx, s.writer, []any{new(int)}, `SELECT position FROM changes WHERE digest = $1 AND position = $2`, digest, len(set.Batches)); !errors.Is(err, ErrNotFound) {
		return cmp.Or(err, fmt.Errorf("digest %s already names other changes", digest))
	}
	for position, batch := range set.Batches {
		if err := exec(ctx, s.writer, `INSERT INTO changes (digest, position, batch) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, digest, position, []byte(batch)); err != nil {
			return err
		}
	}
	shown, err := json.Marshal(preview)
	if err != nil {
		return err
	}
	// The pin goes last: a set without one may be incomplete, and is never handed out.
	if err := exec(ctx, s.writer, `INSERT INTO pins (pin_key, digest, preview, expires_at, caller, pinned_at, own_bytes, set_bytes) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (pin_key) DO UPDATE SET digest = $2, preview = $3, expires_at = $4, caller = $5, pinned_at = $6, own_bytes = $7, set_bytes = $8`,
		key, digest, string(shown), now.Add(lifetime), caller, now, len(shown), bytesIn(set.Batches)+bytesIn(preview.Untouched)); err != nil {
		return err
	}
	return s.trimPins(ctx, caller, key)
}

// Pinned returns the preview under key, or ErrNotFound.
func (s *Store) Pinned(ctx context.Context, key string) (api.Preview, error) {
	return selectOne(ctx, s, jsonColumn[api.Preview],
		`SELECT preview FROM pins WHERE pin_key = $1 AND expires_at > $2`, key, series.Now())
}

// ChangeSet returns the pinned set with the digest, or ErrNotFound.
func (s *Store) ChangeSet(ctx context.Context, digest string) (ChangeSet, error) {
	var size int
	set, err := selectOne(ctx, s, func(set *ChangeSet) []any { return []any{asJSON{set}, &size} },
		`SELECT summary, (SELECT COUNT(*) FROM changes WHERE digest = $1)
		FROM change_sets WHERE digest = $1 AND EXISTS (SELECT 1 FROM pins WHERE digest = $1)`, digest)
	if err != nil {
		return set, err
	}
	if set.Untouched, err = selectAll(ctx, s, func(b *plan.FindingBatch) []any { return []any{(*[]byte)(b)} },
		`SELECT batch FROM findings WHERE digest = $1 ORDER BY position`, digest); err != nil {
		return set, err
	}
	set.Batches, err = selectAll(ctx, s, func(b *plan.Batch) []any { return []any{(*[]byte)(b)} },
		`SELECT batch FROM changes WHERE digest = $1 ORDER BY position`, digest)
	if err == nil && len(set.Batches) != size {
		return ChangeSet{}, ErrNotFound // it was dropped between the two reads
	}
	return set, err
}

// DropChangeSet removes a set and its pins.
func (s *Store) DropChangeSet(ctx context.Context, digest string) error {
	return exec(ctx, s.writer, `DELETE FROM change_sets WHERE digest = $1`, digest)
}
