package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrate applies the files in name order. One file serves both dialects, which differ only in the names of some types.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, types *strings.Replacer, options []goose.ProviderOption) error {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return err
	}
	migrations := make([]*goose.Migration, len(files))
	for i, file := range files {
		script, err := migrationFiles.ReadFile("migrations/" + file.Name())
		if err != nil {
			return err
		}
		migrations[i] = goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, types.Replace(string(script)))
			return err
		}}, nil)
	}
	provider, err := goose.NewProvider(dialect, db, nil, append(options, goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))...)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it is in format %d, and this version of tagsync knows only up to %d; use the newer version that wrote it", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
