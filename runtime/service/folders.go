package service

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
)

// folders are where an endpoint's settings may name files by path.
type folders []string

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// allowFolders refuses one that overlaps the home, where settings could otherwise name the store or the key.
func allowFolders(given []string, dir home.Dir) (allowed folders, err error) {
	realHome, err := filepath.EvalSymlinks(string(dir))
	if err != nil {
		return nil, err
	}
	for _, name := range given {
		folder, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(folder)
		if info, _ := os.Stat(folder); err != nil || info == nil || !info.IsDir() || name == "" {
			return nil, fmt.Errorf("--allow-folder %q is not a folder that the runtime can reach; create it, or check its name", name)
		}
		if within(resolved, realHome) || within(realHome, resolved) {
			return nil, fmt.Errorf("--allow-folder %s overlaps the home, %s, which holds the store and the key; choose a folder beside it", name, dir)
		}
		allowed = append(allowed, folder)
	}
	return allowed, nil
}

// holding goes by the path's text. Whoever opens the file keeps links from leading out of the folder.
func (f folders) holding(at api.Path, path string) (string, error) {
	for _, folder := range f {
		if within(folder, path) {
			return folder, nil
		}
	}
	return "", api.Errorf(api.Forbidden, at, "%q is not under one of the runtime's allowed folders; give a name alone, or have the operator add its folder to --allow-folder", path)
}
