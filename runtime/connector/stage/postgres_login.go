package stage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// guarded connects within a lockout, since a server may check passwords against a directory that locks accounts.
type guarded struct {
	driver.Connector
	server *server
}

func (s *server) openDB(options ...stdlib.OptionOpenDB) *sql.DB {
	return sql.OpenDB(guarded{stdlib.GetConnector(*s.config, options...), s})
}

func (g guarded) Connect(ctx context.Context) (conn driver.Conn, err error) {
	err = g.server.lockout.Attempt(ctx, func() (*transport.LoginError, error) {
		conn, err = g.Connector.Connect(ctx)
		if err == nil {
			return nil, nil
		}
		return g.server.refusedLogin(err), g.server.redact(err)
	})
	return conn, err
}

// refusedLogin counts code 28000 too, which is how LDAP, PAM and RADIUS refuse a password.
// A refusal by pg_hba.conf comes before any password is tried.
func (s *server) refusedLogin(err error) *transport.LoginError {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (refusal.Code == "28P01" || (refusal.Code == "28000" && !strings.Contains(refusal.Message, "pg_hba.conf"))) {
		return &transport.LoginError{Detail: s.redact(refusal).Error()}
	}
	return nil
}

func (s *server) redact(err error) error { return transport.Redact(err, s.config.Password) }
