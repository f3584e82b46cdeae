// Package state is all that a runtime keeps, as a whole: where it is, who holds it, and how it is moved, backed up and restored.
package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// DatabaseVariable holds the URL of a PostgreSQL database.
const DatabaseVariable = "TAGSYNC_DATABASE"

// The names in a home, and in a backup.
const (
	storeFile   = "tagsync.db"
	stageFolder = "stage"
	// pointerFile names the database of a home whose store is in PostgreSQL, and on a second line, the store's id.
	pointerFile = "database.txt"
)

// Place is where a runtime's state is.
type Place struct {
	Home home.Dir
	// Database is the URL of the PostgreSQL database that has the store, or empty for a file in the home.
	Database string
	// NodeID is set for a runtime that shares the database with the other nodes of a cluster.
	NodeID string
}

// String names the store, without any password.
func (p Place) String() string {
	if p.Database == "" {
		return p.Home.File(storeFile)
	}
	config, err := sqldb.ParsePostgres(p.Database)
	if err != nil {
		return "PostgreSQL"
	}
	return sqldb.DescribePostgres(config)
}

func (p Place) inHome() Place { return Place{Home: p.Home} }

func (p Place) failed(err error) error { return fmt.Errorf("the store in %s: %w", p, err) }

// look returns the store untouched, and whether it has been created. It refuses one that a newer version wrote.
func (p Place) look(ctx context.Context) (s *store.Store, created bool, err error) {
	if p.NodeID != "" {
		s, err = store.Shared(p.Database, p.NodeID)
	} else if p.Database != "" {
		s, err = store.Postgres(p.Database)
	} else if s, err = store.SQLite(p.Home.File(storeFile)); !exists(p.Home.File(storeFile)) {
		return s, false, err
	}
	if err != nil {
		return nil, false, err
	}
	version, err := s.Version(ctx)
	if err != nil {
		return nil, false, errors.Join(p.failed(err), s.Close())
	}
	return s, version > 0, nil
}

func (p Place) used(ctx context.Context) (used bool, err error) {
	s, created, err := p.look(ctx)
	if err != nil {
		return false, err
	}
	if created {
		used, err = s.Used(ctx)
	}
	return used, errors.Join(err, s.Close())
}

// Check refuses to pass over the store that the home has been using. A runtime on the wrong one would
// look healthy, and copy nothing.
func (p Place) Check(ctx context.Context) error {
	pointer, err := os.ReadFile(p.Home.File(pointerFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	former, formerID, _ := strings.Cut(strings.TrimSpace(string(pointer)), "\n")
	if p.Database == "" {
		if former != "" {
			return fmt.Errorf("the store of %s is in %s; start its service, or give that URL to the tagsync command with --database or in %s. Terraform starts no runtime on PostgreSQL", p.Home, former, DatabaseVariable)
		}
		return nil
	}
	if used, err := p.inHome().used(ctx); err != nil {
		return err
	} else if used {
		return fmt.Errorf("%s has this runtime's resources or tokens, which --database would leave behind; move them with `tagsync move-store`, or choose another --home", p.inHome())
	}
	s, created, err := p.look(ctx)
	if err != nil {
		return err
	}
	id, has := "", "no store"
	if created {
		has = "another store"
		id, err = s.StoredID(ctx)
	}
	if err == nil && former != "" && id != formerID {
		err = fmt.Errorf("%s has %s, though this home had its own in %s; check the URL, run `tagsync restore`, or to go on with that database as it is, delete %s", p, has, former, p.Home.File(pointerFile))
	}
	return errors.Join(err, s.Close())
}

// remember records in the home which store is its own.
func (p Place) remember(h *Held) error {
	if p.Database == "" {
		return os.RemoveAll(p.Home.File(pointerFile))
	}
	return os.WriteFile(p.Home.File(pointerFile), []byte(p.String()+"\n"+h.ID()+"\n"), 0o600)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
