// Package transport makes every outbound HTTP request: it logs in, keeps to the
// endpoint's limits, and retries what may pass.
package transport

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	connectTimeout = 5 * time.Second
	// handshakeTimeout lets a chain of certificates cross a thin link.
	handshakeTimeout = 30 * time.Second
	longestBackoff   = 10 * time.Second
	// longestRetryAfter is the most that a request waits when told to. After a longer Retry-After it is not repeated.
	longestRetryAfter = time.Minute
	// maxReplyBytes is many times the largest page of values that is asked for.
	maxReplyBytes  = 256 << 20
	maxHeaderBytes = 1 << 20
)

// Client talks to one endpoint with one set of credentials.
type Client struct {
	base     http.RoundTripper
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	login    Login
	limiter  *Limiter
	lockout  *Lockout
	maxReply int64

	proxySecret string
	congestion  congestion
}

// New returns a client. Clients for the same endpoint must share their limiter.
func New(settings api.Connection, login Login, limiter *Limiter) (*Client, error) {
	config, err := TLS(settings)
	if err != nil {
		return nil, err
	}
	proxy, err := proxyFor(settings.Proxy)
	if err != nil {
		return nil, err
	}
	if k, ok := login.(*kerberos); ok {
		k.account.hosts = limiter.hosts
	}
	c := &Client{
		dial:  limiter.hosts.Dial,
		login: login, limiter: limiter, lockout: limiter.NewLockout(), maxReply: maxReplyBytes,
		proxySecret: api.Or(api.Or(settings.Proxy, api.Proxy{}).Password, ""),
	}
	c.base = &http.Transport{
		Proxy:               (&tunnels{hosts: limiter.hosts, proxy: proxy}).choose,
		DialContext:         c.dialWire,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: handshakeTimeout,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
		ReadBufferSize:      64 << 10,
		WriteBufferSize:     64 << 10,

		MaxResponseHeaderBytes: maxHeaderBytes,
		OnProxyConnectResponse: c.checkTunnel,
	}
	return c, nil
}

// TLS returns the configuration that trusts and presents the certificates in settings.
func TLS(settings api.Connection) (*tls.Config, error) {
	roots, err := Authorities(settings)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	if settings.ClientCertificate != nil {
		pair, err := settings.KeyPair()
		if err != nil {
			return nil, fmt.Errorf("client_key_wo: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Limiter returns the endpoint's limiter.
func (c *Client) Limiter() *Limiter { return c.limiter }

// Request is a call that is safe to repeat, unless it says otherwise.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Cost is how many requests it counts as, if more than one.
	Cost     int
	Priority Priority
	// Timeout, if it is shorter than the endpoint's, is how long an attempt may make
	// no progress. Waiting for the limiter does not count.
	Timeout time.Duration
	// Once is for a call that must not take effect twice. It is repeated only if the server turned it away unread.
	Once bool
	// Passing, if set, tells from a failure's header that it may pass, whatever its status.
	Passing func(http.Header) bool
}

func (r Request) header() http.Header {
	header := http.Header{"Accept-Encoding": {"gzip"}, "User-Agent": {"tagsync/" + api.Version}}
	maps.Copy(header, r.Header)
	return header
}

// Do sends the request and hands the last reply, of any status but 401, to
// handle. The reply's Body is valid only until handle returns.
func (c *Client) Do(ctx context.Context, r Request, handle func(Reply) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, r.Method, r.URL, r.Body)
	if err != nil {
		return err
	}
	request.Header = r.header()

	x := c.newExchange(r)
	defer x.free()
	retrying := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: x, CheckRedirect: refuseRedirect},
		RetryWaitMin: 100 * time.Millisecond,
		RetryWaitMax: longestBackoff,
		RetryMax:     mostAttempts - 1,
		CheckRetry:   x.shouldRetry,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	if r.Once {
		retrying.CheckRetry = x.shouldRetryOnce
	}
	response, err := retrying.Do(request)
	if err != nil {
		return x.secrets().hideIn(withoutURL(err))
	}
	_ = response.Body.Close() // exchange has already read it
	return handle(x.reply(response))
}

// withoutURL drops the layer that net/http adds: it repeats the long URL, and hides a wrapped timeout.
func withoutURL(err error) error {
	if wrapped, ok := err.(*url.Error); ok { //nolint:errorlint // only the outermost layer is net/http's
		return wrapped.Err
	}
	return err
}

// refuseRedirect keeps credentials from going anywhere but the configured address.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// retryAfter is the wait that a reply asks for, or zero.
func retryAfter(r *http.Response) time.Duration { return retryablehttp.DefaultBackoff(0, 0, 0, r) }
