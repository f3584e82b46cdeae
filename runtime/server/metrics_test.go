package server_test

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// replicating returns a way to scrape a runtime that has copied three values, and was throttled once.
func replicating(t *testing.T) (*plant.Runtime, func() []byte) {
	p, r := plant.New(t, "SECRET.TAG", "B"), plant.NewSharedRuntime(t)
	var throttled atomic.Bool
	p.Destination.Intercept(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/timeseries/data") && !throttled.Swap(true) {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		p.Destination.Server.ServeHTTP(w, request)
	})
	p.Record("B", time.Hour, 1, 2, 3)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	r.PutEndpoint(api.Endpoint{Name: "local", Stage: &api.Stage{}})
	r.PutView(plant.View())
	p.LoadExampleModel()
	sync := plant.AssetSync()
	sync.Destination, sync.DestinationPath, sync.CreateMissing = "cloud", "Acme", nil
	plan, err := r.TryPlanAssets(sync)
	plant.Must(t, err)
	_, err = r.TryApplyAssets(sync, plan)
	plant.Must(t, err)
	token := r.Token("prometheus", api.RoleRead)
	scrape := func() []byte {
		status, page := send(t, http.MethodGet, r.URL()+api.RouteMetrics, token)
		plant.Equal(t, "status", status, http.StatusOK)
		return page
	}
	plant.Await(t, "the values to be counted, and verified", func() bool {
		page := string(scrape())
		return strings.Contains(page, `tagsync_task_values_total{action="copied",task="feed"} 3`) && strings.Contains(page, "last_verified") &&
			strings.Contains(page, `tagsync_task_state{state="following",task="feed"} 1`) && strings.Contains(page, `tagsync_view_tags{state="current",view="raw"} 2`) &&
			strings.Contains(page, "view_last_poll")
	})
	return r, scrape
}

func promtool(t *testing.T, input []byte, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		testenv.Missing(t, "needs promtool, from Prometheus")
	}
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Stdin = bytes.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	r, scrape := replicating(t)
	page := scrape()
	plant.Contains(t, string(page), "tagsync_store_up 1",
		`tagsync_endpoint_requests_total{endpoint="cloud",result="throttled"} 1`, `tagsync_endpoint_requests_total{endpoint="plant",result="throttled"} 0`,
		`tagsync_pattern_tags{pattern="boilers",state="found"} 2`, `tagsync_task_tags{state="current",task="feed"} 2`,
		`tagsync_task_backfill_ratio{task="feed"} 1`, `tagsync_asset_sync_objects{asset_sync="model",state="missing"} 6`)
	plant.Equal(t, "a tag is named", bytes.Contains(page, []byte("SECRET.TAG")), false)

	served, named := regexp.MustCompile(`(?m)^# TYPE (tagsync_\w+)`), regexp.MustCompile(`tagsync_\w+`)
	read := func(path string) string {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
		plant.Must(t, err)
		return string(text)
	}
	guide := read("templates/guides/monitoring.md")
	for _, name := range named.FindAllString(read("examples/monitoring/alerts.yml"), -1) {
		plant.Contains(t, guide, "`"+name+"`")
		if !slices.Contains([]string{"tagsync_node_up", "tagsync_work_waiting", "tagsync_temporal_up"}, name) { // Only a cluster has these.
			plant.Contains(t, string(page), "# TYPE "+name+" ")
		}
	}
	for _, match := range served.FindAllStringSubmatch(string(page), -1) {
		plant.Contains(t, guide, "`"+match[1]+"`")
	}

	plant.Must(t, r.Tasks().Delete(t.Context(), "feed"))
	plant.Equal(t, "a destroyed task has series", bytes.Contains(scrape(), []byte("tagsync_task_")), false)
	t.Run("promtool finds no fault", func(t *testing.T) { promtool(t, page, "check", "metrics") })
}

func TestAlertRulesFireOnlyForWhatIsWrong(t *testing.T) {
	t.Parallel()
	promtool(t, nil, "test", "rules", "testdata/alerts_test.yml")
}
