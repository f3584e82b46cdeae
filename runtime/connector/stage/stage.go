// Package stage keeps tags and their values in tables that SQL can query, in a SQLite file or in PostgreSQL.
package stage

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// idleTime is how long a connection stays open unused.
const idleTime = time.Minute

// sizes bounds a request, to keep a transaction far below the timeout and a page within memory.
type sizes struct{ tags, events int }

var usualSizes = sizes{tags: 5000, events: 50_000}

//go:embed migrations/*.sql
var migrations embed.FS

var format = sqldb.Format{Files: migrations, VersionTable: "tagsync_stage_format"}

// errForeign means that the tables' names are in use for something else.
var errForeign = errors.New("it holds a table named tags, events or tag_values that tagsync did not make")

// database is where SQLite and PostgreSQL differ.
type database interface {
	// String names the place in messages.
	fmt.Stringer
	scope() string
	// writers is the most writes that are worth having under way.
	writers() int
	// pools returns nil while there is nothing to connect to.
	pools() (*pools, error)
	// sql fills in a statement's {{schema}}, which goes before a table's name, and {{rows}},
	// a table whose column "value" holds the elements of the JSON array in $1.
	sql(statement string) string
	// tablesQuery selects the names of tables and views. It ends in a condition on them that lacks its operator.
	tablesQuery() string
	// check finds what would stop a write, without making one. With fresh, the tables are yet to be made.
	check(ctx context.Context, p *pools, fresh bool) error
	// blame explains a failure of Connect.
	blame(err error) error
	migrate(ctx context.Context, p *pools) error
	// begin starts each transaction.
	begin(ctx context.Context, tx *sql.Tx) error
	// insert stores rows whose keys are free.
	insert(ctx context.Context, tx transaction, rows *rowSet) error
	// scan reads the spans in order, calling visit with the index of one each time that row holds an event of it.
	scan(ctx context.Context, db *sql.DB, spans []span, by order, row *eventRow, visit func(int)) error
	tableDialect
}

// pools may be one and the same.
type pools struct{ reader, writer *sql.DB }

func newPools(reader, writer *sql.DB, limiter *transport.Limiter) *pools {
	reader.SetMaxIdleConns(limiter.Concurrency())
	p := &pools{reader, writer}
	p.closeAfter(idleTime)
	// Each pool has a goroutine, which would outlive an endpoint whose settings have changed.
	runtime.AddCleanup(p, func(unused pools) { go unused.close() }, *p)
	return p
}

func (p *pools) closeAfter(idle time.Duration) {
	p.reader.SetConnMaxIdleTime(idle)
	p.writer.SetConnMaxIdleTime(idle)
}

func (p *pools) close() { _, _ = p.reader.Close(), p.writer.Close() }

// Destination implements connector.Destination. It needs no closing.
type Destination struct {
	db      database
	limiter *transport.Limiter
	sizes   sizes
}

var _ connector.Destination = (*Destination)(nil)

// New returns the destination of a stage endpoint, whose file, if it has one, is in folder. It touches neither that nor a server.
func New(e api.Endpoint, folder string, limiter *transport.Limiter) (*Destination, error) {
	if e.Stage.Postgres == nil {
		return &Destination{newFile(folder, e.StageFile(), limiter), limiter, usualSizes}, nil
	}
	db, err := newServer(e.Stage.Postgres, limiter)
	if err != nil {
		return nil, err
	}
	return &Destination{db, limiter, usualSizes}, nil
}

// Scope implements connector.Destination.
func (d *Destination) Scope() string { return "stage " + d.db.scope() }

// Connect implements connector.Destination.
func (d *Destination) Connect(ctx context.Context) error {
	err := d.limiter.Admit(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, connector.ConnectTimeout)
		defer cancel()
		p, version, err := d.inspect(ctx)
		if err != nil {
			return err
		}
		return d.db.check(ctx, p, version == 0)
	})
	if _, blamed := errors.AsType[*connector.SettingError](err); err == nil || blamed || errors.Is(err, context.Canceled) {
		return err
	}
	return d.db.blame(err)
}

// inspect returns the format's version, which is zero before the first tag. Each request
// starts with it, as the tables can be dropped, or upgraded by another runtime, at any time.
func (d *Destination) inspect(ctx context.Context) (p *pools, version int64, err error) {
	if p, err = d.db.pools(); p == nil {
		return nil, 0, err
	}
	tables, err := sqldb.All(ctx, p.reader, sqldb.Column[string], d.db.tablesQuery()+` IN ('tags', 'events', 'tag_values', $1)`, format.VersionTable)
	if err != nil {
		return nil, 0, err
	}
	if !slices.Contains(tables, format.VersionTable) {
		if len(tables) > 0 {
			err = errForeign
		}
		return p, 0, err
	}
	if err := p.reader.QueryRowContext(ctx, d.db.sql(`SELECT COALESCE(MAX(version_id), 0) FROM {{schema}}`+format.VersionTable)).Scan(&version); err != nil {
		return nil, 0, err
	}
	if err := format.Check(version); err != nil {
		return nil, 0, formatError{err}
	}
	return p, version, nil
}

// formatError means that the tables are newer than this program.
type formatError struct{ error }

// request calls do if the tables exist. Without them there are no tags, and so there is nothing to do.
func (d *Destination) request(ctx context.Context, action string, do func(context.Context, *pools) error) error {
	err := d.limiter.Admit(ctx, func(ctx context.Context) error {
		p, version, err := d.inspect(ctx)
		if err != nil || version == 0 {
			return err
		}
		return do(ctx, p)
	})
	return d.failed(ctx, action, err)
}

// prepare makes the tables, or brings them up to date.
func (d *Destination) prepare(ctx context.Context) error {
	return d.failed(ctx, "create the tables", d.limiter.Admit(ctx, func(ctx context.Context) error {
		p, version, err := d.inspect(ctx)
		if err != nil || version == format.Version() {
			return err
		}
		err = d.db.migrate(ctx, p)
		// Another runtime may have been first.
		if _, version, _ := d.inspect(ctx); version == format.Version() {
			return nil
		}
		return err
	}))
}

func (d *Destination) failed(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	}
	// The drivers have words of their own for an interrupted statement.
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return fmt.Errorf("%s in %s: %w", action, d.db, err)
}

// asRows returns the argument for {{rows}}. JSON is the one kind of array that both databases take.
func asRows[T any](rows []T) string {
	encoded, _ := json.Marshal(rows) // numbers and texts always encode
	return string(encoded)
}

func dialect(schema, rows string) *strings.Replacer {
	return strings.NewReplacer("{{schema}}", schema, "{{rows}}", rows+"($1)")
}
