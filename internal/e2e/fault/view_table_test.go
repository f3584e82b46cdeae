package fault

import (
	"database/sql"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// viewTables are the tables of views in a stage, which is reached as for a task.
type viewTables struct {
	stage destination
	db    *sql.DB
	round *round
	rowPerEvent
}

func newSQLiteTable(r *round) destination {
	f := newSQLite(r).(file)
	return viewTables{stage: f, db: f.DB, round: r}
}

func newPostgresTable(r *round) destination {
	db := newPostgres(r).(*database)
	return viewTables{stage: db, db: db.DB, round: r}
}

func (t viewTables) Endpoint() api.Endpoint   { return t.stage.Endpoint() }
func (t viewTables) intercept(r *round) route { return t.stage.intercept(r) }
func (viewTables) aim(view *api.View)         { view.Table = new(view.Name) }

// read finds nothing in a table that has yet to be made. The verdict tells if it never is.
func (t viewTables) read(point pi.Point) []record {
	found, err := t.db.Query(`SELECT name, time_ns, value, text, quality, substituted FROM "`+viewOf(point)+`" WHERE name = $1`, point.Name)
	if err != nil {
		return nil
	}
	defer found.Close()
	var rows []row
	for found.Next() {
		var r row
		plant.Must(t.round.t, found.Scan(&r.Name, &r.TimeNS, &r.Value, &r.Text, &r.Quality, &r.Substituted))
		rows = append(rows, r)
	}
	plant.Must(t.round.t, found.Err())
	return recordsOf(point, rows)
}
