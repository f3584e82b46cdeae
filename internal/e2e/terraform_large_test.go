package e2e

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// afterCreates lets so many requests to create tags through. It carries out one more, but hands its reply, and every later one, to then.
func (s *site) afterCreates(requests int, then http.HandlerFunc) (reached <-chan struct{}) {
	var mu sync.Mutex
	done := make(chan struct{})
	s.Destination.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/timeseries") {
			s.CDF.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		requests--
		left := requests
		if left >= 0 {
			s.CDF.ServeHTTP(w, r)
		} else if left == -1 {
			s.CDF.ServeHTTP(httptest.NewRecorder(), r)
			close(done)
		}
		if mu.Unlock(); left < 0 {
			then(w, r)
		}
	})
	return done
}

// applyUntil applies the saved plan, calls stop when its creates have stalled, and returns the output of the failed apply.
func (s *site) applyUntil(requests int, stop func(terraform *os.Process)) string {
	s.t.Helper()
	reached := s.afterCreates(requests, plant.Stall)
	var output strings.Builder
	cmd := s.Command(s.t.Context(), s.Terraform, "apply", "plan")
	cmd.Stdout, cmd.Stderr = &output, &output
	plant.Must(s.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-reached:
		stop(cmd.Process)
	case err := <-ended:
		s.t.Fatalf("the apply ended too soon: %v\n%s", err, &output)
	}
	if <-ended == nil {
		s.t.Fatalf("the apply succeeded:\n%s", &output)
	}
	return output.String()
}

func (s *site) stateBytes() int64 {
	s.t.Helper()
	info, err := os.Stat(filepath.Join(s.Dir, "terraform.tfstate"))
	plant.Must(s.t, err)
	return info.Size()
}

const mostStateBytes = 1_000_000

func TestTerraformApplyOf50000TagsThatIsCutShortLosesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another on Windows")
	}
	t.Parallel()
	const tags = 50_000
	s := newSite(t)
	for i := range tags {
		s.AddTags(fmt.Sprintf("T%05d", i))
	}
	s.config.Task = nil
	made := int64(-1)
	plansJustTheRest := func(after string) api.Changes {
		t.Helper()
		s.Destination.Restore()
		s.terraform("plan", "-out=plan")
		before, c := made, s.shown("plan").Changes
		if made = s.CDF.Stats().Series; made <= before || made >= tags {
			t.Fatalf("after %s, %d tags exist, and before it %d did", after, made, before)
		}
		plant.Equal(t, "creates, adoptions, updates and orphans after "+after, []int{c.CreateCount, c.AdoptCount, c.UpdateCount, c.OrphanCount}, []int{tags - int(made), 0, 0, 0})
		return c
	}
	plansJustTheRest("nothing")

	plant.Contains(t, s.applyUntil(12, func(terraform *os.Process) {
		progress, err := s.Client().ApplyProgress(t.Context(), "boilers")
		plant.Must(t, errors.Join(err, terraform.Signal(os.Interrupt)))
		plant.Equal(t, "progress after one step of five", progress.Done, 0.2)
	}), "Interrupt received")
	plansJustTheRest("an interrupt")

	s.afterCreates(11, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"code": 403, "message": "Quota exceeded"}}`, http.StatusForbidden)
	})
	plant.Contains(t, s.run(1, s.Terraform, "apply", "plan"), "Quota exceeded", "plan again to see the rest")
	plansJustTheRest("a refusal")

	s.applyUntil(3, func(*os.Process) {
		process, err := os.FindProcess(s.runtime().PID)
		plant.Must(t, err)
		plant.Must(t, process.Kill())
	})
	rest := plansJustTheRest("the runtime's death")

	rows, err := csv.NewReader(strings.NewReader(s.run(2, s.Program, strings.Fields(api.ListCommand(rest.Digest))[1:]...))).ReadAll()
	plant.Must(t, err)
	plant.Equal(t, "rows behind the digest", len(rows)-1, rest.CreateCount)

	s.terraform("apply", "plan")
	if size := s.stateBytes(); size >= mostStateBytes {
		t.Errorf("the state has %d bytes", size)
	}
	s.plansNothing()
	plant.Equal(t, "destination tags", s.CDF.Stats().Series, tags)
	var audit []api.AuditEntry
	plant.Must(t, json.Unmarshal([]byte(s.run(0, s.Program, "audit", "--kind=tag", "--json")), &audit))
	entries, named := map[string]int{}, map[string]bool{}
	for _, e := range audit {
		entries[e.Action+" by "+e.Trigger]++
		named[e.Tag] = true
	}
	plant.Equal(t, "the audit trail", entries, map[string]int{"create by apply": tags})
	plant.Equal(t, "tags in the audit trail", len(named), tags)
}

func TestTerraformStateStaysSmallWithLongTexts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.config.Task = nil
	// JSON writes each of these characters as six.
	long := strings.Repeat("<&>", 60)
	var theirs []plant.Series
	for i := range 1000 {
		name := fmt.Sprintf("%04d%s", i, long)
		plant.Must(t, s.PI.AddPoint(pi.Point{Name: "DRIFTS" + name, Descriptor: "new" + long}))
		s.AddTags("MISSING" + name)
		theirs = append(theirs, plant.Series{ExternalID: "pi:DRIFTS" + name, Name: long, Description: "old" + long})
	}
	s.CreateSeries(theirs...)
	s.terraform("plan", "-out=plan")
	c := s.shown("plan").Changes
	s.terraform("apply", "plan")
	if size := s.stateBytes(); size >= mostStateBytes || min(len(c.Create), len(c.Update), len(c.Adopt)) == 0 {
		t.Errorf("the state has %d bytes, and lists %d creates, %d updates and %d adoptions", size, len(c.Create), len(c.Update), len(c.Adopt))
	}
	plant.Contains(t, c.More, "more not listed here", c.Digest)
	plant.Equal(t, "destination tags", s.CDF.Stats().Series, 2000)
	s.plansNothing()
}
