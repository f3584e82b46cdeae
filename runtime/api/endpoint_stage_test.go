package api

import (
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
)

func TestStageProblems(t *testing.T) {
	type e = Endpoint
	file := func(name string) func(*e) { return func(s *e) { s.Stage.File = &name } }
	postgres := func(change func(*Postgres)) func(*e) {
		return func(s *e) {
			s.Stage.Postgres = &Postgres{Host: "db.example.com", Database: "plant", Username: "me"}
			change(s.Stage.Postgres)
		}
	}
	checkEdits(t, func() e { return e{Name: "a", Stage: &Stage{}} }, []edit[e]{
		{"nothing is needed", func(*e) {}, nil},
		{"a plain name", file("Plant-1.sqlite"), nil},
		{"a path", file("../tagsync.db"), at("stage.file")},
		{"a full path", file("/srv/plant data/a.db"), nil},
		{"a full Windows path", file(`c:\data\a.db`), nil},
		{"a path from a drive's current folder", file(`c:a.db`), at("stage.file")},
		{"a full path that climbs", file("/srv/data/../a.db"), at("stage.file")},
		{"a Windows path that climbs", file(`c:\data\..\a.db`), at("stage.file")},
		{"a folder", file("/srv/data/"), at("stage.file")},
		{"the parent folder", file(".."), at("stage.file")},
		{"no name", file(""), at("stage.file")},
		{"another file's log", file("a.db-wal"), at("stage.file")},
		{"a device", file("NUL.db"), at("stage.file")},
		{"a file beside PostgreSQL", func(s *e) { *s.Stage = Stage{new("a.db"), &Postgres{}} }, at("stage.file")},
		{"an IPv6 host", postgres(func(p *Postgres) { p.Host = "2001:db8::1" }), nil},
		{"empty PostgreSQL", postgres(func(p *Postgres) { *p = Postgres{} }), at("stage.postgres.host", "stage.postgres.database", "stage.postgres.username")},
		{"a socket's folder", postgres(func(p *Postgres) { p.Host = "/sockets" }), at("stage.postgres.host")},
		{"a URL", postgres(func(p *Postgres) { p.Host = "postgres://me:" + password + "@db.example.com" }), at("stage.postgres.host")},
		{"no such port", postgres(func(p *Postgres) { p.Port = new(65536) }), at("stage.postgres.port")},
		{"a schema with a quote", postgres(func(p *Postgres) { p.Schema = new(`a'b`) }), at("stage.postgres.schema")},
		{"a system schema", postgres(func(p *Postgres) { p.Schema = new("pg_temp") }), at("stage.postgres.schema")},
		{"a mode that falls back", postgres(func(p *Postgres) { p.SSLMode = new("prefer") }), at("stage.postgres.sslmode")},
		{"an empty password", postgres(func(p *Postgres) { p.Password = new("") }), at("stage.postgres.password_wo")},
		{"a file name for a certificate", postgres(func(p *Postgres) { p.CACertificate = new("ca.pem") }), at("stage.postgres.ca_certificate")},
	})
}

func TestOnlyLoopbackIsPlainByDefault(t *testing.T) {
	for settings, want := range map[Postgres]string{
		{Host: "db.example.com"}:                       SSLVerifyFull,
		{Host: "localhost"}:                            SSLDisable,
		{Host: "localhost", CACertificate: new("PEM")}: SSLVerifyFull,
	} {
		if got := settings.Encryption(); got != want {
			t.Errorf("%+v has sslmode %s, want %s", settings, got, want)
		}
	}
}

func TestEachStageHasItsOwnLegalFile(t *testing.T) {
	files, fingerprints := map[string]bool{}, map[string]bool{}
	for _, name := range []string{"Plant", "plant 1", "plant_1", "plant.1", "con", "Kjøler", "Kjæler", strings.Repeat("流", 128), strings.Repeat("a", 128)} {
		e := Endpoint{Name: name, Stage: &Stage{}}
		pinned := Endpoint{Name: "renamed", Stage: &Stage{File: new(e.StageFile())}}
		if files[e.StageFile()] || fingerprints[e.Fingerprint()] || pinned.Validate() != nil || pinned.Fingerprint() != e.Fingerprint() {
			t.Errorf("%q has the file %q, which is shared, illegal or not what its fingerprint covers", name, e.StageFile())
		}
		files[e.StageFile()], fingerprints[e.Fingerprint()] = true, true
	}
	if !files["plant.db"] {
		t.Errorf("the files are %v, want plant.db among them", files)
	}
}

func TestStageDefaultsFitItsRules(t *testing.T) {
	if _, faults := mapping.Compile(mapping.Spec{}, &StageRules); faults != nil {
		t.Error(faults)
	}
}
