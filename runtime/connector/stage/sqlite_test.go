package stage

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

func TestTroubleWithTheFilePasses(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, text, start, end string
		// ours runs the statements on the destination's own connection.
		ours bool
	}{
		{name: "another program's lock", text: "locked", start: "BEGIN IMMEDIATE", end: "ROLLBACK"},
		{name: "a full disk", text: "full", start: "PRAGMA max_page_count = 1", end: "PRAGMA max_page_count = 100000", ours: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := inFile(t)
			target, value := s.create("a")[0], series.Value{Time: 1, Kind: series.Text, Text: strings.Repeat("x", 100_000)}
			s.write(target, at(1)...)
			s.Destination = s.open(4 * time.Second)
			p, err := s.db.pools()
			s.Must(err)
			if s.user.SetMaxOpenConns(1); test.ours {
				s.Must(s.user.Close())
				s.user = p.writer
			}
			s.exec(test.start)
			if _, err := s.Write(t.Context(), one(target, value)); err == nil || !strings.Contains(err.Error(), test.text) {
				t.Fatalf("Write = %v, want an error with %q", err, test.text)
			}
			s.holds(target, at(1)...)
			s.exec(test.end)
			s.write(target, value)
			s.holds(target, value)
		})
	}
}

func TestDeletedFileTakesNoMoreValues(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	s := inFile(t)
	old := s.create("a")[0]
	s.write(old, at(1)...)
	s.Must(os.Remove(s.path()))
	isGone := func() {
		t.Helper()
		outcomes, err := s.Write(t.Context(), one(old, at(2)...))
		s.Must(err)
		s.Equal(outcomes[0].Err, connector.ErrGone)
	}
	isGone()
	s.holds(s.create("a")[0])
	isGone()
}

func TestConnectBlamesAFileThatIsNoDatabase(t *testing.T) {
	t.Parallel()
	s := inFile(t)
	s.Must(os.Mkdir(s.folder, 0o700))
	s.Must(os.WriteFile(s.path(), []byte(strings.Repeat("notes\n", 100)), 0o600))
	blames(t, s.Connect(t.Context()), "file", "not a database")
}
