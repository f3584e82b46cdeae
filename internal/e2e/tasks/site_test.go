package tasks

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"flag"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/cli"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run than there are cores. The command line still overrides it.
	_ = flag.Set("test.parallel", "10")
	m.Run()
}

// site is a plant and a runtime, with a pattern and a task that a test edits before it applies them.
type site struct {
	t *testing.T
	*plant.Plant
	runtime *plant.Runtime
	pattern api.Pattern
	task    api.Task
	began   time.Time
}

// newSite has uncompressed tags. Its task verifies nothing in the background, which would hide a fault in what is tested.
func newSite(t *testing.T, tags ...string) *site { return newSiteWith(t, nil, tags...) }

func newSiteWith(t *testing.T, quirks []string, tags ...string) *site {
	t.Parallel()
	s := &site{
		t: t, Plant: plant.NewWith(t, pi.Config{Quirks: quirks, ChannelInterval: 100 * time.Millisecond}, cdf.Config{}), runtime: plant.NewRuntime(t),
		pattern: plant.Pattern(), task: plant.Task(), began: time.Now().Truncate(time.Second),
	}
	s.task.PollInterval, s.task.VerifyValuesPerSecond = new("300ms"), new(0)
	for _, name := range tags {
		s.addPoint(pi.Point{Name: name})
	}
	s.runtime.PutEndpoint(s.SourceEndpoint())
	s.runtime.PutEndpoint(s.DestinationEndpoint())
	return s
}

const day = 24 * time.Hour

func (s *site) addPoint(p pi.Point) {
	s.t.Helper()
	if p.Created.IsZero() {
		p.Created = s.ago(365 * day)
	}
	plant.Must(s.t, s.PI.AddPoint(p))
}

// ago counts from the start of the test, so that a test can name one time twice.
func (s *site) ago(d time.Duration) time.Time { return s.began.Add(-d) }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// fill gives a tag the values 1, 2 and so on, at those ages.
func (s *site) fill(tag string, ages ...time.Duration) {
	s.t.Helper()
	for i, age := range ages {
		s.insert(tag, s.ago(age), float64(i+1))
	}
}

func (s *site) insert(tag string, at time.Time, value any) {
	s.t.Helper()
	plant.Must(s.t, s.PI.Insert(tag, pi.Event{Time: at, Value: value}))
}

func (s *site) replace(tag string, at time.Time, value float64) {
	s.t.Helper()
	plant.Must(s.t, s.PI.Replace(tag, pi.Event{Time: at, Value: value}))
}

func (s *site) remove(tag string, at time.Time) {
	s.t.Helper()
	plant.Must(s.t, s.PI.Remove(tag, pi.Event{Time: at}))
}

// send sends a value as an interface does, and returns its time.
func (s *site) send(tag string, value float64) time.Time {
	s.t.Helper()
	// Each gets a millisecond of its own, as CDF holds one value in each.
	at := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(at))
	plant.Must(s.t, s.PI.Snapshot(tag, pi.Event{Time: at, Value: value}))
	return at
}

// start applies the pattern and the task.
func (s *site) start() {
	s.t.Helper()
	s.runtime.Apply(s.pattern)
	s.runtime.PutTask(s.task)
}

// follow is start, and returns once the history is copied and nothing is being repaired.
func (s *site) follow() {
	s.t.Helper()
	s.start()
	s.awaitCalm()
}

// try runs a command, and returns its exit code and all that it printed.
func (s *site) try(ctx context.Context, args ...string) (int, string) {
	var output strings.Builder
	return s.run(ctx, args, &output, &output), output.String()
}

func (s *site) run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Run(ctx, append(args, "--address", s.runtime.Address), strings.NewReader(""), stdout, stderr)
}

// tagsync ends the test unless the command exits with the code. Its limit only keeps a command that hangs from holding up the test.
func (s *site) tagsync(code int, args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	got, output := s.try(ctx, args...)
	if s.t.Logf("tagsync %s\n%s", strings.Join(args, " "), output); got != code || ctx.Err() != nil {
		s.t.Fatalf("it exits %d, want %d; timed out: %v", got, code, ctx.Err() != nil)
	}
	return output
}

func decoded[T any](s *site, code int, args ...string) (reply T) {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	if got := s.run(s.t.Context(), append(args, "--json"), &stdout, &stderr); got != code {
		s.t.Fatalf("tagsync %q exits %d, want %d\n%s%s", args, got, code, &stdout, &stderr)
	}
	plant.Must(s.t, json.Unmarshal(stdout.Bytes(), &reply))
	return reply
}

// table returns the CSV that a command prints.
func (s *site) table(code int, args ...string) [][]string {
	s.t.Helper()
	records, err := csv.NewReader(strings.NewReader(s.tagsync(code, append(args, "--csv")...))).ReadAll()
	plant.Must(s.t, err)
	return records
}
