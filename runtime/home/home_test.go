//go:build unix

package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv(Variable, "from-variable")
	for given, want := range map[string]string{"": "from-variable", "given": "given"} {
		if got, err := Find(given); err != nil || got != Dir(filepath.Join(dir, want)) {
			t.Errorf("Find(%q) = %q, %v, want %q in %s", given, got, err, want, dir)
		}
	}
}

func TestLongHomesGetShortSocketsOfTheirOwn(t *testing.T) {
	const bindable = 103
	long := "/" + strings.Repeat("x", 200)
	if a, b := Dir(long+"a").Socket(), Dir(long+"b").Socket(); a == b || len(a) > bindable {
		t.Errorf("the sockets are %s and %s", a, b)
	}
}

func TestSharedFolderIsRefusedAndLeftAsItIs(t *testing.T) {
	const shared = 0o777 | fs.ModeSticky
	dir := t.TempDir()
	if err := os.Chmod(dir, shared); err != nil {
		t.Fatal(err)
	}
	if err := Dir(dir).Prepare(); err == nil || !strings.Contains(err.Error(), "shared by all users") {
		t.Errorf("Prepare = %v, want a refusal", err)
	}
	if info, err := os.Stat(dir); err != nil || info.Mode() != shared|fs.ModeDir {
		t.Errorf("the folder is now %v, %v", info, err)
	}
}
