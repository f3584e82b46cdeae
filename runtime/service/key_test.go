package service_test

import (
	"database/sql"
	"encoding/base64"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

func keyOf(letter string) string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

func readKey(t *testing.T, r *plant.Runtime) string {
	t.Helper()
	key, err := os.ReadFile(r.Home.File("secret.key"))
	plant.Must(t, err)
	return string(key)
}

func stopped(r *plant.Runtime, keys service.Keys) service.Config {
	r.Stop()
	return service.Config{Home: r.Home, Keys: keys, Log: slog.New(slog.DiscardHandler)}
}

// worksWith restarts the runtime, and plans with both stored secrets.
func worksWith(r *plant.Runtime, keys service.Keys) {
	r.Stop()
	r.Config.Keys = keys
	r.Start()
	r.Plan(plant.Pattern())
}

func TestAWrongOrMissingKeyStopsTheStart(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	file := r.Home.File("secret.key")
	plant.Contains(t, refusedStart(t, stopped(r, service.Keys{Current: keyOf("x")})), "TAGSYNC_KEY is the wrong key")
	worksWith(r, service.Keys{})

	config := stopped(r, service.Keys{})
	plant.Must(t, os.WriteFile(file, []byte("\ufeff"+keyOf("x")+"\r\n"), 0o600))
	plant.Contains(t, refusedStart(t, config), file+" is the wrong key", "tagsync key reset")
	plant.Must(t, os.Remove(file))
	for _, forget := range []bool{false, true} {
		plant.Contains(t, refusedStart(t, config), "is missing", "Restore "+file)
		endpoints, err := service.ResetKey(t.Context(), config, forget)
		plant.Must(t, err)
		plant.Equal(t, "endpoints", endpoints, []string{"cloud", "plant"})
	}
	r.Start()
	_, err := r.TryPlan(plant.Pattern())
	plant.WantError(t, err, api.EndpointFailed, "source", "cannot be decrypted", "apply the endpoint with its secret")
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	worksWith(r, service.Keys{})
}

func TestTheKeyMovesBetweenFileAndVariable(t *testing.T) {
	t.Parallel()
	_, r := plant.Connected(t, "A")
	first := readKey(t, r)
	plant.Must(t, os.Remove(r.Home.File("secret.key")))
	worksWith(r, service.Keys{Current: first})
	worksWith(r, service.Keys{Current: keyOf("b"), Old: first})
	worksWith(r, service.Keys{Current: keyOf("b")})
	_, err := r.RotateKey(t.Context())
	plant.WantError(t, err, api.Conflict, "", "TAGSYNC_OLD_KEY")
	if _, err := os.Stat(r.Home.File("secret.key")); err == nil {
		t.Error("a key was written to the home")
	}
	plant.Contains(t, refusedStart(t, stopped(r, service.Keys{Current: first})), "wrong key")
	worksWith(r, service.Keys{Old: keyOf("b")})
	worksWith(r, service.Keys{})
}

func TestRotation(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	for i, rotate := range []func() (api.KeyRotation, error){
		func() (api.KeyRotation, error) {
			defer r.Plan(plant.Pattern())
			return r.RotateKey(t.Context())
		},
		func() (api.KeyRotation, error) { return service.RotateKey(t.Context(), stopped(r, service.Keys{})) },
	} {
		before := readKey(t, r)
		rotation, err := rotate()
		plant.Must(t, err)
		plant.Equal(t, "endpoints", rotation.Endpoints, 2)
		retired, _ := filepath.Glob(r.Home.File("secret.key.*.old"))
		plant.Equal(t, "former keys", len(retired), i+1)
		former, err := os.ReadFile(retired[i])
		plant.Must(t, err)
		plant.Equal(t, "the key that older backups need", string(former), before)
		plant.Contains(t, refusedStart(t, stopped(r, service.Keys{Current: before})), "wrong key")
		worksWith(r, service.Keys{})
	}
	verdict, err := r.CheckEndpoint(t.Context(), api.EndpointCheck{Endpoint: p.SourceEndpoint(), Stored: "plant"})
	plant.Must(t, err)
	plant.Equal(t, "a plan shows a change", verdict.Changed, false)
}

// A rotation that fails at a step leaves on disk what a crash there would, as it cleans nothing up.
func TestRotationSurvivesBeingCutAtEachStep(t *testing.T) {
	t.Parallel()
	failAt := func(event, endpoint string) string {
		return `CREATE TRIGGER cut ` + event + ` UPDATE ON resources WHEN NEW.name = '` + endpoint + `' BEGIN SELECT RAISE(FAIL, 'cut'); END`
	}
	for _, test := range []struct{ name, trigger string }{
		{"while the new key is written", ""},
		{"before the first secret", failAt("BEFORE", "cloud")},
		{"between two secrets", failAt("BEFORE", "plant")},
		{"after the last secret", failAt("AFTER", "plant")},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			_, r := plant.Connected(t, "A")
			before := readKey(t, r)
			if test.trigger == "" {
				plant.Must(t, os.WriteFile(r.Home.File("secret.key.next.new"), []byte("half a k"), 0o600))
				worksWith(r, service.Keys{})
				_, err := r.RotateKey(t.Context())
				plant.Must(t, err)
			} else {
				db, err := sql.Open("sqlite", r.Home.File("tagsync.db")+"?_pragma=busy_timeout(60000)")
				plant.Must(t, err)
				defer db.Close()
				_, err = db.ExecContext(t.Context(), test.trigger)
				plant.Must(t, err)
				// The second try must not lose the key of the first.
				for range 2 {
					_, err = r.RotateKey(t.Context())
					plant.WantError(t, err, api.Internal, "", "cut")
					r.Plan(plant.Pattern())
				}
				plant.Equal(t, "the key in the meantime", readKey(t, r), before)
				_, err = db.ExecContext(t.Context(), `DROP TRIGGER cut`)
				plant.Must(t, err)
			}
			worksWith(r, service.Keys{})
			worksWith(r, service.Keys{Current: readKey(t, r)})
			plant.Contains(t, refusedStart(t, stopped(r, service.Keys{Current: before})), "wrong key")
		})
	}
}
