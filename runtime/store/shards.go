package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

func (f Feed) shards() int { return max(1, f.Shards) }

// within is the condition that keeps the streams s of one shard. A pair that has no stream yet counts for the first.
func (f Feed) within(shard int) string {
	if f.shards() == 1 {
		return ""
	}
	return ` AND ` + shardOfStream(strconv.Itoa(f.Shards)) + ` = ` + strconv.Itoa(shard)
}

// shardOfStream is the shard of a stream s. It steps by the golden ratio, since a plant's tags repeat in short
// cycles, and a remainder could put all busy ones in one shard. Nodes of different versions must agree on it.
func shardOfStream(shards string) string {
	return `COALESCE(s.id, 0) % 1346269 * 832040 % 1346269 * ` + shards + ` / 1346269`
}

// Reports has a report for each shard of a resource, and so at least one.
type Reports []Report

// Reports returns those of a resource, as it is split at present.
func (s *Store) Reports(ctx context.Context, kind api.Kind, id int64) (Reports, error) {
	reports, err := sqldb.All(ctx, s.repeated, reportFields, selectReports+` ORDER BY shard`, kind, id)
	if len(reports) == 0 {
		reports = Reports{{}}
	}
	return reports, err
}

// Whole returns a report that claims no more than holds for every shard.
func (all Reports) Whole() Report {
	whole := all[0]
	for _, r := range all[1:] {
		a, b := &whole.State, r.State
		// A shard that has finished polls no more.
		switch {
		case (a.Finished == "") == (b.Finished == ""):
			whole.PolledAt = min(whole.PolledAt, r.PolledAt)
		case b.Finished == "":
			whole.PolledAt = r.PolledAt
		}
		if a.Finished != b.Finished {
			a.Finished = ""
		}
		if a.Covered == 0 || (b.Covered != 0 && b.Covered < a.Covered) {
			a.Covered = b.Covered
		}
		if a.All, a.Recent = laggard(a.All, b.All), laggard(a.Recent, b.Recent); a.Swept != b.Swept {
			a.Swept = ""
		}
		whole.Error, a.Feed = cmp.Or(whole.Error, r.Error), max(a.Feed, b.Feed) // polling sorts after channels
		a.Deleted, a.DeletedSince = a.Deleted+b.Deleted, max(a.DeletedSince, b.DeletedSince)
		a.Writing, a.StraysUntil = a.Writing || b.Writing, max(a.StraysUntil, b.StraysUntil)
		notices := map[string]string{}
		maps.Copy(notices, b.Notices)
		maps.Copy(notices, a.Notices)
		a.Notices, whole.Remarks = notices, slices.Compact(slices.Sorted(slices.Values(slices.Concat(whole.Remarks, r.Remarks))))
	}
	return whole
}

// laggard returns the sweep that has verified less.
func laggard(a, b Sweep) Sweep {
	left := func(s Sweep) series.Time { return cmp.Or(s.Reached, series.MaxTime) }
	if cmp.Or(cmp.Compare(a.Passes, b.Passes), cmp.Compare(left(b), left(a))) <= 0 {
		return a
	}
	return b
}

// reshard splits a resource as the unit says, if it is not split so. That ends every lease. Each new shard
// may get any stream, so it starts from what holds for all of them, and takes on every open incident.
func reshard(ctx context.Context, tx *sql.Tx, u Unit) error {
	if u.Shards == 0 {
		return nil
	}
	var shards int
	if err := scanRow(ctx, tx, []any{&shards}, `SELECT COUNT(*) FROM units WHERE kind = $1 AND id = $2`, u.Kind, u.ID); err != nil || shards == u.Shards {
		return err
	}
	// The shards start together, and the first one's row makes them take turns.
	if err := exec(ctx, tx, `INSERT INTO units (kind, id, shard, epoch) VALUES ($1, $2, 0, 0)
		ON CONFLICT (kind, id, shard) DO UPDATE SET epoch = units.epoch`, u.Kind, u.ID); err != nil {
		return err
	}
	if err := exec(ctx, tx, `UPDATE units SET epoch = epoch WHERE kind = $1 AND id = $2`, u.Kind, u.ID); err != nil {
		return err
	}
	reports, err := sqldb.All(ctx, tx, reportFields, selectReports+` ORDER BY shard`, u.Kind, u.ID)
	if err != nil || len(reports) == u.Shards {
		return err
	}
	var epoch int64
	if err := scanRow(ctx, tx, []any{&epoch}, `SELECT MAX(epoch) + 1 FROM units WHERE kind = $1 AND id = $2`, u.Kind, u.ID); err != nil {
		return err
	}
	whole := Reports(reports).Whole()
	whole.State.Deleted = (whole.State.Deleted + u.Shards - 1) / u.Shards
	for shard := range u.Shards {
		if err := exec(ctx, tx, `INSERT INTO units (kind, id, shard, epoch, polled_at, error, state) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (kind, id, shard) DO UPDATE SET epoch = $4, polled_at = $5, error = $6, state = $7`,
			u.Kind, u.ID, shard, epoch, whole.PolledAt, whole.Error, asJSON{whole.State}); err != nil {
			return err
		}
	}
	if err := exec(ctx, tx, `DELETE FROM units WHERE kind = $1 AND id = $2 AND shard >= $3`, u.Kind, u.ID, u.Shards); err != nil {
		return err
	}
	return exec(ctx, tx, `UPDATE incidents SET shard = NULL, parts = '{}' WHERE task_id = $1 AND closed_at IS NULL`, u.ID)
}
