package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

func sqlite(testing.TB) string { return "" }

func (s *site) backup() string {
	file := filepath.Join(s.t.TempDir(), "backup.zip")
	_, err := s.place().Backup(s.t.Context(), file)
	plant.Must(s.t, err)
	return file
}

func TestRuntimeRestoredFromAnOldBackupLosesAndDoublesNothing(t *testing.T) {
	for _, tt := range []struct {
		name        string
		from, to    func(testing.TB) string
		destination func(*testing.T, home.Dir) func() plant.Target
		homeLost    bool
		// The tag that was made after the backup is adopted by its mark, or created again if it was lost with its stage.
		adopted, created int
	}{
		{"PI, after the machine was lost", sqlite, sqlite, toArchive, true, 1, 0},
		{"PI, with the store in PostgreSQL", postgres.Database, postgres.Database, toArchive, true, 1, 0},
		{"a stage that has survived", sqlite, sqlite, toStage, false, 1, 0},
		{"a stage, going back from PostgreSQL to SQLite", postgres.Database, sqlite, toStage, false, 1, 0},
		{"a stage that was lost with the home", sqlite, postgres.Database, toStage, true, 0, 1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, tt.from(t), tt.destination)
			s.record()
			s.awaitValues()
			before, err := s.Client.Runtime(t.Context())
			plant.Must(t, err)
			file := s.backup()

			s.addTag("NEW")
			s.awaitStart()
			s.record()
			s.awaitValues()
			s.Stop()
			s.record()
			s.record()

			if s.Config.Database = tt.to(t); tt.homeLost {
				plant.Must(t, os.RemoveAll(string(s.Home)))
			}
			_, err = s.place().Restore(t.Context(), file, state.RestoreOptions{Replace: !tt.homeLost}, quiet)
			plant.Must(t, err)
			s.Start()
			changes := s.Apply(s.pattern).Changes
			plant.Equal(t, "adopted and created", []int{changes.AdoptCount, changes.CreateCount}, []int{tt.adopted, tt.created})
			s.awaitStart()
			s.record()
			s.awaitValues()
			after, err := s.Client.Runtime(t.Context())
			plant.Must(t, err)
			plant.Equal(t, "the id that Terraform's state knows", after.ID, before.ID)
		})
	}
}

func TestRestoreKeepsAStageOnlyIfItHasAllOfTheBackups(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", toStage)
	backupWith := func(values int64) string {
		s.record()
		s.AwaitCopied(values)
		return s.backup()
	}
	older := backupWith(1)
	backupWith(2)
	newer := backupWith(3)
	s.Stop()
	restore := func(file string) []int {
		restored, err := s.place().Restore(t.Context(), file, state.RestoreOptions{Replace: true}, quiet)
		plant.Must(t, err)
		for _, path := range restored.StagesSetAside {
			_, err = os.Stat(path)
			plant.Must(t, err)
		}
		return []int{len(restored.KeptStages), len(restored.StagesSetAside), len(s.target().Events("OLD"))}
	}
	plant.Equal(t, "kept, set aside and values, for a newer stage", restore(older), []int{1, 0, 3})
	plant.Must(t, os.WriteFile(s.Home.File("stage", "local.db"), []byte("damaged"), 0o600))
	plant.Equal(t, "for a damaged one", restore(older), []int{0, 1, 1})
	plant.Equal(t, "for an older one", restore(newer), []int{0, 1, 3})
	s.Start()
	s.record()
	s.awaitValues()
}

func TestRestoreBringsBackTokensOnlyIfAsked(t *testing.T) {
	t.Parallel()
	r := plant.NewRuntime(t)
	r.Token("ci", api.RoleApply)
	file := (&site{t: t, Runtime: r}).backup()
	for keep, want := range map[bool]int{false: 0, true: 1} {
		r.Stop()
		restored, err := state.Place{Home: r.Home}.Restore(t.Context(), file, state.RestoreOptions{Replace: true, KeepTokens: keep}, quiet)
		plant.Must(t, err)
		_, err = os.Stat(restored.SetAside)
		plant.Must(t, err)
		r.Start()
		tokens, err := r.Tokens(t.Context())
		plant.Must(t, err)
		plant.Equal(t, "tokens", len(tokens.Items), want)
	}
}

func TestBackupAndRestoreDestroyNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", toStage)
	file := s.backup()
	whole, err := os.ReadFile(file)
	plant.Must(t, err)
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "bad.zip")
		plant.Must(t, os.WriteFile(path, content, 0o600))
		return path
	}
	restore := func(place state.Place, file string, replace bool) error {
		_, err := place.Restore(t.Context(), file, state.RestoreOptions{Replace: replace}, quiet)
		return err
	}

	_, err = s.place().Backup(t.Context(), file)
	wantError(t, err, "exists; name a new file")
	_, err = state.Place{Home: newHome(t)}.Backup(t.Context(), file+"2")
	wantError(t, err, "there is no store")
	wantError(t, restore(s.place(), file, true), "another runtime is using")
	s.Stop()
	wantError(t, restore(s.place(), file, false), "add --replace")
	wantError(t, restore(s.place(), write(whole[:len(whole)/2]), true), "cut short")
	whole[200]++
	wantError(t, restore(s.place(), write(whole), true), "read the backup", "tagsync.db")

	database := postgres.Database(t)
	plant.Must(t, restore(state.Place{Home: newHome(t), Database: database}, file, false))
	wantError(t, restore(state.Place{Home: newHome(t), Database: database}, file, true), "name an empty database")

	s.Start()
	s.record()
	s.awaitValues()
	left, err := os.ReadDir(filepath.Dir(file))
	plant.Must(t, err)
	plant.Equal(t, "files beside the backup, and it", len(left), 1)
}
