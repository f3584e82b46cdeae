package store

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
)

func TestMain(m *testing.M) { os.Exit(postgres.Run(m)) }

const scope = "cdf/demo"

type state struct {
	Secret string `json:"secret,omitzero"`
}

type pattern = Resource[api.Pattern, state]

// fixture is an open store, with methods that end the test on an error.
type fixture struct {
	*testing.T
	*Store
	ctx      context.Context
	patterns Resources[api.Pattern, state]
}

// onBothDatabases runs test with a way to open one new database, as often as it likes.
func onBothDatabases(t *testing.T, test func(t *testing.T, open func() (*Store, error))) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "a #1 100% é.db")
		test(t, func() (*Store, error) { return Open(t.Context(), SQLite, path) })
	})
	t.Run("postgres", func(t *testing.T) {
		url := postgres.Database(t)
		test(t, func() (*Store, error) { return Open(t.Context(), Postgres, url) })
	})
}

func onBoth(t *testing.T, test func(f fixture)) {
	t.Helper()
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, open func() (*Store, error)) { test(newFixture(t, open)) })
}

func newFixture(t *testing.T, open func() (*Store, error)) fixture {
	t.Helper()
	s, err := open()
	f := fixture{t, s, t.Context(), Resources[api.Pattern, state]{s}}
	f.ok(err)
	t.Cleanup(func() { f.ok(s.Close()) })
	return f
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// must unwraps a result that the test does not expect to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

// create makes a pattern with pairs, and returns its id.
func (f fixture) create(name string, pairs ...plan.Pair) int64 {
	f.Helper()
	id := must(f.patterns.Reserve(f.ctx, name))
	f.ok(f.SavePairs(f.ctx, id, scope, pairs))
	f.ok(f.patterns.Save(f.ctx, pattern{ID: id, Spec: api.Pattern{Name: name}}))
	return id
}

func pair(source, destination string) plan.Pair {
	return plan.Pair{
		Kind: plan.Tag, SourceID: source, SourceName: "name of " + source, SourceType: "Float32",
		DestinationID: destination, DestinationKey: "pi:" + destination, DestinationType: "numeric", MatchedOn: plan.Created,
	}
}

func orphaned(p plan.Pair) plan.Pair {
	p.Orphaned = true
	return p
}

func (f fixture) pairsOf(owner int64) map[string]plan.Pair {
	pairs := map[string]plan.Pair{}
	for _, p := range f.storedPairs(owner) {
		pairs[p.SourceID] = p.Pair
	}
	return pairs
}

func feedOf(owner int64) Feed { return Feed{OwnerID: owner, Scope: scope, HistoryStart: "*"} }

func (f fixture) streams(owner int64) []Stream { return must(f.Streams(f.ctx, feedOf(owner))) }

func (f fixture) lease(owner int64) Lease {
	return must(f.StartUnit(f.ctx, Unit{Kind: api.KindPattern, ID: owner}))
}

// record saves one checkpoint for each of the owner's streams named by source id.
func (f fixture) record(owner int64, bySource map[string]Checkpoint) {
	f.Helper()
	var checkpoints []Checkpoint
	for _, s := range f.streams(owner) {
		if c, ok := bySource[string(s.SourceID)]; ok {
			c.StreamID = s.ID
			checkpoints = append(checkpoints, c)
		}
	}
	lease := f.lease(owner)
	f.ok(f.ledger(lease).SaveProgress(f.ctx, lease, checkpoints))
}

func (f fixture) ledger(lease Lease) *Ledger {
	return must(f.OpenLedger(f.ctx, lease, feedOf(lease.ID), f.streams(lease.ID), f.begin(lease.ID), func(api.Moved) {}))
}

func (f fixture) troubles(feed Feed, limit int) []api.Trouble {
	return must(f.Troubles(f.ctx, feed, must(f.Summary(f.ctx, feed)), limit))
}

// createWith makes a pattern with a pair for each checkpoint, named by source id, and records them.
func (f fixture) createWith(name string, bySource map[string]Checkpoint) int64 {
	f.Helper()
	owner := f.create(name)
	for source := range bySource {
		f.ok(f.SavePairs(f.ctx, owner, scope, []plan.Pair{pair(source, source)}))
	}
	f.record(owner, bySource)
	return owner
}

func (f fixture) rows(table string) (n int) {
	f.Helper()
	f.ok(f.reader.QueryRowContext(f.ctx, "SELECT COUNT(*) FROM "+table).Scan(&n))
	return n
}

// defaultRetention is that of an owner that has recorded no run.
const defaultRetention = 30 * 24 * time.Hour

// storedPairs returns all of an owner's pairs.
func (f fixture) storedPairs(owner int64) []Pair {
	ids := must(selectAll(f.ctx, f.Store, func(id *string) []any { return []any{id} }, `SELECT source_id FROM pairs`))
	return must(f.Pairs(f.ctx, plan.Tag, owner, ids))
}
