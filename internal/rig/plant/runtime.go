package plant

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/home"
	"github.com/tagsync/terraform-provider-tagsync/runtime/service"
)

// Runtime is the whole runtime inside the test's process, reached through its socket.
type Runtime struct {
	*client.Client
	t       testing.TB
	Home    home.Dir
	Address string
	// Config is what Start runs, but for the home and the log.
	Config service.Config
	// Stop returns once the runtime has shut down.
	Stop func()
}

// NewRuntime starts a runtime with an empty home. It stops when the test ends.
func NewRuntime(t testing.TB) *Runtime {
	t.Helper()
	return NewRuntimeWith(t, service.Config{})
}

// NewRuntimeWith is NewRuntime with an operator's settings.
func NewRuntimeWith(t testing.TB, config service.Config) *Runtime {
	t.Helper()
	r := &Runtime{t: t, Home: home.Dir(t.TempDir()), Config: config}
	r.Address = "unix://" + r.Home.Socket()
	var err error
	r.Client, err = client.New(r.Address, "")
	Must(t, err)
	r.Start()
	return r
}

// Start starts the runtime again after Stop. It logs to the home, as an embedded one does.
func (r *Runtime) Start() {
	r.t.Helper()
	log, err := os.OpenFile(r.Home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Must(r.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan struct{})
	config := r.Config
	config.Home, config.Log, config.Ready = r.Home, slog.New(slog.NewTextHandler(log, nil)), func() { close(ready) }
	go func() {
		defer close(ended)
		defer func() { _ = log.Close() }()
		if err := service.Run(ctx, config); err != nil {
			r.t.Errorf("the runtime failed: %v", err)
		}
	}()
	r.Stop = sync.OnceFunc(func() {
		cancel()
		<-ended
	})
	r.t.Cleanup(r.Stop)
	select {
	case <-ready:
	case <-ended:
		r.t.FailNow()
	}
}

// Connected returns a plant with the named tags, and a runtime that has both its endpoints.
func Connected(t testing.TB, tags ...string) (*Plant, *Runtime) {
	t.Helper()
	p, r := New(t, tags...), NewRuntime(t)
	r.PutEndpoint(p.SourceEndpoint())
	r.PutEndpoint(p.DestinationEndpoint())
	return p, r
}

// upsert creates a resource, or replaces the one with its name.
func upsert[S api.Spec, Status any](ctx context.Context, all client.Resources[S, Status], w api.Write[S]) (api.Record[S, Status], error) {
	stored := w.Spec.ResourceName()
	if _, err := all.Get(ctx, stored); api.Is(err, api.NotFound) {
		stored = ""
	}
	return all.Put(ctx, stored, w)
}

// PutEndpoint creates or replaces an endpoint.
func (r *Runtime) PutEndpoint(e api.Endpoint) {
	r.t.Helper()
	_, err := upsert(r.t.Context(), r.Endpoints(), api.Write[api.Endpoint]{Spec: e})
	Must(r.t, err)
}

// PutTask creates or replaces a task.
func (r *Runtime) PutTask(task api.Task) {
	r.t.Helper()
	_, err := upsert(r.t.Context(), r.Tasks(), api.Write[api.Task]{Spec: task})
	Must(r.t, err)
}

// TryPlan previews a pattern as a Terraform plan does.
func (r *Runtime) TryPlan(p api.Pattern) (api.Preview, error) {
	return r.Preview(r.t.Context(), api.PreviewRequest{Pattern: p, Pin: &api.Pin{Renew: true}})
}

// Plan is TryPlan where it must succeed.
func (r *Runtime) Plan(p api.Pattern) api.Preview {
	r.t.Helper()
	preview, err := r.TryPlan(p)
	Must(r.t, err)
	return preview
}

// TryApply carries out a plan.
func (r *Runtime) TryApply(p api.Pattern, plan api.Preview) (api.Record[api.Pattern, api.PatternStatus], error) {
	return upsert(r.t.Context(), r.Patterns(), api.Write[api.Pattern]{Spec: p, Digest: plan.Changes.Digest})
}

// Apply plans a pattern and carries that out in full. It returns the plan.
func (r *Runtime) Apply(p api.Pattern) api.Preview {
	r.t.Helper()
	plan := r.Plan(p)
	record, err := r.TryApply(p, plan)
	Must(r.t, err)
	Equal(r.t, "warnings of the apply", record.Warnings, nil)
	return plan
}

// AwaitStatus returns a runtime's status once done accepts it.
func AwaitStatus(t testing.TB, c *client.Client, what string, done func(api.Status) bool) (status api.Status) {
	t.Helper()
	Await(t, what, func() bool {
		var err error
		status, err = c.Status(t.Context())
		Must(t, err)
		return done(status)
	})
	return status
}

// AwaitTask returns the state of a runtime's task once it is the given one.
func AwaitTask(t testing.TB, c *client.Client, state string) api.TaskState {
	t.Helper()
	return AwaitStatus(t, c, "a task that is "+state, func(s api.Status) bool {
		return slices.ContainsFunc(s.Tasks, func(task api.TaskState) bool { return task.State == state })
	}).Tasks[0]
}

// AwaitCopied returns once the first task has that many values on record, so that stopping it cannot send them again.
func (r *Runtime) AwaitCopied(count int64) {
	r.t.Helper()
	AwaitStatus(r.t, r.Client, "the values to be on record", func(s api.Status) bool { return s.Tasks[0].Copied == count })
}

// WantError fails the test unless err has the code, and one problem, at the dotted path, that says all the parts.
func WantError(t testing.TB, err error, code api.Code, path string, parts ...string) {
	t.Helper()
	if !api.Is(err, code) || len(api.AsError(err).Problems) != 1 {
		t.Fatalf("error = %v, want one problem with the code %q", err, code)
	}
	problem := api.AsError(err).Problems[0]
	Equal(t, "attribute at fault", problem.Path.String(), path)
	Contains(t, problem.Message, parts...)
}
