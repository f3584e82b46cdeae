package embedded

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// copyIntoHome returns a copy of this program to run, since one that is running inside .terraform cannot be upgraded.
func copyIntoHome(dir home.Dir) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	path := dir.File("bin", api.Version+"-"+api.Hash(info.Size(), info.ModTime().UnixNano())[:8], "tagsync")
	if _, err := os.Stat(path + executableSuffix); err == nil {
		return path + executableSuffix, nil
	}
	if err := os.RemoveAll(dir.File("bin")); err != nil {
		return "", err
	}
	return CopyProgram(path)
}

// CopyProgram copies this program to path, plus the platform's suffix, and returns
// the result. It renames the copy into place, so that nobody runs half of one.
func CopyProgram(path string) (string, error) {
	path += executableSuffix
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	source, err := os.Open(self)
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	target, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Sync(), target.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(target.Name(), path)
}
