package store

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func inSQLite(t *testing.T) fixture {
	return newFixture(t, func() (*Store, error) { return Open(t.Context(), SQLite, filepath.Join(t.TempDir(), "db")) })
}

func inPostgres(t *testing.T) fixture {
	return newFixture(t, func() (*Store, error) { return Open(t.Context(), Postgres, postgres.Database(t)) })
}

func TestFillCopiesEveryTableThereAndBack(t *testing.T) {
	t.Parallel()
	first, there, back := inSQLite(t), inPostgres(t), inSQLite(t)
	// A table that a later version adds needs no mention anywhere.
	for _, f := range []fixture{first, there, back} {
		f.ok(exec(f.ctx, f.writer, f.dialect.types.Replace(`CREATE TABLE later (id {{id}}, owner_id BIGINT REFERENCES resources (id),
			flag BOOLEAN, ratio DOUBLE PRECISION, data {{bytes}}, note TEXT)`)))
	}
	first.ok(exec(first.ctx, first.writer, `INSERT INTO later (flag, ratio, data, note) VALUES (TRUE, 0.1, x'00ff', 'é'), (FALSE, 2, x'', ''), (NULL, NULL, NULL, NULL)`))
	owner := first.createInEveryState()
	first.ok(first.AddAudit(first.ctx, owner, plan.Tag, []api.AuditEntry{{Tag: "t", Action: "create"}}))
	first.ok(first.Pin(first.ctx, "me", "key", time.Hour, previewOf("digest"), setOf(2)))
	first.ok(first.AddToken(first.ctx, "hash", api.Token{Name: "ci"}))
	first.ok(first.AddIncident(first.ctx, owner, new(Incident)))
	gone := first.create("gone")
	first.ok(exec(first.ctx, first.writer, `DELETE FROM resources WHERE id = $1`, gone))
	streams := first.streams(owner)

	from := first
	for _, f := range []fixture{there, back} {
		rows := must(f.Fill(f.ctx, from.Store))
		for _, table := range must(selectAll(first.ctx, first.Store, func(name *string) []any { return []any{name} },
			`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'goose_db_version')`)) {
			f.equal("rows of "+table, f.rows(table), from.rows(table))
			rows -= int64(f.rows(table))
		}
		f.equal("rows reported but not copied", rows, int64(0))
		f.equal("id", f.ID(), first.ID())
		f.equal("streams", f.streams(owner), streams)
		f.equal("pairs", f.storedPairs(owner), first.storedPairs(owner))
		f.equal("changes", must(f.ChangeSet(f.ctx, "digest")), setOf(2))
		f.equal("nulls", must(selectOne(f.ctx, f.Store, func(n *int) []any { return []any{n} }, `SELECT COUNT(*) FROM later WHERE data IS NULL`)), 1)

		gone++
		f.equal("the next id is after the deleted one's", f.create("next"), gone)
		f.ok(exec(f.ctx, f.writer, `DELETE FROM resources WHERE id = $1`, gone))
		f.ok(exec(f.ctx, f.writer, `INSERT INTO later (data) VALUES ($1)`, []byte{1}))
		f.ok(f.AddAudit(f.ctx, owner, plan.Tag, []api.AuditEntry{{Tag: "t", Action: "update"}}))
		f.equal("the newest audit entry", must(f.Audit(f.ctx, nil, api.AuditFilter{})).Items[0].Action, "update")
		f.equal("a second fill", errOf(f.Fill(f.ctx, from.Store)), ErrUsed)
		from = f
	}
}

func TestFillKeepsNothingThatReadsBackDifferently(t *testing.T) {
	t.Parallel()
	from, f := inSQLite(t), inPostgres(t)
	from.create("a", pair("s", "d"))
	f.ok(exec(f.ctx, f.writer, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.source_name := ''x''; RETURN NEW; END';
		CREATE TRIGGER spoil BEFORE INSERT ON pairs FOR EACH ROW EXECUTE FUNCTION spoil()`))
	if _, err := f.Fill(f.ctx, from.Store); err == nil || !strings.Contains(err.Error(), "pairs: the 1 rows read back differ") {
		t.Errorf("Fill = %v, want a difference in pairs", err)
	}
	f.equal("resources", f.rows("resources"), 0)
}
