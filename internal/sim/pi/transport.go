package pi

import (
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	// maxBodyLength is MaxRequestContentLength. A body of exactly this size is refused too.
	maxBodyLength = 4 << 20
	// maxHeadLength and maxSegmentLength are the defaults of Windows' http.sys.
	maxHeadLength    = 16 << 10
	maxSegmentLength = 260
)

var (
	buffers     = sync.Pool{New: func() any { return new([]byte) }}
	compressors = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
		return w
	}}
)

// ServeHTTP answers a request under /piwebapi, or one for a token.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	pause(r.Context(), s.config.Latency)
	if s.config.Bearer && r.URL.Path == TokenPath {
		s.issueToken(w, r)
		return
	}
	c := &call{
		Server: s, caller: callerOf(r), method: r.Method, url: r.URL, header: r.Header,
		upgradable: asksForWebSocket(r) && !s.quirks.has(upgradeStripped),
	}
	if c.answer(w, r); c.channel != nil {
		c.channel.serve(w, r)
	}
}

// answer sends the reply, unless the call opens a channel.
func (c *call) answer(w http.ResponseWriter, r *http.Request) {
	buffer := buffers.Get().(*[]byte)
	c.out = (*buffer)[:0]
	sender := sender{to: w, gzip: acceptsGzip(r) && !c.quirks.has(noGzip)}
	send := func(last bool) {
		pause(r.Context(), c.pacer.reserve(c.unpaced))
		c.unpaced = 0
		sender.send(c, last)
	}
	c.flush = func() { send(false) }

	c.count()
	switch {
	case c.upgradable && c.quirks.has(noWebSockets):
		c.sendPage(http.StatusForbidden, "WebSocket connections are not allowed")
	case c.restarts.Load() > 0:
		c.sendPage(http.StatusServiceUnavailable, "Service Unavailable")
	case !c.withinURLLimits(), !c.withinRate(), !c.logIn(r, w.Header()), !c.passesCSRFDefense(), !c.readBody(r):
	case c.isBatch():
		c.batch()
	default:
		c.dispatch()
	}
	if c.channel == nil {
		send(true)
	}
	*buffer, c.out = c.out, nil
	buffers.Put(buffer)
}

func callerOf(r *http.Request) caller {
	address, _, err := net.SplitHostPort(r.RemoteAddr)
	if err != nil {
		address = r.RemoteAddr
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return caller{address: address, root: scheme + r.Host + rootPath}
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		if name, weight, _ := strings.Cut(coding, ";"); strings.TrimSpace(name) == "gzip" {
			return strings.TrimRight(strings.TrimSpace(weight), "0.") != "q="
		}
	}
	return false
}

func (c *call) count() {
	c.requests.Add(1)
	if !c.readsOnly() && !c.isBatch() {
		c.writes.Add(1)
	}
}

func (c *call) withinURLLimits() bool {
	refuse := func(status int, title string) bool {
		c.sendPage(status, title)
		return false
	}
	length := len(c.url.RequestURI())
	if length > maxHeadLength {
		return refuse(http.StatusRequestURITooLong, "Request URL Too Long")
	}
	for name, values := range c.header {
		for _, value := range values {
			length += len(name) + len(": \r\n") + len(value)
		}
	}
	if length > maxHeadLength {
		return refuse(http.StatusBadRequest, "Bad Request - Request Too Long")
	}
	if slices.ContainsFunc(segmentsOf(c.url.Path), func(segment string) bool { return len(segment) > maxSegmentLength }) {
		return refuse(http.StatusBadRequest, "Bad Request - Invalid URL")
	}
	return true
}

func (c *call) withinRate() bool {
	const text = "Rate limit was reached"
	switch {
	case c.limiter.count(c.address) <= c.config.RateLimit:
		return true
	case c.quirks.has(rateLimitPlainText):
		c.sendText(http.StatusTooManyRequests, "text/plain; charset=utf-8", text)
	default:
		c.fail(failure(http.StatusTooManyRequests, text))
	}
	return false
}

func (c *call) passesCSRFDefense() bool {
	if c.readsOnly() || len(c.header.Values("X-Requested-With")) > 0 {
		return true
	}
	c.fail(failure(http.StatusForbidden, "A %s request needs an X-Requested-With header while EnableCSRFDefense is on.", c.method))
	return false
}

func (c *call) readBody(r *http.Request) bool {
	if r.Body == nil {
		return true
	}
	var err error
	if c.body, err = io.ReadAll(io.LimitReader(r.Body, maxBodyLength)); len(c.body) == maxBodyLength {
		err = failure(http.StatusRequestEntityTooLarge, "The request body must be smaller than %d bytes.", maxBodyLength)
	}
	if err != nil {
		c.fail(err)
	}
	return err == nil
}

// sender writes a reply in one or more parts.
type sender struct {
	to         http.ResponseWriter
	gzip       bool
	started    bool
	compressor *gzip.Writer
}

// send ignores write errors: they mean that the client has gone, and nobody is left to tell.
func (s *sender) send(c *call, last bool) {
	if !s.started {
		s.start(c, last)
	}
	if s.compressor == nil {
		_, _ = s.to.Write(c.out)
	} else if _, _ = s.compressor.Write(c.out); last {
		_ = s.compressor.Close()
		compressors.Put(s.compressor)
	}
	c.out = c.out[:0]
}

func (s *sender) start(c *call, whole bool) {
	s.started = true
	header := s.to.Header()
	header.Set("Date", c.archive.date())
	if c.location != "" {
		header.Set("Location", c.location)
	}
	if c.contentType != "" {
		header.Set("Content-Type", c.contentType)
	}
	if s.gzip && c.contentType == jsonType {
		header.Set("Content-Encoding", "gzip")
		s.compressor = compressors.Get().(*gzip.Writer)
		s.compressor.Reset(s.to)
	} else if whole && len(c.out) > 0 {
		header.Set("Content-Length", strconv.Itoa(len(c.out)))
	}
	s.to.WriteHeader(c.status)
}

// rateLimiter counts requests in fixed windows of a second. A token bucket
// would let through twice the limit in a first second.
type rateLimiter struct {
	mu       sync.Mutex
	until    time.Time
	requests map[string]int
}

// count adds a request, and returns how many the address has made in this window.
func (l *rateLimiter) count(address string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); !now.Before(l.until) {
		l.until, l.requests = now.Add(time.Second), map[string]int{}
	}
	l.requests[address]++
	return l.requests[address]
}
