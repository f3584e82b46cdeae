package plant

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"

	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// Stage is a stage's documented tables, as a Target. They exist from the first tag on.
type Stage struct {
	t        testing.TB
	DB       *sql.DB
	settings api.Stage
}

// NewStage returns the stage that has the default file in a runtime's home.
func NewStage(t testing.TB, dir home.Dir) *Stage {
	t.Helper()
	return openStage(t, "sqlite", filepath.Join(string(dir), "stage", "local.db")+"?_pragma=busy_timeout(60000)", api.Stage{})
}

// NewPostgresStage returns a stage in a database that tagsync reaches through a loopback port.
func NewPostgresStage(t testing.TB, database *url.URL, port string) *Stage {
	t.Helper()
	number, err := strconv.Atoi(port)
	Must(t, err)
	return openStage(t, "pgx", database.String()+"&search_path=tagsync", api.Stage{Postgres: &api.Postgres{
		Host: "127.0.0.1", Port: &number, Database: database.Path[1:], Username: database.User.Username(), Password: new(Password),
	}})
}

func openStage(t testing.TB, driver, address string, settings api.Stage) *Stage {
	t.Helper()
	db, err := sql.Open(driver, address)
	Must(t, err)
	t.Cleanup(func() { Must(t, db.Close()) })
	return &Stage{t, db, settings}
}

// Endpoint implements Target.
func (s *Stage) Endpoint() api.Endpoint { return api.Endpoint{Name: "local", Stage: new(s.settings)} }

func (s *Stage) each(fields []any, visit func(), query string, args ...any) {
	s.t.Helper()
	rows, err := s.DB.Query(query, args...)
	Must(s.t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		Must(s.t, rows.Scan(fields...))
		visit()
	}
	Must(s.t, rows.Err())
}

// Keys implements Target.
func (s *Stage) Keys() (keys []string) {
	s.t.Helper()
	var name string
	s.each([]any{&name}, func() { keys = append(keys, name) }, "SELECT name FROM tags")
	slices.Sort(keys)
	return keys
}

// Events implements Target.
func (s *Stage) Events(key string) (events []pi.Event) {
	s.t.Helper()
	var (
		at                              int64
		kind                            string
		number                          sql.NullFloat64
		text                            sql.NullString
		good, questionable, substituted bool
	)
	s.each([]any{&at, &kind, &number, &text, &good, &questionable, &substituted}, func() {
		e := pi.Event{Time: time.Unix(0, at).UTC(), Bad: !good, Questionable: questionable, Substituted: substituted}
		switch {
		case kind == "system state" && !number.Valid:
			e.Value, e.Bad = pi.SystemState(text.String), good
		case text.Valid:
			e.Value = text.String
		case number.Valid:
			e.Value = number.Float64
		}
		events = append(events, e)
	}, "SELECT time_ns, kind, number, text, good, questionable, substituted FROM tag_values WHERE tag = $1 ORDER BY time_ns, seq", key)
	return events
}
