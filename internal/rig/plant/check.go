package plant

import (
	"bytes"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test on a difference. It takes empty for nil.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains fails the test for each part that text lacks. Terraform wraps lines, so all white space counts as one space.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Await returns once done is true. Its limit only keeps a broken test from hanging.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// NoSecretIn fails the test if content holds one of the plant's secrets, plain or as it travels.
func NoSecretIn(t testing.TB, what string, content []byte) {
	t.Helper()
	basic := func(name, secret string) string {
		return base64.StdEncoding.EncodeToString([]byte(name + ":" + secret))
	}
	for _, form := range []string{Password, ClientSecret, basic(Username, Password), basic(ClientID, ClientSecret)} {
		if bytes.Contains(content, []byte(form)) {
			t.Errorf("%s holds the secret %s", what, form)
		}
	}
}

// NoSecretUnder is NoSecretIn for each file below dir. It returns the names of those it read.
func NoSecretUnder(t testing.TB, dir string) (names []string) {
	t.Helper()
	Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		// Windows lets nobody read a file that is locked.
		if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, ".lock") || strings.HasSuffix(path, "-shm") {
			return err
		}
		content, err := os.ReadFile(path)
		NoSecretIn(t, path, content)
		names = append(names, entry.Name())
		return err
	}))
	return names
}
