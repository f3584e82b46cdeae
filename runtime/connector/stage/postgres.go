package stage

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

var postgresWords = strings.NewReplacer("{{clustered}}", "", "{{time}}", `TIMESTAMPTZ 'epoch' + e.time_ns / 1000 * INTERVAL '1 microsecond'`)

// server is a schema in PostgreSQL. Statements name the schema, so that they depend on no session's state.
type server struct {
	config *pgx.ConnConfig
	// schema has passed validation, and so holds no quote.
	schema  string
	dialect *strings.Replacer
	open    *pools
	lockout *transport.Lockout
}

func newServer(settings *api.Postgres, limiter *transport.Limiter) (*server, error) {
	config, err := newConfig(settings, limiter.Hosts())
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = cmp.Or(limiter.Session, config.RuntimeParams["application_name"])
	s := &server{config: config, schema: settings.SchemaName(), lockout: limiter.NewLockout()}
	db := s.openDB()
	s.open = newPools(db, db, limiter)
	s.dialect = dialect(s.quotedSchema()+".", "jsonb_array_elements")
	return s, nil
}

func (s *server) quotedSchema() string { return pgx.Identifier{s.schema}.Sanitize() }

func (s *server) address() string {
	return net.JoinHostPort(strings.ToLower(s.config.Host), strconv.Itoa(int(s.config.Port)))
}

func (s *server) String() string {
	return fmt.Sprintf("schema %s of database %q at %s", s.schema, s.config.Database, s.address())
}

func (s *server) scope() string {
	return "postgres " + s.address() + " " + s.config.Database + " " + s.schema
}

func (*server) writers() int                  { return math.MaxInt }
func (s *server) pools() (*pools, error)      { return s.open, nil }
func (s *server) sql(statement string) string { return s.dialect.Replace(statement) }

// tablesQuery reads the catalog, which unlike information_schema also shows what the role may not use.
func (s *server) tablesQuery() string {
	return `SELECT relname FROM pg_catalog.pg_class WHERE relnamespace = to_regnamespace('` + s.quotedSchema() + `') AND relname`
}

func (s *server) migrate(ctx context.Context, p *pools) error {
	var missing bool
	if err := p.reader.QueryRowContext(ctx, `SELECT to_regnamespace($1) IS NULL`, s.quotedSchema()).Scan(&missing); err != nil {
		return err
	}
	// Even with IF NOT EXISTS, this needs a right on the database that a schema's owner may lack.
	if missing {
		if _, err := p.writer.ExecContext(ctx, `CREATE SCHEMA IF NOT EXISTS `+s.quotedSchema()); err != nil && !sqldb.Duplicate(err) {
			return err
		}
	}
	db := s.openDB(stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET search_path = `+s.quotedSchema())
		return err
	}))
	defer func() { _ = db.Close() }() // the migration has been committed, or has failed already
	return format.Migrate(ctx, db, goose.DialectPostgres, postgresWords)
}

// begin makes the commit wait for the disk on a server that is set not to, since progress is recorded once it returns.
func (*server) begin(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT set_config('synchronous_commit', 'on', TRUE) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

func (s *server) scan(ctx context.Context, db *sql.DB, spans []span, by order, row *eventRow, visit func(int)) error {
	var n int
	return sqldb.Each(ctx, db, append(row.fields(), &n), func() { visit(n - 1) }, s.sql(`
		SELECT `+eventFields+`, n FROM {{rows}} WITH ORDINALITY AS r (value, n), LATERAL (
			SELECT * FROM {{schema}}events WHERE tag_id = CAST(value ->> 0 AS BIGINT)
				AND time_ns >= CAST(value ->> 1 AS BIGINT) AND time_ns < CAST(value ->> 2 AS BIGINT)
			ORDER BY `+string(by)+` LIMIT CAST(value ->> 3 AS BIGINT)) AS e
		ORDER BY n, `+string(by)), asRows(spans))
}
