package stage

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func (s *site) newRole(options string) string {
	s.Helper()
	s.postgres().Username = uniqueName()
	s.exec(`CREATE ROLE ` + s.postgres().Username + ` ` + options)
	return s.postgres().Username
}

// standIn points the settings at a server that hands each connection to answer.
func (s *site) standIn(answer func(net.Conn)) {
	s.Helper()
	listener, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	s.Must(err)
	s.Cleanup(func() { s.Must(listener.Close()) })
	s.postgres().Port = &listener.Addr().(*net.TCPAddr).Port
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			answer(conn)
			_ = conn.Close()
		}
	}()
}

// refuseLogin stands in for a server that checks passwords, which the tests' own does not.
func refuseLogin(conn net.Conn) {
	backend := pgproto3.NewBackend(conn, conn)
	if _, err := backend.ReceiveStartupMessage(); err == nil {
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "password authentication failed"})
		_ = backend.Flush()
	}
}

// refuseLoginOverTLS returns the certificate of a server that refuses whoever trusts it.
func (s *site) refuseLoginOverTLS() *string {
	s.Helper()
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	s.standIn(func(conn net.Conn) {
		const sslRequestBytes = 8
		_, _ = io.CopyN(io.Discard, conn, sslRequestBytes)
		_, _ = io.WriteString(conn, "S")
		refuseLogin(tls.Server(conn, &tls.Config{Certificates: issuer.TLS.Certificates}))
	})
	return new(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
}

func TestConnectBlamesTheSetting(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name          string
		arrange       func(*site)
		setting, text string
	}{
		{"a server that hangs up", func(s *site) { s.standIn(func(net.Conn) {}) }, "host", "can reach"},
		{"a wrong password", func(s *site) { s.standIn(refuseLogin) }, "password_wo", "authentication failed"},
		{"an unknown database", func(s *site) { s.postgres().Database = "none' host='x" }, "database", "does not exist"},
		{"an unknown role", func(s *site) { s.postgres().Username = "nobody" }, "username", "does not exist"},
		{"a role that cannot create", func(s *site) { s.newRole("LOGIN") }, "username", "Grant it CREATE"},
		{"a role that cannot use the schema", func(s *site) { s.create("a"); s.newRole("LOGIN") }, "username", "permission denied"},
		{"a role that can only read", func(s *site) { s.create("a"); s.newRole("LOGIN IN ROLE pg_read_all_data") }, "username", "INSERT"},
		{"a read-only session", func(s *site) {
			s.exec(`ALTER ROLE ` + s.newRole("LOGIN") + ` SET default_transaction_read_only = on`)
		}, "host", "read-only"},
		{"another encoding", func(s *site) {
			s.postgres().Database = uniqueName()
			s.exec(`CREATE DATABASE ` + s.postgres().Database + ` TEMPLATE template0 ENCODING LATIN1`)
		}, "database", "LATIN1"},
		{"no fallback to plain text", func(s *site) { s.postgres().SSLMode = new(api.SSLRequire) }, "sslmode", "refused TLS"},
		{"an unknown authority", func(s *site) {
			s.refuseLoginOverTLS()
			s.postgres().SSLMode = new(api.SSLVerifyFull)
		}, "ca_certificate", "unknown authority"},
		{"a trusted certificate leads on to the login", func(s *site) { s.postgres().CACertificate = s.refuseLoginOverTLS() }, "password_wo", "failed"},
		{"require takes any certificate", func(s *site) {
			s.refuseLoginOverTLS()
			s.postgres().SSLMode = new(api.SSLRequire)
		}, "password_wo", "failed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := inPostgres(t)
			test.arrange(s)
			blames(t, s.open(0).Connect(t.Context()), "postgres."+test.setting, test.text)
		})
	}
}

func TestOwningTheSchemaIsEnoughEvenIfItsNameIsAKeyword(t *testing.T) {
	t.Parallel()
	s := inDatabase(t, postgres.Database(t))
	s.postgres().Schema = new("user")
	s.exec(`CREATE SCHEMA "user" AUTHORIZATION ` + s.newRole("LOGIN"))
	s.Destination = s.open(0)
	s.Must(s.Connect(t.Context()))
	target := s.create("a")[0]
	s.write(target, at(1)...)
	s.Must(s.Connect(t.Context()))
	s.holds(target, at(1)...)
}

func TestVariablesAndFilesAreNotRead(t *testing.T) {
	s, home := inPostgres(t), t.TempDir()
	s.Must(os.Mkdir(filepath.Join(home, ".postgresql"), 0o700))
	for name, text := range map[string]string{".pgpass": "*:*:*:*:other", ".postgresql/root.crt": "no certificate"} {
		s.Must(os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	for name, value := range map[string]string{
		"HOME": home, "PGSERVICE": "none", "PGPASSWORD": "other", "PGSSLMODE": "require", "PGTARGETSESSIONATTRS": "standby",
		"PGOPTIONS": "-c default_transaction_read_only=on",
	} {
		t.Setenv(name, value)
	}
	s.postgres().Password = nil
	d := s.open(0)
	s.Must(d.Connect(t.Context()))
	s.Equal([]string{d.db.(*server).config.Password, os.Getenv("PGSERVICE")}, []string{"", "none"})
}

func TestRestartIsAnErrorThatPasses(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	role := s.newRole("LOGIN SUPERUSER")
	s.Destination = s.open(0)
	target := s.create("a")[0]
	// To a client, a restart is its connections being ended and new ones refused for a while.
	s.exec(`ALTER ROLE ` + role + ` NOLOGIN`)
	s.exec(`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE usename = $1`, role)
	if _, err := s.Write(t.Context(), one(target, at(1)...)); err == nil || strings.Contains(err.Error(), password) {
		t.Fatalf("Write = %v, want an error without the password", err)
	}
	if found, err := s.ByID(t.Context(), []string{target.ID}, nil); err == nil {
		t.Fatalf("ByID = %v, want an error rather than no tag", found)
	}
	s.exec(`ALTER ROLE ` + role + ` LOGIN`)
	s.write(target, at(1)...)
	s.holds(target, at(1)...)
}
