package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig"
	"github.com/tagsync/terraform-provider-tagsync/internal/sim/cdf"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/postgres"
	"github.com/tagsync/terraform-provider-tagsync/internal/testenv/temporal"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	clusterTags = 300
	// nodeCap is the values a second that the destination takes from one address.
	nodeCap = 50_000
)

// benchCluster measures what more nodes gain, what Temporal costs, and how long the loss of a node stops its tags.
func benchCluster(ctx context.Context, b *bench) error {
	pi, err := b.Simulate(ctx, "pi", "--generate", strconv.Itoa(clusterTags))
	if err != nil {
		return err
	}
	defer pi.Close()
	for _, part := range []func(context.Context, string) error{b.scaleOut, b.costOfTemporal, b.takeOver} {
		if err := part(ctx, pi.URL); err != nil {
			return err
		}
	}
	return nil
}

// withNodes runs do on a new cluster whose tags have been created. It returns what the first node took, from its start.
func (b *bench) withNodes(ctx context.Context, count int, piURL, cdfURL string, do func(first *served, all []*rig.Node) error) (u usage, err error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return u, err
	}
	database, stopDatabase, databaseErr := postgres.Start()
	defer func() { err = errors.Join(err, stopDatabase()) }()
	server, serverErr := temporal.Start(dir)
	defer server.Stop()
	if err := errors.Join(databaseErr, serverErr); err != nil {
		return u, err
	}
	cluster, started := rig.Cluster{Tools: b.Tools, Dir: dir, Database: database, Temporal: server.Address}, time.Now()
	var nodes []*rig.Node
	for number := 1; number <= count; number++ {
		n, err := cluster.Node(number)
		if err != nil {
			return u, err
		}
		defer n.Kill()
		if err := n.Start(ctx); err != nil {
			return u, err
		}
		nodes = append(nodes, n)
	}
	first := &served{nodes[0].Site, nil, started}
	_, err = awaitCluster(ctx, nodes[0], func(s api.Status) bool {
		return !slices.ContainsFunc(s.Cluster.Nodes, func(n api.Node) bool { return n.State != api.NodeUp })
	})
	if err == nil {
		err = first.connect(ctx, piURL, cdfEndpoint(cdfURL))
	}
	if err == nil {
		err = first.apply(ctx, generatedTags)
	}
	if err == nil {
		err = do(first, nodes)
	}
	if first.cmd = nodes[0].Cmd; err != nil {
		return u, err
	}
	return first.stop()
}

func awaitCluster(ctx context.Context, n *rig.Node, done func(api.Status) bool) (api.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		if status, err := n.Client().Status(ctx); err != nil || done(status) {
			return status, err
		}
	}
}

// capEachAddress holds back the reply to an insert until its sender is within nodeCap.
func capEachAddress(server *cdf.Server) http.Handler {
	var mu sync.Mutex
	caps := map[string]*rate.Limiter{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sender, _, _ := net.SplitHostPort(r.RemoteAddr)
		reply := httptest.NewRecorder()
		// One at a time, so that the count is this request's.
		mu.Lock()
		before := server.Stats().DatapointsWritten
		server.ServeHTTP(reply, r)
		if caps[sender] == nil {
			caps[sender] = rate.NewLimiter(nodeCap, nodeCap/10)
		}
		var wait time.Duration
		for left := int(server.Stats().DatapointsWritten - before); left > 0; left -= nodeCap / 10 {
			wait = caps[sender].ReserveN(time.Now(), min(left, nodeCap/10)).Delay()
		}
		mu.Unlock()
		time.Sleep(wait)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the sender may have gone
	})
}

func (b *bench) scaleOut(ctx context.Context, piURL string) error {
	const history = 3 * time.Hour
	fmt.Printf("%d tags with a value each second, for %v, to a CDF that takes %d values a second from each node.\n", clusterTags, history, nodeCap)
	var rates []float64
	for _, count := range []int{1, 3} {
		server, err := cdf.New(cdf.Config{})
		if err != nil {
			return err
		}
		host := httptest.NewServer(capEachAddress(server))
		var u usage
		_, err = b.withNodes(ctx, count, piURL, host.URL, func(first *served, _ []*rig.Node) (err error) {
			u, err = plant{served: first, cdfURL: host.URL}.timeBackfill(ctx, history)
			return err
		})
		if host.Close(); err != nil {
			return err
		}
		rates = append(rates, u.perSecond())
		fmt.Printf("  %s: %d values in %.1f s, %.0f a second.\n", api.Count(count, "node"), u.values, u.wall.Seconds(), u.perSecond())
	}
	b.target(rates[1] >= 2.5*rates[0], "cluster: three nodes deliver %.2f times what one does (target: 2.5)", rates[1]/rates[0])
	return nil
}

func (b *bench) costOfTemporal(ctx context.Context, piURL string) error {
	const history = 24 * time.Hour
	fmt.Printf("The same tags for %v with no cap, the best of %d heats. The CPU time is the runtime's, without PostgreSQL's and Temporal's.\n", history, heats)
	onNode := func(ctx context.Context, piURL, cdfURL string, start time.Time) (usage, error) {
		return b.withNodes(ctx, 1, piURL, cdfURL, func(first *served, _ []*rig.Node) error {
			return first.catchUp(ctx, api.Task{HistoryStart: start.Format(time.RFC3339)})
		})
	}
	best, err := b.bestOf(ctx, piURL, clusterTags, history, b.backfill, onNode)
	if err != nil {
		return err
	}
	printUsageHeading()
	best[0].print("alone")
	best[1].print("one node on Temporal")
	share := best[1].perCPUSecond() / best[0].perCPUSecond()
	b.target(share >= 0.9, "cluster: one node delivers %.0f%% of the local runner's values per CPU-second (target: 90%%)", 100*share)
	return nil
}

// takeOver hits the dispatcher's node, whose loss takes the longest.
func (b *bench) takeOver(ctx context.Context, piURL string) error {
	fmt.Println("The same tags, live on three nodes with default settings. The dispatcher's node is lost.")
	var newest sync.Map
	server, err := cdf.New(cdf.Config{OnInsert: func(tag string, times []int64) {
		if known, _ := newest.LoadOrStore(tag, int64(0)); times[len(times)-1] > known.(int64) {
			newest.Store(tag, times[len(times)-1])
		}
	}})
	if err != nil {
		return err
	}
	host := httptest.NewServer(server)
	defer host.Close()
	// A value from the second of the fault may have been on its way.
	flowing := func(fault time.Time) (tags int) {
		for _, at := range newest.Range {
			if at.(int64) > fault.Add(time.Second).UnixMilli() {
				tags++
			}
		}
		return tags
	}
	_, err = b.withNodes(ctx, 3, piURL, host.URL, func(first *served, nodes []*rig.Node) error {
		if err := first.catchUp(ctx, api.Task{HistoryStart: "*-10m"}); err != nil {
			return err
		}
		calm := func(s api.Status) bool {
			return len(rig.Shards(s, taskName)) == 3 && s.Tasks[0].State == api.TaskFollowing && s.Tasks[0].OpenIncidents == 0
		}
		for _, fault := range []struct {
			name      string
			hit, mend func(*rig.Node) error
		}{
			{"a kill", func(n *rig.Node) error { n.Kill(); return nil }, func(n *rig.Node) error { return n.Start(ctx) }},
			{"a freeze", (*rig.Node).Freeze, (*rig.Node).Wake},
		} {
			status, err := awaitCluster(ctx, nodes[0], calm)
			if err != nil {
				return err
			}
			victim, started := nodes[slices.IndexFunc(status.Cluster.Nodes, func(n api.Node) bool { return n.Dispatcher })], time.Now()
			if err := fault.hit(victim); err != nil {
				return err
			}
			for flowing(started) < clusterTags && time.Since(started) < 2*time.Minute {
				time.Sleep(50 * time.Millisecond)
			}
			took := time.Since(started)
			b.target(took <= 20*time.Second, "cluster: all tags flow again %.1f s after %s (target: 20)", took.Seconds(), fault.name)
			if err := fault.mend(victim); err != nil {
				return err
			}
		}
		if _, err := awaitCluster(ctx, nodes[0], calm); err != nil {
			return err
		}
		result, err := first.Client().Verify(ctx, api.Selection{Task: taskName}, func(float64) {})
		if err == nil && (!result.Same() || result.Equal == 0) {
			err = fmt.Errorf("the two sides compare as %+v", result.Comparison)
		}
		return err
	})
	return err
}
