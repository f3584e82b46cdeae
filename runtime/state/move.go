package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Moved is the result of Move.
type Moved struct {
	Rows int64 `json:"rows"`
	// SetAside is the SQLite file, which is no longer used.
	SetAside string `json:"set_aside"`
}

// Move copies the home's SQLite store to the place's database, and sets the file aside, so that no runtime goes on from it.
func (p Place) Move(ctx context.Context, log *slog.Logger) (moved Moved, err error) {
	path := p.Home.File(storeFile)
	if !exists(path) {
		return moved, fmt.Errorf("%s has no SQLite store to move; name the runtime's home with --home", p.Home)
	}
	h, err := p.lockHome(ctx)
	if err != nil {
		return moved, err
	}
	defer func() { err = errors.Join(err, h.Release()) }()
	// Opening it for the copy would touch a store that is too new.
	if _, err := p.inHome().used(ctx); err != nil {
		return moved, err
	}
	if moved.Rows, err = h.fill(ctx, p, path, log); err != nil {
		return moved, err
	}
	if err := p.remember(h); err != nil {
		return moved, err
	}
	moved.SetAside, err = p.setAside(path)
	return moved, err
}

// fill copies the store in a SQLite file to the place's database.
func (h *Held) fill(ctx context.Context, p Place, path string, log *slog.Logger) (rows int64, err error) {
	from, err := store.Open(ctx, store.SQLite, path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	if err := h.open(ctx, p, log); err != nil {
		return 0, err
	}
	if rows, err = h.Fill(ctx, from); errors.Is(err, store.ErrUsed) {
		return 0, fmt.Errorf("%w; name an empty database", p.failed(err))
	} else if err != nil {
		return 0, p.failed(err)
	}
	return rows, nil
}

// journals are the endings of the files that belong to a SQLite file. Left beside another database, they would corrupt it.
var journals = []string{"-wal", "-shm", "-journal"}

// setAside renames a SQLite file with its journals, and returns the new path. That is at the top of the home, which no backup takes in.
func (p Place) setAside(path string) (string, error) {
	within, err := filepath.Rel(string(p.Home), path)
	if err != nil {
		return "", err
	}
	aside := home.Aside(p.Home.File(strings.ReplaceAll(within, string(filepath.Separator), "-")), time.Now())
	for _, ending := range append([]string{""}, journals...) {
		if err := os.Rename(path+ending, aside+ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return aside, nil
}
