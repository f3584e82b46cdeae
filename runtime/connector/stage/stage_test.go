package stage

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

func blames(t testing.TB, err error, setting, text string) {
	t.Helper()
	blamed, ok := errors.AsType[*connector.SettingError](err)
	if !ok || blamed.Path.String() != setting || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), password) {
		t.Errorf("Connect = %v (%+v), want it to blame %s with %q and no password", err, blamed, setting, text)
	}
}

// place is the setting that says where the tables are.
func (s *site) place() string {
	if s.postgres() != nil {
		return "postgres.schema"
	}
	return "file"
}

func TestPlanCreatesNothing(t *testing.T) {
	onBoth(t, func(s *site) {
		s.Must(s.Connect(s.Context()))
		byID, err := s.ByID(s.Context(), []string{"1"}, nil)
		s.Must(err)
		byName, err := s.Match(s.Context(), "name", []string{"a"}, nil)
		s.Must(err)
		s.Equal(len(byID)+len(byName), 0)
		if s.postgres() != nil {
			s.Equal(s.query(`SELECT current_schema()`), []string{""})
		} else if _, err := os.Stat(s.folder); !errors.Is(err, fs.ErrNotExist) {
			s.Errorf("the folder: %v, want it not to exist", err)
		}
	})
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		s.exec(`INSERT INTO tagsync_stage_format (version_id, is_applied) VALUES (999, TRUE)`)
		blames(s, s.Connect(s.Context()), s.place(), "format 999")
		errs := map[string]error{}
		_, errs["Create"] = s.Create(s.Context(), objects("b"))
		_, errs["Write"] = s.Write(s.Context(), one(target, at(1)...))
		_, errs["ByID"] = s.ByID(s.Context(), []string{target.ID}, nil)
		for call, err := range errs {
			if err == nil || !strings.Contains(err.Error(), "format 999") {
				s.Errorf("%s: error %v, want one that names the format", call, err)
			}
		}
		s.Equal(s.query(`SELECT (SELECT COUNT(*) FROM tags), (SELECT COUNT(*) FROM events)`), []string{"1|0"})
	})
}

func TestAnotherProgramsTablesAreLeftAlone(t *testing.T) {
	onBoth(t, func(s *site) {
		if s.postgres() != nil {
			s.exec(`CREATE SCHEMA ` + *s.postgres().Schema)
		} else {
			s.Must(os.Mkdir(s.folder, 0o700))
		}
		s.exec(`CREATE TABLE events (note TEXT)`)
		blames(s, s.Connect(s.Context()), s.place(), "did not make")
		_, err := s.Create(s.Context(), objects("a"))
		s.Equal(err, errForeign)
	})
}

func TestRuntimesThatStartTogetherShareTheTables(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	var group errgroup.Group
	for _, name := range []string{"a", "b"} {
		d := s.open(0)
		group.Go(func() error {
			_, err := d.Create(t.Context(), objects(name))
			return err
		})
	}
	s.Must(group.Wait())
	s.Equal(s.query(`SELECT name FROM tags ORDER BY name`), []string{"a", "b"})
}

func TestRenameKeepsTheHistoryAndTakesNoOthersName(t *testing.T) {
	onBoth(t, func(s *site) {
		targets := s.create("a", "b", "c")
		s.write(targets[0], at(1)...)
		var changes []plan.Change
		for i, name := range []string{"Süd'); --", "C", "C"} {
			changes = append(changes, plan.Change{DestinationID: targets[i].ID, Edits: map[string]plan.Edit{"name": {New: name}}})
		}
		outcomes, err := s.Update(s.Context(), changes)
		s.Must(err)
		s.Equal([]error{outcomes[0].Err, outcomes[1].Err, outcomes[2].Err}, []error{nil, connector.ErrExists, nil})
		found, err := s.Match(s.Context(), "name", []string{"SÜD'); --", "a", "b", "c"}, nil)
		s.Must(err)
		keys := map[string]string{}
		for value, tags := range found {
			keys[value] = tags[0].Key
		}
		s.Equal(keys, map[string]string{"SÜD'); --": "Süd'); --", "b": "b", "c": "C"})
		s.holds(targets[0], at(1)...)
	})
}

func TestReadersAndWritersDoNotWaitForEachOther(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		s.write(target, at(1)...)

		reading, err := s.user.QueryContext(s.Context(), `SELECT tag FROM tag_values`)
		s.Must(err)
		defer reading.Close()
		s.Equal(reading.Next(), true)
		s.write(target, at(1, 2)...)
		s.Must(reading.Err())

		p, err := s.db.pools()
		s.Must(err)
		s.Must(s.transact(s.Context(), p, func(tx transaction) error {
			_, err := s.empty(s.Context(), tx, one(target, at(1, 2)...))
			s.Equal(s.query(`SELECT COUNT(*) FROM tag_values`), []string{"2"})
			return err
		}))
	})
}

func TestIdleConnectionsClose(t *testing.T) {
	onBoth(t, func(s *site) {
		target := s.create("a")[0]
		p, err := s.db.pools()
		s.Must(err)
		s.write(target, at(1)...)
		p.closeAfter(1)
		for end := time.Now().Add(30 * time.Second); p.reader.Stats().OpenConnections+p.writer.Stats().OpenConnections > 0; {
			s.Equal(time.Now().Before(end), true)
			s.Must(wait.Sleep(s.Context(), 10*time.Millisecond))
		}
		s.holds(target, at(1)...)
	})
}
