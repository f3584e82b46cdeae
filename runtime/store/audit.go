package store

import (
	"context"
	"math"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// AddAudit appends to an owner's audit trail.
func (s *Store) AddAudit(ctx context.Context, ownerID int64, kind plan.Kind, entries []api.AuditEntry) error {
	return transactInChunks(ctx, s, entries, func(tx bulkTx, chunk []api.AuditEntry) error {
		return execEach(ctx, tx, `INSERT INTO audit (made_at, owner_id, kind, source_id, folded_name, action, body) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			chunk, func(e *api.AuditEntry) []any {
				return []any{series.TimeOf(e.At), ownerID, kind, e.SourceID, series.Fold(e.Tag), e.Action, asJSON{e}}
			})
	})
}

// Audit returns a page of an owner's audit trail, or for zero of all, newest first. The filter must be valid.
// A page can be short without being the last.
func (s *Store) Audit(ctx context.Context, ownerID int64, filter api.AuditFilter) (api.List[api.AuditEntry], error) {
	mask, args := maskOf(filter.TagMask), &parameters{0, 0, 0}
	// Adding nothing to a column keeps SQLite from choosing its index.
	where, owner := "", `owner_id`
	if name, _ := rangeOf(mask); mask.Plain() {
		where, owner = ` AND folded_name = `+args.add(name), `owner_id + 0`
	} else {
		where = args.fits(`folded_name || ''`, mask)
	}
	if ownerID != 0 {
		where += ` AND ` + owner + ` = ` + args.add(ownerID)
	}
	if filter.Action != "" {
		where += ` AND action = ` + args.add(filter.Action)
	}
	list := api.List[api.AuditEntry]{Items: []api.AuditEntry{}}
	ids, err := selectOne(ctx, s, func(ids *[2]int64) []any { return []any{&ids[0], &ids[1]} },
		`SELECT COALESCE((SELECT MIN(id) FROM audit), 0), COALESCE((SELECT MAX(id) FROM audit), 0)`)
	if err != nil {
		return list, err
	}
	oldest, before := ids[0], min(ids[1]+1, idBefore(filter.After))
	rows, ended, err := search(s.pace, filter.Size()+1, func(length, want int) ([]api.AuditEntry, bool, error) {
		from := before - int64(length)
		if mask.Plain() {
			from = oldest
		}
		copy(*args, parameters{from, before, want})
		found, err := selectAll(ctx, s, func(e *api.AuditEntry) []any { return []any{asJSON{e}, &e.ID} },
			`SELECT body, id FROM audit WHERE id >= $1 AND id < $2`+where+` ORDER BY id DESC LIMIT $3`, *args...)
		before = from
		return found, from <= oldest, err
	})
	if len(rows) > filter.Size() {
		rows = rows[:filter.Size()]
		before, ended = rows[len(rows)-1].ID, false
	}
	if !ended {
		list.Next = strconv.FormatInt(before, 10)
	}
	for _, e := range rows {
		if mask.Match(e.Tag) {
			list.Items = append(list.Items, e)
		}
	}
	return list, err
}

// idBefore reads the Next of a list that goes by falling id.
func idBefore(after string) int64 {
	if id, err := strconv.ParseInt(after, 10, 64); err == nil {
		return id
	}
	return math.MaxInt64
}
