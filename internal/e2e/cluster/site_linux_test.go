package cluster

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/pi"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/temporal"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
)

// tagCount gives a task a shard for each of three nodes.
const tagCount = 300

// site is three nodes that copy a busy plant to CDF and to a second PI, which would keep a value that is written twice.
type site struct {
	*testing.T
	plant    *plant.Plant
	archive  *plant.Archive
	database *postgres.Server
	temporal *temporal.Server
	nodes    []*rig.Node
	// link is the first node's way to the database.
	link *link
	// The stage is on another server, where ending a lost node's connections to the store does not reach.
	stage    *plant.Stage
	stageURL string
	tags     []string
	// expandBefore is that of the tasks.
	expandBefore *string

	mu sync.Mutex
	// rounds counts the times that every tag has been given a value.
	rounds   int
	stopLoad func()
}

var began = time.Now().Add(-time.Hour).Truncate(time.Second)

func newSite(t *testing.T, tools rig.Tools) *site {
	s := &site{T: t, temporal: temporal.New(t), database: postgres.NewServer(t), archive: plant.NewArchive(t)}
	for i := range tagCount {
		s.tags = append(s.tags, fmt.Sprintf("T%03d", i))
	}
	s.plant = plant.NewWith(t, pi.Config{RateLimit: plant.Unhurried}, cdf.Config{}, s.tags...)
	cluster := rig.Cluster{Tools: tools, Dir: t.TempDir(), Database: s.database.URL(), Temporal: s.temporal.Address}
	database, err := url.Parse(s.database.URL())
	plant.Must(t, err)
	s.stageURL = postgres.Database(t)
	stage, err := url.Parse(s.stageURL)
	plant.Must(t, err)
	s.stage, s.link = plant.NewPostgresStage(t, stage, stage.Port()), newLink(t, database.Host)
	for number := 1; number <= 3; number++ {
		cluster := cluster
		if number == 1 {
			cluster.Database = strings.Replace(cluster.Database, database.Host, s.link.address, 1)
		}
		n, err := cluster.Node(number)
		plant.Must(t, err)
		n.Cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		t.Cleanup(func() {
			n.Kill()
			if log, _ := os.ReadFile(n.LogFile()); t.Failed() {
				t.Logf("%s said:\n%s", n.Name, log[max(0, len(log)-8000):])
			}
		})
		s.nodes = append(s.nodes, n)
	}
	// Together, since each may be the one to create the tables.
	var starting errgroup.Group
	for _, n := range s.nodes {
		starting.Go(func() error { return n.Start(t.Context()) })
	}
	plant.Must(t, starting.Wait())
	s.await(s.nodes[0], "all nodes to be up", func(status api.Status) bool {
		return !slices.ContainsFunc(status.Cluster.Nodes, func(n api.Node) bool { return n.State != api.NodeUp })
	})
	for _, e := range []api.Endpoint{s.plant.SourceEndpoint(), s.plant.DestinationEndpoint(), s.archive.Endpoint(), s.stage.Endpoint()} {
		e.Limits = &api.Limits{RequestsPerSecond: new(float64(plant.Unhurried))}
		_, err := s.nodes[0].Client().Endpoints().Put(t.Context(), "", api.Write[api.Endpoint]{Spec: e})
		plant.Must(t, err)
	}
	s.addRound()
	return s
}

// copyTo plans on one node, applies on the second, and creates the task on the third. No background verification hides a gap.
func (s *site) copyTo(destination string) {
	pattern, task := plant.Pattern(), plant.Task()
	pattern.Name, pattern.Destination = destination, destination
	task.Name, task.Pattern, task.PollInterval, task.VerifyValuesPerSecond = destination, destination, new("1s"), new(0)
	task.ExpandBefore = s.expandBefore
	preview, err := s.nodes[0].Client().Preview(s.Context(), api.PreviewRequest{Pattern: pattern, Pin: &api.Pin{Renew: true}})
	plant.Must(s, err)
	_, err = s.nodes[1].Client().Patterns().Put(s.Context(), "", api.Write[api.Pattern]{Spec: pattern, Digest: preview.Changes.Digest})
	plant.Must(s, err)
	_, err = s.nodes[2].Client().Tasks().Put(s.Context(), "", api.Write[api.Task]{Spec: task})
	plant.Must(s, err)
	s.awaitSpread(destination)
	// A shard that is lost before its first poll is on record leaves no gap to open an incident for.
	s.await(s.nodes[0], "each shard's first poll", func(status api.Status) bool {
		return !slices.ContainsFunc(status.Tasks, func(t api.TaskState) bool { return !t.CaughtUp })
	})
}

func timeOf(round int) time.Time { return began.Add(time.Duration(round) * time.Second) }

func (s *site) addRound() (rounds int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, tag := range s.tags {
		if err := s.plant.PI.Insert(tag, pi.Event{Time: timeOf(s.rounds), Value: float64(1000*s.rounds + i)}); err != nil {
			s.Error(err)
		}
	}
	s.rounds++
	return s.rounds
}

func (s *site) startLoad() {
	ctx, cancel := context.WithCancel(s.Context())
	var loading sync.WaitGroup
	loading.Go(func() {
		for wait.Sleep(ctx, time.Second) == nil {
			s.addRound()
		}
	})
	s.stopLoad = func() { cancel(); loading.Wait() }
	s.Cleanup(s.stopLoad)
}

// await passes over failures to get the status, as in an outage.
func (s *site) await(ask *rig.Node, what string, done func(api.Status) bool) {
	s.Helper()
	plant.Await(s, what, func() bool {
		time.Sleep(200 * time.Millisecond)
		status, err := ask.Client().Status(s.Context())
		return err == nil && done(status)
	})
}

func (s *site) awaitSpread(task string) {
	s.Helper()
	s.await(s.nodes[0], "a shard of "+task+" on each node", func(status api.Status) bool { return len(rig.Shards(status, task)) == 3 })
}

// awaitFlow returns once every tag has delivered to CDF a value that it got after the call.
func (s *site) awaitFlow(after string) {
	s.Helper()
	started, rounds := time.Now(), s.addRound()
	for _, tag := range s.tags {
		plant.Await(s, tag+" to flow after "+after, func() bool { return len(s.plant.Datapoints("pi:"+tag)) >= rounds })
	}
	s.Logf("all tags flow %.1f s after %s", time.Since(started).Seconds(), after)
}

// awaitEqual reads back both destinations, until each has exactly the source's values.
func (s *site) awaitEqual(destinations ...string) {
	s.Helper()
	read := map[string]func(tag string) []string{
		"cloud": func(tag string) (values []string) {
			for _, p := range s.plant.Datapoints("pi:" + tag) {
				values = append(values, fmt.Sprint(p.Timestamp, p.Value))
			}
			return values
		},
		"local":   func(tag string) []string { return numbers(s.stage.Events(tag)) },
		"central": func(tag string) []string { return numbers(s.archive.Events(tag)) },
	}
	for _, destination := range destinations {
		for _, tag := range s.tags {
			plant.Await(s, tag+" to be the same in "+destination, func() bool { return slices.Equal(read[destination](tag), numbers(s.plant.PI.Events(tag))) })
		}
	}
}

// numbers leaves out the states that an archive adds by itself.
func numbers(events []pi.Event) (values []string) {
	for _, e := range events {
		if _, is := e.Value.(pi.SystemState); !is {
			values = append(values, fmt.Sprint(e.Time.UnixMilli(), e.Value))
		}
	}
	return values
}

// awaitIncident waits for one of a task or a view that has been repaired.
func (s *site) awaitIncident(ask *rig.Node, task, note string) {
	s.Helper()
	plant.Await(s, "a repaired incident that says: "+note, func() bool {
		time.Sleep(200 * time.Millisecond)
		list, err := ask.Client().Incidents(s.Context(), api.IncidentFilter{Task: task})
		return err == nil && slices.ContainsFunc(list.Items, func(i api.Incident) bool { return strings.Contains(i.Note, note) && !i.RepairCompletedAt.IsZero() })
	})
}

// dispatcher returns the node whose loss is the worst, and another.
func (s *site) dispatcher() (it, other *rig.Node) {
	at := -1
	s.await(s.nodes[0], "a dispatcher", func(status api.Status) bool {
		at = slices.IndexFunc(status.Cluster.Nodes, func(n api.Node) bool { return n.Dispatcher })
		return at >= 0
	})
	return s.nodes[at], s.nodes[(at+1)%len(s.nodes)]
}
