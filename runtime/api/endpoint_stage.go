package api

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/mapping"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// Stage is tagsync's own tag store.
type Stage struct {
	File     *string   `json:"file,omitzero" doc:"The SQLite file: a name, in the folder stage of the runtime's home, or a full path under a folder that the runtime's --allow-folder names. Default: the endpoint's name in lower case, followed by .db."`
	Postgres *Postgres `json:"postgres,omitzero" doc:"Keeps the tables in PostgreSQL instead of a file. Default: a file."`
}

// Postgres is a schema in a PostgreSQL database.
type Postgres struct {
	Host          string  `json:"host" doc:"The server's host name or IP address."`
	Port          *int    `json:"port,omitzero" doc:"The server's TCP port. Default: 5432."`
	Database      string  `json:"database" doc:"The database, which must exist and be encoded in UTF8."`
	Username      string  `json:"username" doc:"The role to log in as. It needs CREATE on the schema, or on the database if the schema does not exist yet."`
	Password      *string `json:"password_wo,omitzero" writeOnly:"true" doc:"The role's password. Needed on create and whenever the connection settings change; otherwise null keeps the stored one. A new value rotates it."`
	Schema        *string `json:"schema,omitzero" doc:"The schema that holds the tables. It is created with the first tag. Default: tagsync."`
	SSLMode       *string `json:"sslmode,omitzero" doc:"verify-full encrypts and checks the server's certificate and name, require only encrypts, and disable does neither. Default: verify-full, but disable for a loopback host with no ca_certificate."`
	CACertificate *string `json:"ca_certificate,omitzero" doc:"PEM text of the certificate authorities to trust beside the system's, usually from file(). Default: only the system's."`
}

// The values of Postgres.SSLMode. None falls back to plain text.
const (
	SSLVerifyFull = "verify-full"
	SSLRequire    = "require"
	SSLDisable    = "disable"
)

const (
	longestFileStem = 64
	longestPath     = 1024
)

var (
	fileName = regexp.MustCompile(`^\w([\w.-]{0,98}\w)?$`)
	// reservedFile matches the devices of Windows, and the files that SQLite keeps beside a database.
	reservedFile = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|-(wal|shm|journal)$`)
	fullPath     = regexp.MustCompile(`^([A-Za-z]:[/\\]|/)`)
	detour       = regexp.MustCompile(`[/\\]\.\.?[/\\]|\pC`)
	notInFile    = regexp.MustCompile(`[^\w-]`)
	hostName     = regexp.MustCompile(`^\w[\w.-]*$`)
	schemaName   = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
)

// StageFile returns the name or path of the endpoint's SQLite file, or "" if it has none.
// By default, two endpoints share a file only if their names are the same.
func (e Endpoint) StageFile() string {
	if e.Stage == nil || e.Stage.Postgres != nil {
		return ""
	}
	folded := series.Fold(e.Name)
	stem := notInFile.ReplaceAllString(folded, "_")
	if stem != folded || len(stem) > longestFileStem || reservedFile.MatchString(stem+".db") {
		stem = mapping.CutBytes(stem, longestFileStem) + "-" + Hash(folded)[:12]
	}
	return Or(e.Stage.File, strings.ToLower(stem)+".db")
}

func (s *Stage) validate(p *Problems, at Path) {
	switch {
	case s.File != nil && s.Postgres != nil:
		p.Add(at.At("file"), "a stage in PostgreSQL has no file; remove file or postgres")
	case s.Postgres != nil:
		s.Postgres.validate(p, at.At("postgres"))
	case s.File == nil:
	default:
		p.checkFile(at.At("file"), *s.File)
	}
}

// HasPath reports whether the file is given by its full path.
func (s *Stage) HasPath() bool { return fullPath.MatchString(Or(s.File, "")) }

// checkFile knows the paths of every system, since the runtime may be on another.
func (p *Problems) checkFile(at Path, file string) {
	name := file
	if fullPath.MatchString(file) {
		name = file[strings.LastIndexAny(file, `/\`)+1:]
	}
	switch {
	case name != file && !p.checkPath(at, file):
	case !fileName.MatchString(name):
		p.Add(at, `%q is not a plain file name; use up to 100 ASCII letters, digits, "_", and inner "-" and ".", such as "plant.db", alone or after a full path`, name)
	case reservedFile.MatchString(name):
		p.Add(at, "%q is reserved by SQLite or Windows; choose another name", name)
	}
}

func (p *Problems) checkPath(at Path, path string) bool {
	plain := !detour.MatchString(path) && len(path) <= longestPath
	if !plain {
		p.Add(at, `this is not a plain path; give up to %d bytes, with no "." or ".." among its folders, and no control character`, longestPath)
	}
	return plain
}

func (s *Postgres) validate(p *Problems, at Path) {
	// The text is not repeated, as it may be a URL with a password.
	if _, err := netip.ParseAddr(s.Host); err != nil && !hostName.MatchString(s.Host) {
		p.Add(at.At("host"), "this is not a host name or an IP address; give it alone, with no scheme, port or path")
	}
	checkRange(p, at.At("port"), s.Port, 1, 65535)
	p.checkRequired(at.At("database"), s.Database)
	p.checkRequired(at.At("username"), s.Username)
	if schema := s.SchemaName(); !schemaName.MatchString(schema) || strings.HasPrefix(schema, "pg_") {
		p.Add(at.At("schema"), `%q is not a plain schema name; use up to 63 lower-case letters, digits and "_", starting with neither a digit nor "pg_"`, schema)
	}
	p.checkOneOf(at.At("sslmode"), s.SSLMode, SSLVerifyFull, SSLRequire, SSLDisable)
	checkCertificates(p, at.At("ca_certificate"), s.CACertificate)
	if s.CACertificate != nil && s.Encryption() != SSLVerifyFull {
		p.Add(at.At("ca_certificate"), "only sslmode = %q checks the certificate; use that, or remove ca_certificate", SSLVerifyFull)
	}
}

// SchemaName returns the schema in force.
func (s *Postgres) SchemaName() string { return Or(s.Schema, "tagsync") }

// Encryption returns the sslmode in force.
func (s *Postgres) Encryption() string {
	if IsLoopback(s.Host) && s.CACertificate == nil {
		return Or(s.SSLMode, SSLDisable)
	}
	return Or(s.SSLMode, SSLVerifyFull)
}

// Trust returns the certificate authorities in the form that HTTP endpoints have them.
func (s *Postgres) Trust() Connection { return Connection{CACertificate: s.CACertificate} }

func (s *Stage) secrets() map[string]**string {
	if s.Postgres == nil {
		return nil
	}
	return map[string]**string{"postgres.password_wo": &s.Postgres.Password}
}
func (*Stage) defaultConcurrency() int { return 8 }
func (*Stage) rules() *mapping.Rules   { return &StageRules }

func (s *Stage) hosts(at Path) []Host {
	if s.Postgres == nil {
		return nil
	}
	return []Host{{at.At("postgres", "host"), s.Postgres.Host, strconv.Itoa(Or(s.Postgres.Port, 5432))}}
}

func (s *Stage) ways() map[string]bool {
	return map[string]bool{"PostgreSQL": s.Postgres != nil, "SQLite": s.Postgres == nil}
}
