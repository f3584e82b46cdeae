// Package postgres gives tests databases on a real PostgreSQL server of their own.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
)

var (
	shared      server
	startShared = sync.OnceValue(shared.start)
)

// Run runs a package's tests, and then stops the server if one of them started it.
// A package that calls Database needs:
//
//	func TestMain(m *testing.M) { os.Exit(postgres.Run(m)) }
func Run(m *testing.M) int {
	code := m.Run()
	if err := shared.stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stop PostgreSQL:", err)
		return 1
	}
	return code
}

// Database returns the URL of a new, empty database.
func Database(t testing.TB) string {
	t.Helper()
	err := startShared()
	if errors.Is(err, errNotInstalled) {
		testenv.Missing(t, err.Error())
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err == nil {
		err = create(t.Context(), name)
	}
	if err != nil {
		t.Fatalf("prepare PostgreSQL: %v", err)
	}
	return shared.url(name)
}

func create(ctx context.Context, name string) error {
	conn, err := pgx.Connect(ctx, shared.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	return errors.Join(err, conn.Close(ctx))
}
