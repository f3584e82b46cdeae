package stage

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

// lockPatience is short, as SQLite's wait for another program's lock cannot be cancelled.
const lockPatience = 5 * time.Second

var (
	sqliteDialect = dialect("", "json_each")
	sqliteWords   = strings.NewReplacer("{{clustered}}", "WITHOUT ROWID", "{{time}}", strings.ReplaceAll(
		`strftime('%Y-%m-%dT%H:%M:%S', (e.time_ns - NANOS) / 1000000000, 'unixepoch') || printf('.%09dZ', NANOS)`,
		"NANOS", "((e.time_ns % 1000000000 + 1000000000) % 1000000000)"))
)

// file is a database in SQLite.
type file struct {
	// name is the path from folder, which no link may lead out of.
	path, folder, name string
	byPath             bool
	limiter            *transport.Limiter

	mu sync.Mutex
	// open is for the file that opened describes.
	open   *pools
	opened fs.FileInfo
}

func newFile(folder, name string, limiter *transport.Limiter) *file {
	f := &file{folder: folder, name: name, limiter: limiter}
	if f.byPath = filepath.IsAbs(name); f.byPath {
		f.name, _ = filepath.Rel(folder, name) // both are absolute
	}
	f.path = filepath.Join(folder, f.name)
	return f
}

// stat fails on a link that leads out of the folder, even to a file that does not exist yet.
func (f *file) stat() (fs.FileInfo, error) {
	root, err := os.OpenRoot(f.folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // nothing was written
	return root.Stat(f.name)
}

func (f *file) String() string { return f.path }

// scope leaves out the home, which moves with the pairs, and the case, which some file systems ignore.
func (f *file) scope() string {
	if f.byPath {
		return "file " + strings.ToLower(f.path)
	}
	return "file " + strings.ToLower(f.name)
}

// writers lets one write be prepared while another holds the file.
func (*file) writers() int { return 2 }

func (*file) sql(statement string) string { return sqliteDialect.Replace(statement) }
func (*file) tablesQuery() string         { return `SELECT name FROM sqlite_schema WHERE lower(name)` }

func (*file) check(context.Context, *pools, bool) error { return nil }
func (*file) begin(context.Context, *sql.Tx) error      { return nil }

func (f *file) blame(err error) error {
	return connector.Blame(api.Path{"file"}, "cannot use %s: %w. Check the file, or name another", f, err)
}

// pools lets go of a file that was deleted or replaced, as SQLite would go on writing to the old one.
func (f *file) pools() (*pools, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, err := f.stat()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if f.open != nil && !os.SameFile(now, f.opened) {
		f.open.close()
		f.open = nil
	}
	if f.open == nil && now != nil {
		if f.open, err = f.connect(); err != nil {
			return nil, err
		}
		f.opened = now
	}
	return f.open, nil
}

func (f *file) connect() (*pools, error) {
	reader, writer, err := sqldb.OpenSQLite(f.path, min(lockPatience, f.limiter.Load().Timeout/2), sqldb.BulkWriter...)
	if err != nil {
		return nil, err
	}
	return newPools(reader, writer, f.limiter), nil
}

func (f *file) migrate(ctx context.Context, _ *pools) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	p, err := f.connect()
	if err != nil {
		return err
	}
	defer p.close()
	return format.Migrate(ctx, p.writer, goose.DialectSQLite3, sqliteWords)
}

func (*file) scan(ctx context.Context, db *sql.DB, spans []span, by order, row *eventRow, visit func(int)) error {
	query := `SELECT ` + eventFields + ` FROM events WHERE tag_id = ? AND time_ns >= ? AND time_ns < ? ORDER BY ` + string(by) + ` LIMIT ?`
	for i, s := range spans {
		if err := sqldb.Each(ctx, db, row.fields(), func() { visit(i) }, query, s[0], s[1], s[2], s[3]); err != nil {
			return err
		}
	}
	return nil
}
