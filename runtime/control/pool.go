package control

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
)

// keepUnused outlasts the pause after a refused login, which a connection remembers.
const keepUnused = time.Hour

// Connection is what an endpoint can be used as. Source is set for PI, Outlet for a stage, files and Kafka,
// and Destination for all but files and Kafka.
type Connection struct {
	Source      connector.Source
	Destination connector.Destination
	Outlet      connector.Outlet
}

// Opener makes the connection for an endpoint, without any request.
type Opener func(api.Endpoint, *transport.Limiter) (Connection, error)

// pool holds what all users of an endpoint share.
type pool struct {
	open  Opener
	hosts transport.Hosts

	mu          sync.Mutex
	limiters    map[string]*transport.Limiter
	connections map[string]*pooled
	routes      map[routeKey]*values.Route
	writing     map[string]chan struct{}
}

type pooled struct {
	Connection
	usedAt time.Time
}

type routeKey struct {
	source, destination string
	readers, writers    int
}

func newPool(open Opener, hosts transport.Hosts) *pool {
	return &pool{
		open: open, hosts: hosts, limiters: map[string]*transport.Limiter{}, connections: map[string]*pooled{},
		routes: map[routeKey]*values.Route{}, writing: map[string]chan struct{}{},
	}
}

// connect returns the connection for e, which holds its secrets, and puts e's limits in force for all that have its name.
func (p *pool) connect(e api.Endpoint) (Connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := series.Fold(e.Name)
	limiter := lazily(p.limiters, name, func() *transport.Limiter { return transport.NewLimiter(e.Load()).Within(p.hosts) })
	limiter.Set(e.Load())
	key := api.Hash(name, e.Fingerprint(), e.Secrets())
	if p.connections[key] == nil {
		connection, err := p.open(e, limiter)
		if err != nil {
			return connection, err
		}
		maps.DeleteFunc(p.connections, func(_ string, c *pooled) bool { return time.Since(c.usedAt) > keepUnused })
		p.connections[key] = &pooled{Connection: connection}
	}
	p.connections[key].usedAt = time.Now()
	return p.connections[key].Connection, nil
}

func (p *pool) route(l link) *values.Route {
	return p.routeTo(l.from.Name, l.to.Name, l.source, l.destination)
}

// routeTo takes the endpoints' names. Views have no destination's, since all of them write to the store.
func (p *pool) routeTo(from, to string, source connector.History, sink connector.Sink) *values.Route {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := routeKey{series.Fold(from), series.Fold(to), source.Capacity().Requests, sink.Writers()}
	return lazily(p.routes, key, func() *values.Route { return values.NewRoute(source, sink) })
}

// lockDefinitions lets one run at a time write a destination's definitions, so that two patterns cannot both take a tag.
func (p *pool) lockDefinitions(ctx context.Context, scope string) (unlock func(), err error) {
	p.mu.Lock()
	turn := lazily(p.writing, scope, func() chan struct{} { return make(chan struct{}, 1) })
	p.mu.Unlock()
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func lazily[K comparable, V any](m map[K]V, key K, create func() V) V {
	if _, ok := m[key]; !ok {
		m[key] = create()
	}
	return m[key]
}
