package stage

import (
	"regexp"
	"testing"
)

func TestProbeTellsPostgresVersionAndRole(t *testing.T) {
	t.Parallel()
	s := inPostgres(t)
	facts, err := s.Probe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`^\d+\.\d+$`).MatchString(facts.ServerVersion) || facts.Identity != s.endpoint.Stage.Postgres.Username || !*facts.CanWrite {
		t.Errorf("facts = %+v", facts)
	}
}
