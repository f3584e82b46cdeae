package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
)

// restoreStages keeps a stage that the home has only if it lacks nothing of the backup's. On a standby machine,
// or one that was rolled back, it is the older, and the restored store would vouch for values that it never got.
func (p Place) restoreStages(ctx context.Context, r *Restored, work string) error {
	r.KeptStages = []string{}
	for _, name := range r.Stages {
		own, backedUp := p.Home.File(stageFolder, name), filepath.Join(work, stageFolder, name)
		had := exists(own)
		// One that cannot be read is replaced too.
		if whole, _ := holdsAllOf(ctx, own, backedUp); whole {
			r.KeptStages = append(r.KeptStages, name)
			continue
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		aside, err := p.setAside(own)
		if err != nil {
			return err
		}
		if had {
			r.StagesSetAside = append(r.StagesSetAside, aside)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o700), os.Rename(backedUp, own)); err != nil {
			return err
		}
	}
	return nil
}

// holdsAllOf reports whether a stage file has each tag of another, a value at each of its times, and each row of its views.
func holdsAllOf(ctx context.Context, path, other string) (whole bool, err error) {
	reader, writer, err := sqldb.OpenSQLite(path, time.Minute)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, reader.Close(), writer.Close()) }()
	reader.SetMaxOpenConns(1) // only the connection that attached the other file sees it
	if _, err := reader.ExecContext(ctx, `ATTACH $1 AS other`, other); err != nil {
		return false, err
	}
	err = reader.QueryRowContext(ctx, `SELECT
		NOT EXISTS (SELECT 1 FROM other.tags o WHERE NOT EXISTS (SELECT 1 FROM main.tags t WHERE t.id = o.id)) AND
		NOT EXISTS (SELECT 1 FROM other.events o WHERE NOT EXISTS (
			SELECT 1 FROM main.events e WHERE e.tag_id = o.tag_id AND e.time_ns = o.time_ns AND e.seq = o.seq))`).Scan(&whole)
	if err != nil {
		return false, err
	}
	tables, err := sqldb.All(ctx, reader, sqldb.Column[string], `SELECT format('"%w"', t.name) FROM other.sqlite_schema t
		WHERE t.type = 'table' AND (SELECT count(*) FROM pragma_table_info(t.name, 'other') WHERE name IN ('match_id', 'time_ns', 'seq')) = 3`)
	for i := 0; i < len(tables) && whole && err == nil; i++ {
		// Whole rows are compared, as views correct theirs in place. A table with other columns fails, and so counts as lacking.
		err = reader.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT * FROM other.`+tables[i]+` EXCEPT SELECT * FROM main.`+tables[i]+`)`).Scan(&whole)
	}
	return whole && err == nil, err
}
