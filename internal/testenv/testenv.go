// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the repository's root folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a vendor specification or plant data file. Their
// licences keep them out of the repository, in ../shared, so the test is
// skipped where that folder is absent.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{Root(), "..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s, which is kept outside the repository", filepath.Join(append([]string{"..", "shared"}, elem...)...))
	}
	return path
}

// Missing ends a test whose server or tool is not installed: it skips, but
// fails when CI=true, so that a pipeline cannot pass by testing less.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
