package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Format is a set of tables, as the scripts that build it.
type Format struct {
	// Files holds migrations/*.sql, which apply in name order.
	Files fs.FS
	// VersionTable records which of them have been applied.
	VersionTable string
}

func (f Format) scripts() []string {
	names, _ := fs.Glob(f.Files, "migrations/*.sql") // the pattern is well formed
	return names
}

// Version is the newest that this program knows.
func (f Format) Version() int64 { return int64(len(f.scripts())) }

// Check refuses a version that a newer program wrote.
func (f Format) Check(stored int64) error {
	if known := f.Version(); stored > known {
		return fmt.Errorf("it is in format %d, and this version of tagsync knows only up to %d; use the newer version that wrote it", stored, known)
	}
	return nil
}

// Migrate brings db up to date. One script serves both dialects, and words fills in where they differ.
func (f Format) Migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, words *strings.Replacer) error {
	options := []goose.ProviderOption{goose.WithTableName(f.VersionTable), goose.WithDisableGlobalRegistry(true)}
	for i, name := range f.scripts() {
		script, err := fs.ReadFile(f.Files, name)
		if err != nil {
			return err
		}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, words.Replace(string(script)))
			return err
		}}, nil)))
	}
	if dialect == goose.DialectPostgres {
		// Several runtimes may start at once, and only one of them must migrate.
		const everySecond, attempts = 1, 300
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(everySecond, attempts))
		if err != nil {
			return err
		}
		options = append(options, goose.WithSessionLocker(locker))
	}
	provider, err := goose.NewProvider(dialect, db, nil, options...)
	if err != nil {
		return err
	}
	stored, _, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := f.Check(stored); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
