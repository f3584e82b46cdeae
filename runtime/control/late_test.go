package control

import (
	"context"
	"log/slog"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

type idleRunner struct{}

func (idleRunner) Sync(context.Context) {}
func (idleRunner) Nudge()               {}

// A takeover both stops the node's unit and ends its connections.
func TestANodeOwnsUpToLateWritesThoughItsConnectionsWereEnded(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, url := t.Context(), postgres.Database(t)
	st, err := store.Open(ctx, store.Postgres, url)
	must(err)
	defer func() { _ = st.Close() }()
	other, err := pgx.Connect(ctx, url)
	must(err)
	defer func() { _ = other.Close(ctx) }()
	c := New(Config{Store: st, Runner: idleRunner{}, Log: slog.New(slog.DiscardHandler)})
	id, err := c.tasks.Reserve(ctx, "feed")
	must(err)
	lease, err := st.StartUnit(ctx, store.Unit{Kind: api.KindTask, ID: id})
	must(err)
	_, err = st.StartUnit(ctx, lease.Unit)
	must(err)
	_, err = other.Exec(ctx, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tagsync'`)
	must(err)

	stopped, stop := context.WithCancel(ctx)
	stop()
	c.ownUp(stopped, lease, func() []store.Incident { return []store.Incident{{Incident: api.Incident{Type: api.Reconnection}}} })
	open, err := st.OpenIncidents(ctx, id)
	if must(err); len(open) != 1 {
		t.Errorf("%d incidents, want 1", len(open))
	}
}
