package control

import (
	"maps"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
	"github.com/tagsync/terraform-provider-tagsync/runtime/connector"
	"github.com/tagsync/terraform-provider-tagsync/runtime/series"
	"github.com/tagsync/terraform-provider-tagsync/runtime/transport"
	"github.com/tagsync/terraform-provider-tagsync/runtime/values"
	"github.com/tagsync/terraform-provider-tagsync/runtime/wait"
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
	// These two are nil outside a cluster. wake asks for the limits to be negotiated, and confine fits a limiter to one connection.
	wake    wait.Signal
	confine func(*transport.Limiter, api.Endpoint) *transport.Limiter

	mu          sync.Mutex
	limiters    map[string]*transport.Limiter
	connections map[string]*pooled
	routes      map[routeKey]*values.Route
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
		routes: map[routeKey]*values.Route{},
	}
}

// connect returns the connection for e, which holds its secrets, and puts e's limits in force for all that have its name.
func (p *pool) connect(e api.Endpoint) (Connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := series.Fold(e.Name)
	limiter := lazily(p.limiters, name, func() *transport.Limiter { return p.newLimiter(e) })
	limiter.Set(e.Load())
	key := api.Hash(name, e.Fingerprint(), e.Secrets())
	if p.connections[key] == nil {
		if p.confine != nil {
			limiter = p.confine(limiter, e)
		}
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

func (p *pool) newLimiter(e api.Endpoint) *transport.Limiter {
	limiter := transport.NewLimiter(e.Load()).Within(p.hosts)
	if p.wake == nil {
		return limiter
	}
	return limiter.Divided(p.wake.Raise)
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

func lazily[K comparable, V any](m map[K]V, key K, create func() V) V {
	if _, ok := m[key]; !ok {
		m[key] = create()
	}
	return m[key]
}
