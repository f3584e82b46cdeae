package stage

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector/connectortest"
	"github.com/tagsync/terraform-provider-tagsync/runtime/plan"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

func TestMain(m *testing.M) { os.Exit(postgres.Run(m)) }

const password = "right-secret"

var always = series.Range{From: series.MinTime, To: series.MaxTime}

// site is an empty stage, and a user's own connection to it.
type site struct {
	connectortest.Checks
	*Destination
	endpoint api.Endpoint
	folder   string
	user     *sql.DB
}

var kinds = map[string]func(testing.TB) *site{"SQLite": inFile, "PostgreSQL": inPostgres}

func onBoth(t *testing.T, test func(*site)) {
	t.Helper()
	t.Parallel()
	for name, newSite := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t))
		})
	}
}

func inFile(t testing.TB) *site {
	t.Helper()
	s := &site{Checks: connectortest.Checks{TB: t}, endpoint: api.Endpoint{Name: "Plant", Stage: &api.Stage{}}, folder: filepath.Join(t.TempDir(), "stage")}
	s.start("sqlite", s.path()+"?_pragma=busy_timeout(30000)")
	return s
}

func (s *site) path() string { return filepath.Join(s.folder, "plant.db") }

// shared is the database in which each test has a schema, as making one takes long.
var shared struct {
	sync.Mutex
	url string
}

func inPostgres(t testing.TB) *site {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.url == "" {
		shared.url = postgres.Database(t)
	}
	return inDatabase(t, shared.url)
}

func inDatabase(t testing.TB, address string) *site {
	t.Helper()
	s := &site{Checks: connectortest.Checks{TB: t}}
	u, err := url.Parse(address)
	s.Must(err)
	port, err := strconv.Atoi(u.Port())
	s.Must(err)
	schema := uniqueName()
	s.endpoint = api.Endpoint{Name: "plant", Stage: &api.Stage{Postgres: &api.Postgres{
		Host: u.Hostname(), Port: &port, Database: u.Path[1:], Username: u.User.Username(), Password: new(password), Schema: &schema,
	}}}
	s.start("pgx", address+"&search_path="+schema)
	return s
}

func uniqueName() string { return "n" + strings.ToLower(rand.Text()) }

func (s *site) start(driver, source string) {
	s.Helper()
	var err error
	s.user, err = sql.Open(driver, source)
	s.Must(err)
	s.Cleanup(func() { s.Must(s.user.Close()) })
	s.Destination = s.open(time.Minute)
}

// open returns another runtime's view of the stage.
func (s *site) open(timeout time.Duration) *Destination {
	s.Helper()
	s.Must(s.endpoint.Validate().Err())
	d, err := New(s.endpoint, s.folder, transport.NewLimiter(api.Load{RequestsPerSecond: 100_000, Concurrency: 4, Timeout: timeout}))
	s.Must(err)
	s.Cleanup(func() {
		if p, _ := d.db.pools(); p != nil {
			p.close()
		}
	})
	return d
}

func (s *site) postgres() *api.Postgres { return s.endpoint.Stage.Postgres }

func (s *site) exec(statement string, args ...any) {
	s.Helper()
	_, err := s.user.ExecContext(s.Context(), statement, args...)
	s.Must(err)
}

// query returns each row as a line, with times in UTC and truth as 0 or 1.
func (s *site) query(query string) (lines []string) {
	s.Helper()
	rows, err := s.user.QueryContext(s.Context(), query)
	s.Must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.Must(err)
	for rows.Next() {
		cells, fields := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			fields[i] = &cells[i]
		}
		s.Must(rows.Scan(fields...))
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = strings.NewReplacer("true", "1", "false", "0").Replace(cell.String)
			if t, err := time.Parse(time.RFC3339, cell.String); err == nil {
				texts[i] = t.UTC().Format(time.RFC3339Nano)
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	s.Must(rows.Err())
	return lines
}

func objects(names ...string) (all []plan.Object) {
	for _, name := range names {
		all = append(all, plan.Object{Key: name, Type: "number", SourceID: "archive/" + name})
	}
	return all
}

func (s *site) create(names ...string) (targets []connector.Target) {
	s.Helper()
	outcomes, err := s.Create(s.Context(), objects(names...))
	s.Succeed(outcomes, err)
	for _, outcome := range outcomes {
		targets = append(targets, connector.Target{ID: outcome.ID})
	}
	return targets
}

func one(target connector.Target, values ...series.Value) []connector.Item {
	return []connector.Item{{Target: target, Events: series.ColumnOf(values...)}}
}

func (s *site) write(target connector.Target, values ...series.Value) {
	s.Helper()
	s.Succeed(s.Write(s.Context(), one(target, values...)))
}

func (s *site) page(target connector.Target, limit int) connector.Page {
	s.Helper()
	pages, err := s.Read(s.Context(), []connector.Query{{Target: target, Window: always, Limit: limit}}, new(series.Column))
	s.Must(err)
	s.Must(pages[0].Err)
	return pages[0]
}

func (s *site) holds(target connector.Target, want ...series.Value) {
	s.Helper()
	page := s.page(target, len(want)+1)
	s.Equal(page.Events.Values(), want)
}

// at returns an event at each time, numbered from one.
func at(times ...series.Time) (values []series.Value) {
	for i, t := range times {
		values = append(values, series.Value{Time: t, Number: float64(i + 1)})
	}
	return values
}
