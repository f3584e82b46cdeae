// Package cds simulates the types, streams, metadata, units, values and assets of AVEVA
// CONNECT data services. It serves neither OMF, asset types nor joins.
//
// It keeps state and refuses what the real service is documented to refuse.
// Where no source settles a behaviour, the likelier one is the default and the
// other is a [Quirk]. It shares no wire code with the connectors, so that one
// mistake cannot cancel another.
package cds

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Config sets up a Server. The zero value serves any namespace to any caller.
type Config struct {
	// ClientID and ClientSecret are what a token takes. An empty one matches any non-empty text.
	ClientID, ClientSecret string
	// Tenant and Namespace, if set, are the only ones that exist.
	Tenant, Namespace string
	// TokenLifetime is from a minute to an hour, which is the default.
	TokenLifetime time.Duration
	// Quirks are names from [Quirks].
	Quirks []string
	// Lag is the delay of the quirk search-lags. It defaults to two seconds.
	Lag time.Duration
	// Latency delays every request.
	Latency time.Duration
}

// Stats counts what a Server has been asked and what it holds.
type Stats struct {
	Requests      int64 // every request, for discovery and tokens too
	Writes        int64 // requests that could change state, refused or not
	Streams       int64 // streams in all namespaces
	EventsWritten int64 // accepted events, repeats included
	EventsStored  int64 // events in all namespaces
	Unauthorized  int64 // answers with status 401
}

// Server is a region of CONNECT data services, as an http.Handler.
type Server struct {
	config Config
	quirks quirkSet
	// tokens maps each live token to its end.
	tokens sync.Map

	requests, writes, written, unauthorized atomic.Int64

	mu         sync.Mutex
	namespaces map[[2]string]*namespace
}

// namespace holds types and streams by their folded ids.
type namespace struct {
	mu      sync.RWMutex
	types   map[string]*sdsType
	streams map[string]*stream
	assets  map[string]asset
	// byID is nil from a change of the streams until the next list.
	byID []*stream
}

// New returns an empty simulator.
func New(config Config) (*Server, error) {
	config.TokenLifetime, config.Lag = cmp.Or(config.TokenLifetime, time.Hour), cmp.Or(config.Lag, 2*time.Second)
	if config.TokenLifetime < time.Minute || config.TokenLifetime > time.Hour {
		return nil, errors.New("the token lifetime must be from a minute to an hour")
	}
	if config.Lag < 0 || config.Latency < 0 {
		return nil, errors.New("lag and latency must not be negative")
	}
	quirks, err := quirksNamed(config.Quirks)
	if err != nil {
		return nil, err
	}
	return &Server{config: config, quirks: quirks, namespaces: map[[2]string]*namespace{}}, nil
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if s.config.Latency > 0 {
		select {
		case <-time.After(s.config.Latency):
		case <-r.Context().Done():
			return
		}
	}
	c := &call{Request: r, server: s, quirks: s.quirks}
	defer c.free()
	out, err := c.route()
	if err != nil {
		out = c.failure(err)
	}
	c.send(w, out)
}

// fold gives ids that differ only in case one form.
func fold(id string) string { return strings.ToUpper(id) }

func (s *Server) namespace(tenant, name string) (*namespace, error) {
	if !strings.EqualFold(tenant, cmp.Or(s.config.Tenant, tenant)) {
		return nil, refuse(http.StatusForbidden, "The client does not belong to tenant %q.", tenant)
	}
	if !strings.EqualFold(name, cmp.Or(s.config.Namespace, name)) {
		return nil, refuse(http.StatusNotFound, "There is no namespace %q.", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{fold(tenant), fold(name)}
	if s.namespaces[key] == nil {
		s.namespaces[key] = &namespace{types: map[string]*sdsType{}, streams: map[string]*stream{}, assets: map[string]asset{}}
	}
	return s.namespaces[key], nil
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	stats := Stats{Requests: s.requests.Load(), Writes: s.writes.Load(), EventsWritten: s.written.Load(), Unauthorized: s.unauthorized.Load()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.namespaces {
		n.mu.RLock()
		for _, st := range n.streams {
			st.mu.RLock()
			stats.Streams++
			stats.EventsStored += int64(len(st.events))
			st.mu.RUnlock()
		}
		n.mu.RUnlock()
	}
	return stats
}
