// Package cdf simulates the time series, their nodes and units, assets, events, data
// sets and extraction pipelines of Cognite Data Fusion.
//
// It keeps state and refuses what the real service is documented to refuse.
// Where no source settles a behaviour, the likelier one is the default and the
// other is a [Quirk]. It shares no wire code with the connectors, so that one
// mistake cannot cancel another.
package cdf

import (
	"cmp"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// Config sets up a Server. The zero value serves any project to any caller.
type Config struct {
	// ClientID and ClientSecret are what /token asks for. An empty one matches
	// any non-empty text.
	ClientID, ClientSecret string
	// Projects, if set, are the only projects that exist.
	Projects []string
	// DataSetIDs, if set, are the only data sets that exist besides those that
	// are created. Otherwise there is one for every internal id.
	DataSetIDs []int64
	// TokenLifetime defaults to an hour.
	TokenLifetime time.Duration
	// MaxConcurrent is the number of API requests in flight above which the
	// answer is 429. It defaults to 50.
	MaxConcurrent int
	// Quirks are names from [Quirks].
	Quirks []string
	// Lag is the delay of the quirks that have one. It defaults to two seconds.
	Lag time.Duration
	// Latency delays every request.
	Latency time.Duration
	// OnInsert, if set, is called for each series of an accepted insert, once the
	// datapoints can be read and before the reply is sent. Calls can be concurrent.
	// The timestamps ascend, and are valid only during the call.
	OnInsert func(externalID string, timestampsMs []int64)
}

// Stats counts what a Server has been asked and what it holds.
type Stats struct {
	Requests          int64 // every request, to /token too
	Writes            int64 // requests that could change state, refused or not
	Series            int64 // time series in all projects
	DatapointsWritten int64 // accepted datapoints, repeats included
	DatapointsStored  int64 // datapoints in all projects
	Unauthorized      int64 // answers with status 401
}

// Server is a CDF cluster and its identity provider, as an http.Handler.
type Server struct {
	config Config
	quirks quirkSet
	tokens *issuer
	mux    *http.ServeMux

	inFlight, requests, writes, written, unauthorized atomic.Int64

	mu       sync.Mutex
	projects map[string]*project
}

// New returns an empty simulator.
func New(config Config) (*Server, error) {
	quirks, err := parseQuirks(config.Quirks)
	if err != nil {
		return nil, err
	}
	if config.TokenLifetime < 0 || config.MaxConcurrent < 0 || config.Lag < 0 || config.Latency < 0 {
		return nil, errors.New("token lifetime, concurrency limit, lag and latency must not be negative")
	}
	config.TokenLifetime = cmp.Or(config.TokenLifetime, time.Hour)
	config.MaxConcurrent = cmp.Or(config.MaxConcurrent, 50)
	config.Lag = cmp.Or(config.Lag, 2*time.Second)

	s := &Server{
		config:   config,
		quirks:   quirks,
		tokens:   newIssuer(config),
		mux:      http.NewServeMux(),
		projects: map[string]*project{},
	}
	for _, name := range config.Projects {
		s.projects[name] = s.newProject()
	}
	s.addRoutes()
	return s, nil
}

// An operation answers one request within a project.
type operation func(*project, *request) (reply, error)

func (s *Server) addRoutes() {
	const base = "/api/v1/projects/{project}"
	s.mux.HandleFunc("POST /token", s.issueToken)
	s.mux.Handle("GET /api/v1/token/inspect", s.api(s.inspectToken))
	s.mux.Handle("GET "+base+"/timeseries", s.reading(s.listSeriesByQuery))
	s.mux.Handle("GET "+base+"/units", s.reading(listUnits))
	for path, handler := range map[string]http.Handler{
		"/timeseries":              s.writing(s.createSeries),
		"/timeseries/byids":        s.reading(func(p *project, r *request) (reply, error) { return p.series.retrieve(r) }),
		"/timeseries/list":         s.reading(s.listSeries),
		"/timeseries/update":       s.writing(s.updateSeries),
		"/timeseries/delete":       s.writing(func(p *project, r *request) (reply, error) { return p.series.delete(r) }),
		"/timeseries/data":         s.writing(s.insertDatapoints),
		"/timeseries/data/list":    s.reading(s.listDatapoints),
		"/timeseries/data/latest":  s.reading(s.latestDatapoints),
		"/timeseries/data/delete":  s.writing(s.deleteDatapoints),
		"/assets":                  s.writing(createAssets),
		"/assets/byids":            s.reading(func(p *project, r *request) (reply, error) { return p.assets.retrieve(r) }),
		"/assets/list":             s.reading(listAssets),
		"/assets/update":           s.writing(updateAssets),
		"/assets/delete":           s.writing(deleteAssets),
		"/events":                  s.writing(s.createEvents),
		"/events/byids":            s.reading(func(p *project, r *request) (reply, error) { return p.events.retrieve(r) }),
		"/events/list":             s.reading(s.listEvents),
		"/events/update":           s.writing(s.updateEvents),
		"/events/delete":           s.writing(func(p *project, r *request) (reply, error) { return p.events.delete(r) }),
		"/datasets":                s.writing(s.createDataSets),
		"/datasets/byids":          s.reading(func(p *project, r *request) (reply, error) { return p.dataSets.retrieve(r) }),
		"/extpipes":                s.writing(s.createPipelines),
		"/extpipes/byids":          s.reading(func(p *project, r *request) (reply, error) { return p.pipelines.retrieve(r) }),
		"/extpipes/runs":           s.writing(s.createRun),
		"/extpipes/runs/list":      s.reading(s.listRuns),
		"/models/spaces":           s.writing(upsertSpaces),
		"/models/spaces/byids":     s.reading(retrieveSpaces),
		"/models/instances":        s.writing(atMost(maxApplies, applying, applyNodes)),
		"/models/instances/byids":  s.reading(atMost(maxQueries, querying, retrieveNodes)),
		"/models/instances/list":   s.reading(atMost(maxQueries, querying, s.listNodes)),
		"/models/instances/delete": s.writing(atMost(maxDeletes, deleting, s.deleteNodes)),
	} {
		s.mux.Handle("POST "+base+path, handler)
	}
	s.mux.Handle("/", s.api(func(r *http.Request) (reply, error) {
		return reply{}, refuse(http.StatusNotFound, "No such route: %s %s", r.Method, r.URL.Path)
	}))
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if s.config.Latency > 0 {
		select {
		case <-r.Context().Done():
		case <-time.After(s.config.Latency):
		}
	}
	w.Header().Set("X-Request-Id", uuid.NewString())
	s.mux.ServeHTTP(w, r)
}

// api puts login and throttling in front of answer.
func (s *Server) api(answer func(*http.Request) (reply, error)) http.Handler {
	admit := func(r *http.Request) (reply, error) {
		if !s.tokens.accepts(r.Header.Get("Authorization")) {
			return reply{}, errUnauthorized
		}
		// The slot is free before the reply leaves, so that a client which
		// keeps to the limit is never throttled.
		defer s.inFlight.Add(-1)
		if s.inFlight.Add(1) > int64(s.config.MaxConcurrent) {
			return reply{}, refuse(http.StatusTooManyRequests, "Too many concurrent requests")
		}
		return answer(r)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out, err := admit(r)
		if err != nil {
			out = errorReply(err)
		}
		s.send(w, r, out)
	})
}

func (s *Server) reading(op operation) http.Handler {
	return s.api(func(r *http.Request) (reply, error) {
		p, ok := s.project(r.PathValue("project"))
		if !ok {
			return reply{}, errUnauthorized
		}
		body := takeBuffer()
		defer buffers.Put(body)
		if err := s.readBody(r, body); err != nil {
			return reply{}, err
		}
		return op(p, &request{Request: r, body: body.Bytes(), now: time.Now()})
	})
}

func (s *Server) writing(op operation) http.Handler {
	next := s.reading(op)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.writes.Add(1)
		next.ServeHTTP(w, r)
	})
}

func (s *Server) project(name string) (*project, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.projects[name] == nil && len(s.config.Projects) == 0 {
		s.projects[name] = s.newProject()
	}
	p, ok := s.projects[name]
	return p, ok
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	stats := Stats{
		Requests:          s.requests.Load(),
		Writes:            s.writes.Load(),
		DatapointsWritten: s.written.Load(),
		Unauthorized:      s.unauthorized.Load(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.projects {
		p.lock()
		stats.Series += int64(len(p.series.inOrder))
		for _, ts := range p.series.inOrder {
			stats.DatapointsStored += int64(ts.points.count)
		}
		p.unlock()
	}
	return stats
}
