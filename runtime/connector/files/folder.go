package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
)

const roomSuffix = ".writer"

// folder is a store on this machine.
type folder struct {
	// path leads from root, which no link may lead out of.
	root, path string
	given      string
	limiter    *transport.Limiter
}

// InFolder returns the tables in a folder, which is given from root or as a full path under it. It touches neither.
func InFolder(root, given, scratch string, limiter *transport.Limiter) *Tables {
	relative := given
	if filepath.IsAbs(given) {
		relative, _ = filepath.Rel(root, given) // both are absolute
	}
	return &Tables{store: &folder{root, filepath.ToSlash(relative), filepath.Clean(given), limiter}, scratch: scratch}
}

func (f *folder) String() string { return filepath.Join(f.root, f.path) }

// scope leaves out the home, which can move, and the case, which some file systems ignore.
func (f *folder) scope() string { return "folder " + strings.ToLower(f.given) }

// within gives do the path of an object from the root. A root that is gone, such as a share, does not pass for an empty one.
func (f *folder) within(ctx context.Context, name string, do func(root *os.Root, at string) error) (err error) {
	defer func(sent time.Time) { f.limiter.Note(ctx, sent, unlessAbsent(err)) }(time.Now())
	root, err := os.OpenRoot(f.root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s no longer exists", f.root)
	} else if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // it was only used to find files
	if err := ctx.Err(); err != nil {
		return err
	}
	return do(root, path.Join(f.path, name))
}

func (f *folder) connect(ctx context.Context) error {
	err := f.within(ctx, "", func(root *os.Root, at string) error {
		info, err := root.Stat(at)
		if err == nil && !info.IsDir() {
			return errors.New("it is a file")
		}
		return unlessAbsent(err)
	})
	if err != nil && ctx.Err() == nil {
		return connector.Blame(api.Path{"folder"}, "cannot use %s: %w. Check the folder, or name another", f, err)
	}
	return err
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f *folder) list(ctx context.Context, under string) (names []string, err error) {
	err = f.within(ctx, under, func(root *os.Root, at string) error {
		return fs.WalkDir(root.FS(), at, func(found string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, path.Join(under, strings.TrimPrefix(found, at)))
			}
			return unlessAbsent(err)
		})
	})
	return names, err
}

func (f *folder) stat(ctx context.Context, name string) (o object, err error) {
	err = f.within(ctx, name, func(root *os.Root, at string) error {
		info, err := root.Stat(at)
		if err == nil {
			o = object{name, fmt.Sprint(info.ModTime(), info.Size())}
		}
		return err
	})
	return o, err
}

func (f *folder) get(ctx context.Context, o object, to io.Writer) error {
	return f.within(ctx, o.name, func(root *os.Root, at string) error {
		file, err := root.Open(at)
		if err != nil {
			return err
		}
		_, err = io.Copy(to, file)
		return cmp.Or(err, file.Close())
	})
}

// admit removes the rooms of earlier writers, with whatever they were about to move into place.
func (f *folder) admit(ctx context.Context, room string) error {
	return f.within(ctx, room, func(root *os.Root, at string) error {
		if err := makeFolder(root, at); err != nil {
			return err
		}
		entries, err := fs.ReadDir(root.FS(), path.Dir(at))
		for _, entry := range entries {
			if other := path.Join(path.Dir(at), entry.Name()); err == nil && other != at && strings.HasSuffix(other, roomSuffix) {
				err = root.RemoveAll(other)
			}
		}
		return err
	})
}

func (f *folder) put(ctx context.Context, old object, room string, body *io.SectionReader) error {
	return f.stream(ctx, old, room, func(to io.Writer) error {
		_, err := io.Copy(to, body)
		return err
	})
}

func (f *folder) stream(ctx context.Context, old object, room string, write func(io.Writer) error) error {
	return f.within(ctx, old.name, func(root *os.Root, at string) error {
		if err := makeFolder(root, path.Dir(at)); err != nil {
			return err
		}
		unfinished := path.Join(f.path, room, rand.Text())
		file, err := root.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			err = cmp.Or(write(file), file.Sync(), file.Close())
		}
		if err == nil {
			err = root.Rename(unfinished, at)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return connector.ErrSuperseded
		} else if err != nil {
			_ = root.Remove(unfinished) // the next Open does too
			return err
		}
		return syncFolder(root, path.Dir(at))
	})
}

func (f *folder) remove(ctx context.Context, name string) error {
	return f.within(ctx, name, func(root *os.Root, at string) error {
		if err := root.Remove(at); err != nil {
			return unlessAbsent(err)
		}
		return syncFolder(root, path.Dir(at))
	})
}

// makeFolder makes a folder and its parents so that they outlast a power cut.
func makeFolder(root *os.Root, at string) error {
	if _, err := root.Stat(at); !errors.Is(err, fs.ErrNotExist) || at == "." {
		return err
	}
	if err := makeFolder(root, path.Dir(at)); err != nil {
		return err
	}
	if err := root.Mkdir(at, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(root, path.Dir(at))
}

// syncFolder does nothing on Windows, which cannot sync one.
func syncFolder(root *os.Root, at string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	opened, err := root.Open(at)
	if err != nil {
		return err
	}
	return cmp.Or(opened.Sync(), opened.Close())
}
