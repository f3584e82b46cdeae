package state

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/sqldb"
	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

const manifestFile = "backup.json"

// Manifest describes a backup: a zip file with this, and the store and the stages as SQLite files.
type Manifest struct {
	Version string    `json:"version"`
	MadeAt  time.Time `json:"made_at"`
	// Stages holds the names of the stage files.
	Stages []string `json:"stages"`
}

// Backup writes a new file, whether or not a runtime is running. It leaves out the key, so that the file gives no secret away.
func (p Place) Backup(ctx context.Context, file string) (m Manifest, err error) {
	if exists(file) {
		return m, fmt.Errorf("%s exists; name a new file", file)
	}
	if err := p.Check(ctx); err != nil {
		return m, err
	}
	if m.Stages, err = p.stages(); err != nil {
		return m, err
	}
	m.Version, m.MadeAt = api.Version, time.Now().UTC()
	work, err := os.MkdirTemp(filepath.Dir(file), ".tagsync-backup-")
	if err != nil {
		return m, fmt.Errorf("cannot write to %s: %w", filepath.Dir(file), errors.Unwrap(err))
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	partial := filepath.Join(work, "backup.zip")
	if err := create(partial, func(out io.Writer) error { return p.archive(ctx, zip.NewWriter(out), m, work) }); err != nil {
		return m, err
	}
	return m, os.Rename(partial, file)
}

func (p Place) stages() ([]string, error) {
	entries, err := os.ReadDir(p.Home.File(stageFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []string{}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !slices.ContainsFunc(journals, func(ending string) bool { return strings.HasSuffix(entry.Name(), ending) }) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func (p Place) archive(ctx context.Context, archive *zip.Writer, m Manifest, work string) error {
	entry := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.MadeAt}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	add := func(name string, snapshot func(to string) error) error {
		copied := filepath.Join(work, "snapshot.db")
		out, err := entry(name)
		if err == nil {
			err = snapshot(copied)
		}
		if err != nil {
			return err
		}
		in, err := os.Open(copied)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, in)
		return errors.Join(err, in.Close(), os.Remove(copied))
	}
	// The store goes first, so that each stage has at least the values that it is recorded to have.
	if err := add(storeFile, func(to string) error { return p.snapshot(ctx, to) }); err != nil {
		return err
	}
	for _, name := range m.Stages {
		stage := p.Home.File(stageFolder, name)
		if err := add(path.Join(stageFolder, name), func(to string) error { return sqldb.Snapshot(ctx, stage, to) }); err != nil {
			return fmt.Errorf("back up %s: %w", stage, err)
		}
	}
	out, err := entry(manifestFile)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(out).Encode(m), archive.Close())
}

// snapshot writes the store as it is at one instant to a new SQLite file.
func (p Place) snapshot(ctx context.Context, to string) (err error) {
	from, created, err := p.look(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	switch {
	case !created:
		return fmt.Errorf("there is no store in %s; check --home and --database", p)
	case p.Database == "":
		return sqldb.Snapshot(ctx, p.Home.File(storeFile), to)
	}
	copied, err := store.Open(ctx, store.SQLite, to)
	if err != nil {
		return err
	}
	_, err = copied.Fill(ctx, from)
	return errors.Join(err, copied.Close())
}

// create makes a private file, and returns once it is durable.
func create(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}
