package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/tagsync/terraform-provider-tagsync/internal/embedded"
	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/client"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
)

// session is what one phase of a Terraform run, plan or apply, remembers.
type session struct {
	mu       sync.Mutex
	settings settings
	// remote is nil for the embedded runtime.
	remote  *client.Client
	runtime *connection
	// unstartable says that the embedded runtime could not be had.
	unstartable bool
	// planned holds, by folded name, the endpoints that were planned and not yet
	// applied. It lets the very first plan preview with nothing stored.
	planned map[string]plannedEndpoint
	// patterns holds the same for patterns, for their tasks' plans.
	patterns map[string]plannedPattern
	// tasks holds each planned api.Task by folded name, and feeders a task's name for each folded pattern name.
	tasks, feeders sync.Map
	// owned holds each resourceName that Terraform's state has, and claimed each that a plan newly takes, with whether by a rename.
	owned, claimed sync.Map
}

type plannedPattern struct {
	// planned is false for a pattern that this phase has not seen.
	planned       bool
	stored, nonce string
	// grows says that the changes pair new tags. It outlasts the pattern's apply, for its task's.
	grows bool
	// digest names the apply's changes, and is empty if it has none.
	digest string
	// source and destination are set with digest.
	source, destination string
	// refusal is why it can have no task.
	refusal error
}

type plannedEndpoint struct {
	api.EndpointCheck
	// unknown says that a setting is not known until apply, and changed that one differs from the stored.
	unknown, changed bool
}

type connection struct {
	*client.Client
	id string
	// round tells this phase's previews from those of any other.
	round string
}

func (s *session) configure(config settings, remote *client.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings, s.remote, s.runtime, s.planned = config, remote, nil, map[string]plannedEndpoint{}
	s.patterns, s.unstartable = map[string]plannedPattern{}, false
	for _, m := range []*sync.Map{&s.tasks, &s.feeders, &s.owned, &s.claimed} {
		m.Clear()
	}
}

// connect reaches the runtime on first use, so that a configuration with no resources starts none.
func (s *session) connect(ctx context.Context) (_ *connection, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runtime != nil {
		return s.runtime, nil
	}
	c := s.remote
	if c == nil {
		// Each resource must fail, but one can give the reason, and only one need wait for it.
		if s.unstartable {
			return nil, errors.New("another error in this run says why")
		}
		if c, err = embedded.Connect(ctx); err != nil {
			s.unstartable = ctx.Err() == nil
			return nil, err
		}
	}
	runtime, err := c.Runtime(ctx)
	if err != nil {
		return nil, err
	}
	s.runtime = &connection{c, runtime.ID, rand.Text()}
	return s.runtime, nil
}

func (s *session) remember(e plannedEndpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planned[series.Fold(e.Endpoint.Name)] = e
}

func (s *session) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.planned, series.Fold(name))
}

func (s *session) rememberPattern(name string, p plannedPattern) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.patterns[series.Fold(name)] = p
}

func (s *session) plannedPattern(name string) plannedPattern {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.patterns[series.Fold(name)]
}

func (s *session) plannedTask(name string) (api.Task, bool) {
	planned, _ := s.tasks.Load(series.Fold(name))
	task, ok := planned.(api.Task)
	return task, ok
}

// plannedFor returns what this phase has planned for a pattern's endpoints, and whether either changes.
func (s *session) plannedFor(p api.Pattern) (checks []api.EndpointCheck, changed bool, err error) {
	return s.plannedEndpoints([2]string{"source", p.Source}, [2]string{"destination", p.Destination})
}

// plannedEndpoints takes each endpoint's name after that of the attribute that holds it.
func (s *session) plannedEndpoints(sides ...[2]string) (checks []api.EndpointCheck, changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, side := range sides {
		e, ok := s.planned[series.Fold(side[1])]
		if e.unknown {
			return nil, false, api.Errorf(api.Invalid, api.Path{side[0]}, "the settings of endpoint %q are not known until apply, %s", side[1], unknownAdvice)
		}
		if ok {
			checks, changed = append(checks, e.EndpointCheck), changed || e.changed
		}
	}
	return checks, changed, nil
}

const unknownAdvice = "so the plan cannot show which tags would be written. Use values that are known at plan time, or first apply what they depend on with -target"
