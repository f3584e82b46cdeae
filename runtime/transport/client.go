// Package transport makes every outbound HTTP request: it logs in, keeps to the
// endpoint's limits, and retries what may pass.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

const (
	connectTimeout = 5 * time.Second
	// requestTimeout ends a request on a connection that has silently stalled.
	requestTimeout = 2 * time.Minute
	longestBackoff = 10 * time.Second
)

// Client talks to one endpoint with one set of credentials.
type Client struct {
	base    *http.Transport
	login   Login
	limiter *Limiter
	lockout *lockout
}

// New returns a client. Clients for the same endpoint must share their limiter.
func New(settings api.Connection, login Login, limiter *Limiter) (*Client, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if settings.CACertificate != nil {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("load the system's certificates: %w", err)
		}
		roots.AppendCertsFromPEM([]byte(settings.PEM()))
		config.RootCAs = roots
	}
	return &Client{login: login, limiter: limiter, lockout: newLockout(), base: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
		ReadBufferSize:      64 << 10,
		WriteBufferSize:     64 << 10,
	}}, nil
}

// Limiter returns the endpoint's limiter.
func (c *Client) Limiter() *Limiter { return c.limiter }

// Request is a call that is safe to repeat.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Cost is how many requests it counts as, if more than one.
	Cost int
	// Timeout, if set, bounds each attempt more tightly than usual. Waiting for the limiter does not count.
	Timeout time.Duration
}

// Reply is a whole, decompressed reply.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is a success.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Err describes a reply that is not a success, with the detail that the caller found in its body.
func (r Reply) Err(detail string) *StatusError {
	if to, err := url.Parse(r.Header.Get("Location")); err == nil && r.Status/100 == 3 {
		to.RawQuery, to.User = "", nil
		detail = "it redirects to " + to.String() + ", and redirects are not followed"
	}
	return &StatusError{Status: r.Status, Detail: detail}
}

// Do sends the request and hands the last reply, of any status but 401, to
// handle. The reply's Body is valid only until handle returns.
func (c *Client) Do(ctx context.Context, r Request, handle func(Reply) error) error {
	request, err := retryablehttp.NewRequestWithContext(ctx, r.Method, r.URL, r.Body)
	if err != nil {
		return err
	}
	request.Header = r.Header.Clone()
	request.Header.Set("Accept-Encoding", "gzip")
	request.Header.Set("User-Agent", "tagsync/"+api.Version)

	x := &exchange{client: c, cost: max(r.Cost, 1), timeout: cmp.Or(r.Timeout, requestTimeout)}
	defer x.free()
	retrying := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: x, CheckRedirect: refuseRedirect},
		RetryWaitMin: 100 * time.Millisecond,
		RetryWaitMax: longestBackoff,
		RetryMax:     8,
		CheckRetry:   x.shouldRetry,
		Backoff:      backoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	response, err := retrying.Do(request)
	if err != nil {
		return c.describe(err)
	}
	_ = response.Body.Close() // exchange has already read it
	reply := Reply{response.StatusCode, response.Header, x.body.Bytes()}
	if !reply.OK() {
		reply.Body = bytes.ReplaceAll(reply.Body, []byte(c.login.secret()), []byte(redacted))
	}
	return handle(reply)
}

const redacted = "[secret]"

// describe drops the request's long URL from err, and any secret that a server repeated.
func (c *Client) describe(err error) error {
	if wrapped, ok := err.(*url.Error); ok { //nolint:errorlint // only the outermost layer is net/http's
		err = wrapped.Err
	}
	if login, ok := errors.AsType[*LoginError](err); ok {
		return &LoginError{strings.ReplaceAll(login.Detail, c.login.secret(), redacted), login.NextTry}
	}
	if status, ok := errors.AsType[*StatusError](err); ok {
		status.Detail = strings.ReplaceAll(status.Detail, c.login.secret(), redacted)
	}
	return err
}

// refuseRedirect keeps credentials from going anywhere but the configured address.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func backoff(shortest, longest time.Duration, attempt int, r *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(shortest, longest, attempt, r), longest)
}
