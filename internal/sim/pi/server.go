// Package pi simulates a PI Web API server in front of one Data Archive.
//
// It keeps state and refuses what a real server refuses. Where nobody has
// confirmed how a real server behaves, the likelier behaviour is the default
// and the other one is a [Quirk]. It shares no code with the connectors, so
// that one mistake cannot cancel another.
package pi

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes a server. The zero value is an empty archive that takes any login.
type Config struct {
	// Archive names the Data Archive, by default PISRV01. Its GUID follows from the name.
	Archive string
	// Username and Password are the only login accepted. With both empty, any non-empty login is.
	Username, Password string
	// Quirks are names from [Quirks].
	Quirks []string
	// Generate adds that many Float32 points, SIM.0000001 and up. Their values are
	// computed on demand, from 1970 to the server's now, and cannot be written.
	Generate int
	// Every is the spacing of generated values, by default a second.
	Every time.Duration
	// MaxItems is MaxReturnedItemsPerCall, by default 150,000.
	MaxItems int
	// ArcMaxCollect is the most events the archive collects for a call, by default 1,500,000.
	ArcMaxCollect int
	// RateLimit is the requests allowed per second and client address, by default 1,000.
	RateLimit int
	// ClockOffset is the server's clock minus ours.
	ClockOffset time.Duration
}

// Stats counts what clients have asked of a server.
type Stats struct {
	Requests     int64 // all of them, a batch's sub-requests included
	Writes       int64 // requests that could change state, whether or not they did
	ValuesServed int64 // values in replies to stream reads
	Unauthorized int64 // requests answered with 401
}

// Server is an [net/http.Handler] that serves /piwebapi. It is safe for concurrent use.
type Server struct {
	config  Config
	quirks  quirkSet
	started ticks
	limiter rateLimiter

	// mu guards the archive and config.Password. It is never held while a
	// reply is sent, so a slow client holds up nobody.
	mu      sync.RWMutex
	archive *archive

	archiveUsed                                  atomic.Bool
	requests, writes, valuesServed, unauthorized atomic.Int64
}

// New returns a server with no points but the generated ones.
func New(config Config) (*Server, error) {
	config.Archive = cmp.Or(config.Archive, "PISRV01")
	config.Every = cmp.Or(config.Every, time.Second)
	config.MaxItems = cmp.Or(config.MaxItems, 150_000)
	config.ArcMaxCollect = cmp.Or(config.ArcMaxCollect, 1_500_000)
	config.RateLimit = cmp.Or(config.RateLimit, 1000)
	if err := config.validate(); err != nil {
		return nil, err
	}
	quirks, err := parseQuirks(config.Quirks)
	if err != nil {
		return nil, err
	}
	a := newArchive(config, quirks)
	return &Server{config: config, quirks: quirks, started: a.now(), archive: a}, nil
}

func (c Config) validate() error {
	switch {
	case c.Generate < 0 || c.Generate > maxGenerated:
		return fmt.Errorf("cannot generate %d points: give a number from 0 to %d", c.Generate, maxGenerated)
	case c.Every < time.Millisecond:
		return fmt.Errorf("cannot generate a value every %v: give 1ms or more", c.Every)
	case c.MaxItems < 0 || c.ArcMaxCollect < 0 || c.RateLimit < 0:
		return fmt.Errorf("limits cannot be negative: got %d items, %d events and %d requests a second", c.MaxItems, c.ArcMaxCollect, c.RateLimit)
	}
	if err := checkName(c.Archive); err != nil {
		return fmt.Errorf("name the archive: %w", err)
	}
	return nil
}

// SetPassword changes the password that the server accepts from now on.
func (s *Server) SetPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config.Password = password
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	return Stats{
		Requests:     s.requests.Load(),
		Writes:       s.writes.Load(),
		ValuesServed: s.valuesServed.Load(),
		Unauthorized: s.unauthorized.Load(),
	}
}
