package state_test

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

func claim(t *testing.T, place state.Place) error {
	held, err := place.Claim(t.Context(), quiet)
	if err == nil {
		plant.Must(t, held.Release())
	}
	return err
}

func TestRestartsOfPostgresUnderLoadLoseNothing(t *testing.T) {
	t.Parallel()
	server := postgres.NewServer(t)
	s := newSite(t, server.URL(), toArchive)
	for i := range 4 {
		s.addTag(fmt.Sprint("T", i))
	}
	s.awaitStart()
	logged := func(text string) int {
		log, err := os.ReadFile(s.Home.Log())
		plant.Must(t, err)
		return strings.Count(string(log), text)
	}
	// Values keep coming during each wait.
	await := func(what string, done func() bool) { plant.Await(t, what, func() bool { s.record(); return done() }) }
	copying := func() {
		from := len(s.want["OLD"]) * len(s.want)
		await("progress to be recorded", func() bool {
			status, err := s.Status(t.Context())
			return err == nil && status.Tasks[0].Error == "" && len(s.target().Events("OLD"))*len(s.want) > from && status.Tasks[0].Copied > 0
		})
	}
	for _, mode := range []string{"fast", "immediate"} {
		copying()
		failures, outages, returns := logged("work failed"), logged("out of reach"), logged("database is back")
		server.Stop(mode)
		await("the runtime to notice", func() bool { return logged("work failed") > failures && logged("out of reach") > outages })
		server.Start()
		await("the lock to be taken again", func() bool { return logged("database is back") > returns })
		wantError(t, claim(t, state.Place{Home: newHome(t), Database: server.URL()}), "another runtime is using the database", string(s.Home))
	}
	copying()
	s.awaitValues()
	plant.AwaitStatus(t, s.Client, "the gaps to be repaired", func(status api.Status) bool { return status.Tasks[0].OpenIncidents == 0 })
	s.awaitValues()
}

func TestMovedStoreGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", toArchive)
	s.record()
	s.AwaitCopied(1)
	pairs, err := s.Pairs(t.Context(), api.PairFilter{Pattern: s.pattern.Name})
	plant.Must(t, err)
	s.Config.Database = strings.Replace(postgres.Database(t), "@", ":"+plant.Password+"@", 1)
	_, err = s.place().Move(t.Context(), quiet)
	wantError(t, err, "another runtime is using")
	s.Stop()
	wantError(t, claim(t, s.place()), "would leave behind", "tagsync move-store")

	_, err = s.place().Move(t.Context(), quiet)
	plant.Must(t, err)
	wantError(t, claim(t, state.Place{Home: s.Home}), "is in postgres://test@127.0.0.1", "--database")
	wantError(t, claim(t, state.Place{Home: s.Home, Database: postgres.Database(t)}), "has no store", "check the URL")
	another := postgres.Database(t)
	plant.Must(t, claim(t, state.Place{Home: newHome(t), Database: another}))
	wantError(t, claim(t, state.Place{Home: s.Home, Database: another}), "has another store", "check the URL")
	s.record()
	s.Start()
	s.AwaitCopied(2)
	moved, err := s.Pairs(t.Context(), api.PairFilter{Pattern: s.pattern.Name})
	plant.Must(t, err)
	plant.Equal(t, "pairs", moved, pairs)
	s.addTag("NEW")
	s.awaitStart()
	s.record()
	s.awaitValues()
	plant.NoSecretUnder(t, string(s.Home))
	if _, err := os.Stat(s.Home.File("tagsync.db")); err == nil {
		t.Error("the home has a SQLite store again")
	}
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	const newer = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE);`
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		place := state.Place{Home: newHome(t)}
		plant.Must(t, claim(t, place))
		db, err := sql.Open("sqlite", place.String())
		plant.Must(t, err)
		_, err = db.Exec(newer + `PRAGMA journal_mode = DELETE`)
		plant.Must(t, err)
		plant.Must(t, db.Close())
		before, err := os.ReadFile(place.String())
		plant.Must(t, err)

		wantError(t, claim(t, place), "format 999", "newer version")
		_, err = state.Place{Home: place.Home, Database: postgres.Database(t)}.Move(t.Context(), quiet)
		wantError(t, err, "format 999")
		after, err := os.ReadFile(place.String())
		plant.Must(t, err)
		plant.Equal(t, "the file is the same", string(after) == string(before), true)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		place := state.Place{Home: newHome(t), Database: postgres.Database(t)}
		plant.Must(t, claim(t, place))
		db, err := sql.Open("pgx", place.Database)
		plant.Must(t, err)
		defer db.Close()
		_, err = db.Exec(newer)
		plant.Must(t, err)
		// Any write, even of the lock's row, would now fail with another error.
		place.Database += "&default_transaction_read_only=on"
		wantError(t, claim(t, place), "format 999", "newer version")
	})
}
