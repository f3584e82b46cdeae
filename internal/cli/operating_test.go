package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/state"
)

func TestDatabasePasswordIsNeverShown(t *testing.T) {
	isolate(t, home.Dir(t.TempDir()))
	closed := strings.TrimPrefix(plant.ClosedURL(t), "http://")
	for name, url := range map[string]string{
		"the server is down":         "postgres://me:hunter2@" + closed + "/db",
		"it is a parameter":          "postgres://me@" + closed + "/db?password=hunter2",
		"a parameter is wrong":       "postgres://me@" + closed + "/db?password=hunter2&sslmode=perhaps",
		"it has a slash":             "postgres://127.0.0.1:1/hunter2@" + closed + "/db",
		"it has a question mark":     "postgres://127.0.0.1:1?hunter2@" + closed + "/db",
		"it has a hash":              "postgres://127.0.0.1:1#hunter2@" + closed + "/db",
		"it has a stray percent":     "postgres://me:hunter2%zz@" + closed + "/db",
		"the URL is for another one": "mysql://me:hunter2@" + closed + "/db",
	} {
		t.Setenv(state.DatabaseVariable, url)
		for _, args := range [][]string{
			{"serve"}, {"serve", "--log-format=json"}, {"backup", filepath.Join(t.TempDir(), "b.zip")}, {"token", "list"},
			{"serve", "postgres://me:hunter2@" + closed + "/db"}, {"serve", "postgres://me@" + closed + "/db?password=hunter2"},
		} {
			if output := run(t, 1, args...); strings.Contains(output, "hunter2") {
				t.Errorf("when %s, %q prints %s", name, args, output)
			}
		}
	}
}

func TestFailureToStartIsALineOfTheLog(t *testing.T) {
	isolate(t, home.Dir(t.TempDir()))
	var line struct{ Level, Error string }
	plant.Must(t, json.Unmarshal([]byte(run(t, 1, "serve", "--log-format=json", "--keep-audit=90")), &line))
	plant.Contains(t, line.Level+" "+line.Error, "ERROR --keep-audit", "write it with its unit")

	file := filepath.Join(t.TempDir(), "tagsync.log")
	run(t, 1, "serve", "--log-file", file, "--keep-runs=soon")
	logged, err := os.ReadFile(file)
	plant.Must(t, err)
	plant.Contains(t, string(logged), "level=ERROR", "--keep-runs")
}

func TestRunsTellWhatEachDid(t *testing.T) {
	p, r := plant.Connected(t, "A", "B")
	isolate(t, r.Home)
	p.Record("A", time.Hour, 1, 2, 3)
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	r.AwaitCopied(3)
	plant.Contains(t, run(t, 0, "runs", "feed"), "task feed runtime task running copied 3 values")
	run(t, 0, "pause", "feed")
	plant.Contains(t, run(t, 0, "runs"), "task feed runtime task stopped copied 3 values", "apply succeeded create 2; then 2 of 2 tags found")

	p.Source.Cut()
	run(t, 0, "resume", "feed")
	var failed []api.Run
	plant.Await(t, "a second attempt", func() bool {
		failed = runJSON[[]api.Run](t, 0, "runs", "--outcome", "failed")
		return len(failed) > 0 && failed[0].Attempts > 1
	})
	plant.Contains(t, failed[0].Error, "read the source")
	plant.Contains(t, run(t, 1, "runs", "fed"), `no pattern, asset sync, task or view named "fed"`)
	plant.Contains(t, run(t, 1, "runs", "--kind", "endpoint"), "--kind")
}

func TestBackupHoldsNoSecretAndRestoreSaysWhatIsLeftToDo(t *testing.T) {
	_, r := plant.Connected(t)
	isolate(t, r.Home)
	file, restored := filepath.Join(t.TempDir(), "b.zip"), t.TempDir()
	plant.Contains(t, run(t, 0, "backup", file), "The key to the secrets is not in it")
	plant.Contains(t, run(t, 0, "restore", file, "--home", restored), "with its key", "terraform apply", "No token was restored")
	plant.Equal(t, "files", plant.NoSecretUnder(t, restored), []string{"tagsync.db"})
	plant.Contains(t, run(t, 1, "serve", "--home", restored), "the key to the stored secrets is missing")
}
