package store

import (
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestReopeningKeepsTheIDAndTheContent(t *testing.T) {
	seen := map[string]bool{"": true}
	onBothDatabases(t, func(t *testing.T, open func() (*Store, error)) {
		first := newFixture(t, open)
		owner := first.create("boilers", pair("s1", "d1"))
		first.ok(first.Close())

		f := newFixture(t, open)
		f.equal("id", f.ID(), first.ID())
		f.equal("pairs", f.pairsOf(owner), map[string]plan.Pair{"s1": pair("s1", "d1")})
		f.equal("id is empty or another store's", seen[f.ID()], false)
		seen[f.ID()] = true
	})
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, open func() (*Store, error)) {
		f := newFixture(t, open)
		must(f.writer.ExecContext(f.ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE); DELETE FROM settings`))
		versions := f.rows("goose_db_version")

		if _, err := open(); err == nil || !strings.Contains(err.Error(), "format 999") {
			t.Errorf("open = %v, want a refusal that names format 999", err)
		}
		f.equal("rows", []int{f.rows("goose_db_version"), f.rows("settings")}, []int{versions, 0})
	})
}

func TestRuntimesThatStartTogetherShareOnePostgresStore(t *testing.T) {
	t.Parallel()
	url := postgres.Database(t)
	var group errgroup.Group
	var ids [3]string
	for i := range ids {
		group.Go(func() error {
			s, err := Open(t.Context(), Postgres, url)
			if err != nil {
				return err
			}
			ids[i] = s.ID()
			return s.Close()
		})
	}
	if err := group.Wait(); err != nil || ids[0] != ids[1] || ids[0] != ids[2] {
		t.Errorf("ids = %q, error %v; want one id", ids, err)
	}
}

func TestMalformedDatabaseURLIsNotRepeatedWithItsPassword(t *testing.T) {
	for _, url := range []string{"postgres://me:hunter2@127.0.0.1:port/db", "password=hunter2 port=x", "postgres://me:hunter2%zz@127.0.0.1:port/db"} {
		if _, err := Open(t.Context(), Postgres, url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("open = %v, want an error without the password", err)
		}
	}
}

func TestAwkwardTextNeverFailsASave(t *testing.T) {
	const text, stored = "a\x00b\xff'\"$1\\;--é", "a\uFFFDb\uFFFD'\"$1\\;--é"
	awkward := func(s string) plan.Pair {
		return plan.Pair{
			Kind: plan.Tag, SourceID: s, SourceName: s, SourceType: s,
			DestinationID: s, DestinationKey: s, DestinationType: s, MatchedOn: s,
		}
	}
	onBoth(t, func(f fixture) {
		owner := f.create(text, awkward(text))
		f.equal("pairs", f.pairsOf(owner), map[string]plan.Pair{stored: awkward(stored)})
		f.equal("pairs found by it", len(must(f.PairsTo(f.ctx, plan.Tag, scope, []string{text}))), 1)
		f.equal("pattern found by it", must(f.patterns.Get(f.ctx, text)).ID, owner)

		f.record(owner, map[string]Checkpoint{stored: {Progress: Progress{Error: text}, Losses: []Loss{{Reason: text, Events: 1, Sample: text}}}})
		epoch := series.Time(0).Std()
		f.equal("troubles", f.troubles(feedOf(owner), 9), []api.Trouble{
			{Tag: stored, Reason: stored}, {Tag: stored, Reason: stored, Values: 1, First: epoch, Last: epoch, Sample: stored},
		})

		lease := f.lease(owner)
		f.ok(f.ReportError(f.ctx, lease, text))
		f.equal("report", must(f.Report(f.ctx, lease.Unit)).Error, stored)

		f.ok(f.Pin(f.ctx, "me", text, defaultRetention, previewOf("digest"), ChangeSet{Batches: []plan.Batch{plan.Pack([]plan.Change{{Object: plan.Object{SourceID: text, Name: "a\x00b"}}})}}))
		f.equal("pinned", must(f.Pinned(f.ctx, text)), previewOf("digest"))
		f.equal("name in a change", must(must(f.ChangeSet(f.ctx, "digest")).Batches[0].Changes())[0].Name, "a\x00b")
		f.ok(f.DropChangeSet(f.ctx, text))
		f.ok(f.patterns.Delete(f.ctx, text))
	})
}
