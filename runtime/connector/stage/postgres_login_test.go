package stage

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// refuseWith counts the logins that a stand-in server refuses.
func (s *site) refuseWith(code, message string) *atomic.Int32 {
	logins := new(atomic.Int32)
	s.standIn(func(conn net.Conn) {
		backend := pgproto3.NewBackend(conn, conn)
		if _, err := backend.ReceiveStartupMessage(); err == nil {
			logins.Add(1)
			backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: code, Message: message})
			_ = backend.Flush()
		}
	})
	return logins
}

func TestARefusedPasswordPausesTheEndpoint(t *testing.T) {
	t.Parallel()
	const attempts = 6
	for _, test := range []struct {
		name, code, message string
		logins              int32
	}{
		{"a wrong password", "28P01", "password authentication failed", 2},
		{"one that a directory refuses", "28000", "LDAP authentication failed", 2},
		{"not a rule that asks for none", "28000", "no pg_hba.conf entry for host", attempts},
		{"nor a server that is starting", "57P03", "the database system is starting up", attempts},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := inPostgres(t)
			logins := s.refuseWith(test.code, test.message)
			d := s.open(0)
			for range attempts / 2 {
				if d.Connect(t.Context()) == nil || d.prepare(t.Context()) == nil {
					t.Fatal("the login passed")
				}
			}
			s.Equal(logins.Load(), test.logins)
			if test.logins < attempts {
				blames(t, d.Connect(t.Context()), "postgres.password_wo", "not tried again before")
			}
		})
	}
}

func TestAServersRefusalIsCutAndHoldsNoPassword(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	s.postgres().Password = new("marked-password")
	s.refuseWith("28P01", strings.Repeat("marked-password is wrong ", 1000))
	d := s.open(0)
	for range 2 {
		for _, err := range []error{d.Connect(t.Context()), d.prepare(t.Context())} {
			if text := err.Error(); strings.Contains(text, "marked") || !strings.Contains(text, "is wrong") || len(text) > 1000 {
				t.Errorf("the error has %d bytes: %.1000s", len(text), text)
			}
		}
	}
}

func TestPostgresKeepsToTheAllowedHosts(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	listed := s.endpoint.Hosts()[0]
	hosts, err := transport.AllowHosts([]string{net.JoinHostPort(listed.Name, listed.Port)})
	s.Must(err)
	connect := func() error {
		d, err := New(s.endpoint, s.folder, transport.NewLimiter(s.endpoint.Load()).Within(hosts))
		s.Must(err)
		defer d.db.(*server).open.close()
		return d.Connect(t.Context())
	}
	s.Must(connect())
	logins := s.refuseWith("28P01", "")
	blames(t, connect(), "postgres.host", "allowed hosts")
	s.Equal(logins.Load(), int32(0))
}
