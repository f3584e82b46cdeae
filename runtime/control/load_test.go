package control_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/internal/rig/plant"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// overlaps makes a host slow, and counts the requests that find another under way.
func overlaps(h *plant.Host) *atomic.Int32 {
	var open, count atomic.Int32
	h.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if open.Add(1) > 1 {
			count.Add(1)
		}
		time.Sleep(10 * time.Millisecond)
		open.Add(-1)
		h.Server.ServeHTTP(w, r)
	})
	return &count
}

// together makes each call from several goroutines.
func together(t *testing.T, calls ...func() error) {
	var group sync.WaitGroup
	for range 3 {
		for _, call := range calls {
			group.Go(func() {
				if err := call(); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
}

func previewWith(t *testing.T, r *plant.Runtime, planned ...api.EndpointCheck) func() error {
	return func() error {
		_, err := r.Preview(t.Context(), api.PreviewRequest{Pattern: plant.Pattern(), Endpoints: planned})
		return err
	}
}

func limited(e api.Endpoint, limits api.Limits) api.Endpoint {
	e.Limits = &limits
	return e
}

func TestEveryUserOfAnEndpointSharesItsLimiter(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A", "B", "C")
	p.Record("A", time.Hour, 1, 2, 3)
	for _, e := range []api.Endpoint{p.SourceEndpoint(), p.DestinationEndpoint()} {
		r.PutEndpoint(limited(e, api.Limits{Concurrency: new(1)}))
	}
	atSource, atDestination := overlaps(p.Source), overlaps(p.Destination)
	r.Apply(plant.Pattern())
	r.PutTask(plant.Task())
	edited := p.SourceEndpoint()
	edited.PI.DataArchive = "pisrv01"
	together(t, previewWith(t, r), previewWith(t, r, api.EndpointCheck{Endpoint: edited, Stored: edited.Name}), func() error {
		_, err := r.Verify(t.Context(), api.Selection{Task: plant.Task().Name}, nil)
		return err
	})
	p.AwaitValues(3)
	plant.Equal(t, "overlapping requests", []int32{atSource.Load(), atDestination.Load()}, []int32{0, 0})
}

func TestLimitsOfAPlan(t *testing.T) {
	serial := api.Limits{Concurrency: new(1)}
	for _, test := range []struct {
		name  string
		setUp func(*testing.T, *plant.Plant, *plant.Runtime) (planned api.Endpoint)
	}{
		{"a new endpoint has its latest planned limits", func(t *testing.T, p *plant.Plant, r *plant.Runtime) api.Endpoint {
			plant.Must(t, previewWith(t, r, api.EndpointCheck{Endpoint: p.SourceEndpoint()})())
			return limited(p.SourceEndpoint(), serial)
		}},
		{"stored limits hold until the apply, also after a restart", func(_ *testing.T, p *plant.Plant, r *plant.Runtime) api.Endpoint {
			r.PutEndpoint(limited(p.SourceEndpoint(), serial))
			r.Stop()
			r.Start()
			return p.SourceEndpoint()
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			p, r := plant.New(t, "A"), plant.NewRuntime(t)
			r.PutEndpoint(p.DestinationEndpoint())
			planned := test.setUp(t, p, r)
			count := overlaps(p.Source)
			together(t, previewWith(t, r, api.EndpointCheck{Endpoint: planned}))
			plant.Equal(t, "overlapping requests", count.Load(), 0)
		})
	}
}

func TestRequestRateIsShared(t *testing.T) {
	t.Parallel()
	const perSecond = 10
	p, r := plant.Connected(t, "A")
	r.PutEndpoint(limited(p.SourceEndpoint(), api.Limits{RequestsPerSecond: new(float64(perSecond))}))
	start := time.Now()
	together(t, previewWith(t, r))
	if took, sent := time.Since(start), p.PI.Stats().Requests; sent < 3 || float64(sent-1) > perSecond*took.Seconds() {
		t.Errorf("%d requests in %v, want at least 3, and at most %d a second", sent, took, perSecond)
	}
}

func TestRefusedLoginIsNotRepeated(t *testing.T) {
	t.Parallel()
	p, r := plant.Connected(t, "A")
	// Requests that are under way when the first is refused would add to the count.
	r.PutEndpoint(limited(p.SourceEndpoint(), api.Limits{Concurrency: new(1)}))
	r.Apply(plant.Pattern())
	p.PI.SetPassword("changed at the plant")
	r.PutTask(plant.Task())
	for range 5 {
		_, err := r.TryPlan(plant.Pattern())
		plant.WantError(t, err, api.EndpointFailed, "source", "login was refused")
	}
	plant.Contains(t, plant.AwaitTask(t, r.Client, api.TaskFailing).Error, "login was refused")
	plant.Equal(t, "refused logins", p.PI.Stats().Unauthorized, 2)
}
