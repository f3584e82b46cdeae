package postgres

import (
	"errors"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

// Server is one test's own, to stop and start.
type Server struct {
	t testing.TB
	server
}

// NewServer starts a server, which ends with the test.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t}
	t.Cleanup(func() { s.must(s.stop()) })
	err := s.start()
	if errors.Is(err, errNotInstalled) {
		testenv.Missing(t, err.Error())
	}
	s.must(err)
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("PostgreSQL: %v", err)
	}
}

// URL is that of its database, which is empty at first.
func (s *Server) URL() string { return s.url("postgres") }

// Stop ends the server in one of pg_ctl's modes: fast is a restart by its administrator, and immediate a crash.
func (s *Server) Stop(mode string) {
	s.t.Helper()
	s.must(s.control("stop", "--mode="+mode))
	s.running = false
}

// Start brings it back at the same address.
func (s *Server) Start() {
	s.t.Helper()
	s.must(s.resume())
	s.running = true
}
