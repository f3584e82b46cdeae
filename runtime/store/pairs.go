package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// Pair is a stored pair.
type Pair struct {
	plan.Pair
	// Scope is the destination that DestinationID belongs to.
	Scope     string
	CreatedAt series.Time
	OwnerID   int64
	// FedBy names the owner, unless that is deleted or the pair is orphaned.
	FedBy string
}

const selectPairs = `SELECT p.kind, p.source_id, p.source_name, p.source_type, p.destination_id, p.destination_key,
	p.destination_type, p.matched_on, p.orphaned_at IS NOT NULL, p.query, p.template, p.frozen, p.scope, p.created_at, p.owner_id,
	CASE WHEN p.orphaned_at IS NULL AND r.deleted_at IS NULL THEN r.name ELSE '' END
	FROM pairs p JOIN resources r ON r.id = p.owner_id WHERE p.kind = $1 AND `

func pairFields(p *Pair) []any {
	return []any{&p.Kind, &p.SourceID, &p.SourceName, &p.SourceType, &p.DestinationID, &p.DestinationKey,
		&p.DestinationType, &p.MatchedOn, &p.Orphaned, &p.Query, &p.Template, &p.Frozen, &p.Scope, &p.CreatedAt, &p.OwnerID, &p.FedBy}
}

// Pairs returns an owner's pairs of these source objects, orphaned ones too.
func (s *Store) Pairs(ctx context.Context, kind plan.Kind, ownerID int64, sourceIDs []string) ([]Pair, error) {
	return selectIn(ctx, s, pairFields, selectPairs+`p.owner_id = $2 AND p.source_id IN`, sourceIDs, kind, ownerID)
}

// FedSources returns the source ids of an owner's pairs that are not orphaned, and that keep accepts. It also counts all of the owner's pairs.
func (s *Store) FedSources(ctx context.Context, kind plan.Kind, ownerID int64, keep func(id string) bool) (ids []string, pairs int, err error) {
	const page = 50_000
	// Only one column is read, as that needs no more than the key's index.
	for after, more := "", true; more; {
		all, err := selectAll(ctx, s, sqldb.Column[string],
			`SELECT source_id FROM pairs WHERE owner_id = $1 AND kind = $2 AND source_id > $3 ORDER BY source_id LIMIT $4`, ownerID, kind, after, page)
		if err != nil || len(all) == 0 {
			return ids, pairs, err
		}
		after, more, pairs = all[len(all)-1], len(all) == page, pairs+len(all)
		fed, err := selectIn(ctx, s, sqldb.Column[string],
			`SELECT source_id FROM pairs WHERE owner_id = $1 AND kind = $2 AND orphaned_at IS NULL AND source_id IN`,
			slices.DeleteFunc(all, func(id string) bool { return !keep(id) }), ownerID, kind)
		if err != nil {
			return nil, 0, err
		}
		ids = append(ids, fed...)
	}
	return ids, pairs, nil
}

// RecordRun stores how long an owner's orphans are kept and, after a run that saw all its pairs, that they are in sync.
func (s *Store) RecordRun(ctx context.Context, ownerID int64, retention time.Duration, sawAll bool) error {
	return exec(ctx, s.writer, `UPDATE resources SET retention = $2, synced_at = CASE WHEN $3 OR synced_at = 0 THEN $4 ELSE synced_at END WHERE id = $1`,
		ownerID, int64(retention), sawAll, series.Now())
}

// PairsTo returns every owner's pairs with these destination objects.
func (s *Store) PairsTo(ctx context.Context, kind plan.Kind, scope string, destinationIDs []string) ([]Pair, error) {
	return selectIn(ctx, s, pairFields, selectPairs+`p.scope = $2 AND p.destination_id IN`, destinationIDs, kind, scope)
}

// PairsFrom returns every owner's pairs of these source objects.
func (s *Store) PairsFrom(ctx context.Context, kind plan.Kind, scope string, sourceIDs []string) ([]Pair, error) {
	return selectIn(ctx, s, pairFields, selectPairs+`p.scope = $2 AND p.source_id IN`, sourceIDs, kind, scope)
}

// SavePairs stores an owner's pairs, or only flags those that are Orphaned. A pair takes
// its destination object over from one that is not being fed, and gets ErrFed for one that is.
func (s *Store) SavePairs(ctx context.Context, ownerID int64, scope string, pairs []plan.Pair) error {
	now := series.Now()
	for chunk := range slices.Chunk(pairs, rowsPerTransaction) {
		stored, err := s.storedTags(ctx, ownerID, chunk)
		if err == nil {
			err = s.listNames(ctx, ownerID, chunk, stored)
		}
		if err == nil {
			err = s.savePairs(ctx, ownerID, scope, chunk, stored, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// storedTags returns, by source id, an owner's stored pairs of the tags among these.
func (s *Store) storedTags(ctx context.Context, ownerID int64, pairs []plan.Pair) (map[string]Pair, error) {
	var ids []string
	for _, p := range pairs {
		if p.Kind == plan.Tag {
			ids = append(ids, p.SourceID)
		}
	}
	found, err := s.Pairs(ctx, plan.Tag, ownerID, ids)
	stored := make(map[string]Pair, len(found))
	for _, p := range found {
		stored[p.SourceID] = p
	}
	return stored, err
}

func (s *Store) savePairs(ctx context.Context, ownerID int64, scope string, pairs []plan.Pair, stored map[string]Pair, now series.Time) error {
	var orphans, same, active []plan.Pair
	orphaning := slices.ContainsFunc(pairs, func(p plan.Pair) bool { return p.Orphaned })
	for _, p := range pairs {
		switch old := stored[p.SourceID]; {
		case p.Orphaned:
			orphans = append(orphans, p)
		// Nothing expires or takes over a pair that is being fed, so it is still as it was read.
		case old.Pair == p && old.Scope == scope && old.FedBy != "" && !orphaning:
			same = append(same, p)
		default:
			active = append(active, p)
		}
	}
	return s.transactBulk(ctx, func(tx bulkTx) error {
		// An edit of a tag's properties leaves its pair as it is, and so need not rewrite every index.
		if err := execEach(ctx, tx, `UPDATE pairs SET updated_at = $4 WHERE owner_id = $1 AND kind = $2 AND source_id = $3`,
			same, func(p *plan.Pair) []any { return []any{ownerID, p.Kind, p.SourceID, now} }); err != nil {
			return err
		}
		if err := execEach(ctx, tx, `UPDATE pairs SET orphaned_at = $5, updated_at = $5,
			synced_at = COALESCE(synced_at, (SELECT synced_at FROM resources WHERE id = $1))
			WHERE owner_id = $1 AND kind = $2 AND source_id = $3 AND destination_id = $4`,
			orphans, func(p *plan.Pair) []any { return []any{ownerID, p.Kind, p.SourceID, p.DestinationID, now} }); err != nil {
			return err
		}
		if err := execEach(ctx, tx, `DELETE FROM pairs WHERE destination_id = $1 AND scope = $2 AND kind = $3
			AND NOT (owner_id = $4 AND source_id = $5)
			AND (orphaned_at IS NOT NULL OR (SELECT deleted_at FROM resources WHERE id = pairs.owner_id) IS NOT NULL)`,
			active, func(p *plan.Pair) []any { return []any{p.DestinationID, scope, p.Kind, ownerID, p.SourceID} }); err != nil {
			return err
		}
		if err := execEach(ctx, tx, `INSERT INTO pairs (owner_id, kind, source_id, source_name, source_type, scope,
			destination_id, destination_key, destination_type, matched_on, created_at, updated_at, folded_name, folded_key, query, template, frozen, synced_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12, $13, $14, $15, $16, CASE WHEN $16 THEN CAST($11 AS BIGINT) END)
			ON CONFLICT (owner_id, kind, source_id) DO UPDATE SET source_name = $4, folded_name = $12, source_type = $5, scope = $6,
			destination_id = $7, destination_key = $8, destination_type = $9, matched_on = $10, updated_at = $11, orphaned_at = NULL,
			folded_key = $13, query = $14, template = $15, frozen = $16, synced_at = CASE WHEN $16 THEN COALESCE(pairs.synced_at, $11) END,
			created_at = CASE WHEN pairs.destination_id = $7 AND pairs.scope = $6 THEN pairs.created_at ELSE $11 END`,
			active, func(p *plan.Pair) []any {
				return []any{ownerID, p.Kind, p.SourceID, p.SourceName, p.SourceType, scope,
					p.DestinationID, p.DestinationKey, p.DestinationType, p.MatchedOn, now, series.Fold(p.SourceName),
					series.Fold(p.DestinationKey), p.Query, p.Template, p.Frozen}
			}); err != nil {
			return onDuplicate(err, ErrFed)
		}
		return exec(ctx, tx, `UPDATE resources SET revision = revision + 1 WHERE id = $1`, ownerID)
	})
}

// OwnedPairs returns all of an owner's pairs, of every kind.
func (s *Store) OwnedPairs(ctx context.Context, ownerID int64) ([]Pair, error) {
	return selectAll(ctx, s, pairFields, strings.TrimSuffix(selectPairs, `p.kind = $1 AND `)+`p.owner_id = $1`, ownerID)
}

// DropPairs forgets some of an owner's pairs.
func (s *Store) DropPairs(ctx context.Context, ownerID int64, pairs []plan.Pair) error {
	return transactInChunks(ctx, s, pairs, func(tx bulkTx, chunk []plan.Pair) error {
		return execEach(ctx, tx, `DELETE FROM pairs WHERE owner_id = $1 AND kind = $2 AND source_id = $3`,
			chunk, func(p *plan.Pair) []any { return []any{ownerID, p.Kind, p.SourceID} })
	})
}
