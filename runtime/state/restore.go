package state

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"

	"github.com/tagsync/terraform-provider-tagsync/runtime/store"
)

// Restored is the result of Restore.
type Restored struct {
	Manifest
	// KeptStages are those that the home already had, with all of the backup's values. They may hold later ones that the source has lost.
	KeptStages []string `json:"kept_stages"`
	// StagesSetAside are the home's own that lacked some, by their new paths.
	StagesSetAside []string `json:"stages_set_aside,omitzero"`
	// SetAside is the SQLite store that was replaced, if any.
	SetAside string `json:"set_aside,omitzero"`
}

// RestoreOptions are the choices that could do harm.
type RestoreOptions struct {
	// Replace sets the home's own store aside, even if it is in use or cannot be read.
	Replace bool
	// KeepTokens restores the tokens, with any that have been revoked since.
	KeepTokens bool
}

// Restore puts a backup in place, whichever database it was made from. It deletes nothing: a database
// must be empty, and the home's own store is set aside.
func (p Place) Restore(ctx context.Context, file string, options RestoreOptions, log *slog.Logger) (r Restored, err error) {
	h, err := p.lockHome(ctx)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, h.Release()) }()
	if !options.Replace {
		if used, err := p.inHome().used(ctx); used || err != nil {
			return r, fmt.Errorf("%s exists; add --replace to set it aside, or choose another --home", p.inHome())
		}
		if err := p.inHome().Check(ctx); err != nil && p.Database == "" {
			return r, fmt.Errorf("%w, or add --replace to go back to SQLite", err)
		}
	}
	work := p.Home.File("restoring")
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	if r.Manifest, err = unpack(ctx, file, work, options.KeepTokens); err != nil {
		return r, fmt.Errorf("read the backup %s: %w", file, err)
	}
	// The stages go first, so that no store ever vouches for values that are not there.
	if err := p.restoreStages(ctx, &r, work); err != nil {
		return r, err
	}
	unpacked, own := filepath.Join(work, storeFile), p.Home.File(storeFile)
	if p.Database != "" {
		if _, err := h.fill(ctx, p, unpacked, log); err != nil {
			return r, err
		}
	}
	had := exists(own)
	aside, err := p.setAside(own)
	if had {
		r.SetAside = aside
	}
	if err == nil && p.Database == "" {
		err = os.Rename(unpacked, own)
	}
	if err != nil {
		return r, err
	}
	return r, p.remember(h)
}

// unpack fills a folder with a backup's files, and marks its store as restored.
func unpack(ctx context.Context, file, work string, keepTokens bool) (m Manifest, err error) {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return m, errors.New("it is cut short, or was not made by `tagsync backup`")
	} else if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	if text, err := fs.ReadFile(archive, manifestFile); err != nil || json.Unmarshal(text, &m) != nil {
		return m, errors.New("it is damaged, or was not made by `tagsync backup`")
	}
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(filepath.Join(work, stageFolder), 0o700)); err != nil {
		return m, err
	}
	names := []string{storeFile}
	for _, name := range m.Stages {
		if name != filepath.Base(name) || !filepath.IsLocal(name) {
			return m, fmt.Errorf("%q is not the name of a stage file", name)
		}
		names = append(names, path.Join(stageFolder, name))
	}
	for _, name := range names {
		if err := extract(archive, name, filepath.Join(work, name)); err != nil {
			return m, fmt.Errorf("%s: %w", name, err)
		}
	}
	s, err := store.Open(ctx, store.SQLite, filepath.Join(work, storeFile))
	if err != nil {
		return m, err
	}
	return m, errors.Join(s.MarkRestored(ctx, m.MadeAt, keepTokens), s.Close())
}

func extract(archive fs.FS, name, to string) error {
	in, err := archive.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(create(to, func(out io.Writer) error {
		_, err := io.Copy(out, in)
		return err
	}), in.Close())
}
