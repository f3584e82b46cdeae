// Package pi simulates a PI Web API server in front of one Data Archive and one AF server.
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
	// Keytab, if set, enables Negotiate for any holder of a ticket for one of its services.
	Keytab []byte
	// Bearer enables tokens, which are issued at [TokenPath].
	Bearer bool
	// ClientID and ClientSecret are the only client that gets a token. With both empty, any non-empty one does.
	ClientID, ClientSecret string
	// PlugIns are the data references that the AF server has beside the standard ones.
	PlugIns []string
	// Quirks are names from [Quirks].
	Quirks []string
	// Generate adds that many Float32 points, SIM.0000001 and up. Their values are
	// computed on demand, from 1970 to the server's now, and cannot be written.
	Generate int
	// Every is the spacing of generated values, by default a second.
	Every time.Duration
	// Mix gives shares of the generated points other spacings, interleaved among
	// their numbers. Points that it leaves over keep Every.
	Mix []Rate
	// Stagger spreads the generated points' timestamps evenly over their
	// spacing. Without it, points of one rate all change at the same instant.
	Stagger bool
	// MaxItems is MaxReturnedItemsPerCall, by default 150,000.
	MaxItems int
	// ArcMaxCollect is the most events the archive collects for a call, by default 1,500,000.
	ArcMaxCollect int
	// RateLimit is the requests allowed per second and client address, by default 1,000.
	RateLimit int
	// ClockOffset is the server's clock minus ours.
	ClockOffset time.Duration
	// ChannelInterval is how often a channel polls for changes, by default each second.
	ChannelInterval time.Duration
	// Latency delays every request. A batch counts once.
	Latency time.Duration
	// ValuesPerSecond, if set, delays recorded reads so that all together serve no more.
	ValuesPerSecond int
}

// Stats counts what clients have asked of a server.
type Stats struct {
	Requests     int64 // all of them, a batch's sub-requests included
	Writes       int64 // requests that could change state, whether or not they did
	ValuesServed int64 // values in replies to stream reads
	ValuesPushed int64 // values in channel messages
	Unauthorized int64 // requests answered with 401
	Channels     int64 // channels that are open now
}

// Server is an [net/http.Handler] that serves /piwebapi. It is safe for concurrent use.
type Server struct {
	config  Config
	quirks  quirkSet
	limiter rateLimiter
	pacer   pacer
	schemes []scheme
	// grants holds a grant for each bearer token.
	grants sync.Map

	// mu guards the archive, the assets, started and config.Password. It is never held while a
	// reply is sent, so a slow client holds up nobody.
	mu      sync.RWMutex
	archive *archive
	assets  *assetModel
	started ticks

	// restarts counts those under way. The server is down unless it is 0.
	restarts                                                   atomic.Int32
	archiveUsed                                                atomic.Bool
	requests, writes, valuesServed, valuesPushed, unauthorized atomic.Int64
}

// New returns a server with no points but the generated ones.
func New(config Config) (*Server, error) {
	config.Archive = cmp.Or(config.Archive, "PISRV01")
	config.Every = cmp.Or(config.Every, time.Second)
	config.MaxItems = cmp.Or(config.MaxItems, 150_000)
	config.ArcMaxCollect = cmp.Or(config.ArcMaxCollect, 1_500_000)
	config.RateLimit = cmp.Or(config.RateLimit, 1000)
	config.ChannelInterval = cmp.Or(config.ChannelInterval, time.Second)
	if err := config.validate(); err != nil {
		return nil, err
	}
	quirks, err := parseQuirks(config.Quirks)
	if err != nil {
		return nil, err
	}
	a := newArchive(config, quirks)
	s := &Server{config: config, quirks: quirks, pacer: pacer{perSecond: config.ValuesPerSecond}, archive: a, assets: newAssetModel(config.PlugIns), started: a.now()}
	if err := s.enableLogins(); err != nil {
		return nil, err
	}
	return s, nil
}

func (c Config) validate() error {
	switch {
	case c.Generate < 0 || c.Generate > maxGenerated:
		return fmt.Errorf("cannot generate %d points: give a number from 0 to %d", c.Generate, maxGenerated)
	case c.ChannelInterval < 0 || c.Latency < 0 || c.ValuesPerSecond < 0:
		return fmt.Errorf("speeds cannot be negative: got a channel interval of %v, a latency of %v and %d values a second", c.ChannelInterval, c.Latency, c.ValuesPerSecond)
	case c.MaxItems < 0 || c.ArcMaxCollect < 0 || c.RateLimit < 0:
		return fmt.Errorf("limits cannot be negative: got %d items, %d events and %d requests a second", c.MaxItems, c.ArcMaxCollect, c.RateLimit)
	}
	if err := checkName(c.Archive); err != nil {
		return fmt.Errorf("name the archive: %w", err)
	}
	return cmp.Or(checkEvery(c.Every), checkMix(c.Mix))
}

// SetPassword changes the password that the server accepts from now on.
func (s *Server) SetPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config.Password = password
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return Stats{
		Requests:     s.requests.Load(),
		Writes:       s.writes.Load(),
		ValuesServed: s.valuesServed.Load(),
		ValuesPushed: s.valuesPushed.Load(),
		Unauthorized: s.unauthorized.Load(),
		Channels:     int64(len(s.archive.feed.channels)),
	}
}
