package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// proxyFor returns the environment's proxy, unless one is set.
func proxyFor(settings *api.Proxy) (func(*http.Request) (*url.URL, error), error) {
	if settings == nil {
		return http.ProxyFromEnvironment, nil
	}
	address, err := url.Parse(settings.URL)
	if err != nil {
		return nil, errors.New("the proxy's address is malformed")
	}
	if settings.Username != nil {
		address.User = url.UserPassword(*settings.Username, api.Or(settings.Password, ""))
	}
	return http.ProxyURL(address), nil
}

const (
	// proxiedLookup is short, since a machine behind a proxy often cannot look up outside names at all.
	proxiedLookup = 2 * time.Second
	verdictLife   = 5 * time.Minute
)

// tunnels judges the hosts that are reached through a proxy, which the dialer never sees.
type tunnels struct {
	hosts Hosts
	proxy func(*http.Request) (*url.URL, error)
	// allowedUntil holds a time for each host and port.
	allowedUntil sync.Map
}

func (t *tunnels) choose(r *http.Request) (*url.URL, error) {
	proxy, err := t.proxy(r)
	if proxy == nil {
		return nil, err
	}
	target := api.HostOf(r.URL)
	key := net.JoinHostPort(target.Name, target.Port)
	if until, ok := t.allowedUntil.Load(key); ok && time.Now().Before(until.(time.Time)) {
		return proxy, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), proxiedLookup)
	defer cancel()
	if err := t.hosts.judgeAll(ctx, target.Name, target.Port); err != nil {
		return nil, err
	}
	if r.Context().Err() == nil {
		t.allowedUntil.Store(key, time.Now().Add(verdictLife))
	}
	return proxy, nil
}

var errNoTunnel = errors.New("the proxy gave no tunnel")

// checkTunnel keeps a proxy's answer to CONNECT from being taken for the endpoint's.
func (c *Client) checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return secrets{c.proxySecret}.proxyRefusal(response.Header)
	case http.StatusUnauthorized:
		// Tinyproxy answers a wrong password so, and the endpoint has not been reached yet.
		return &LoginError{Detail: "401 from the proxy", Suspect: SuspectProxy}
	default:
		return fmt.Errorf("%w: it answered %d %s", errNoTunnel, response.StatusCode, http.StatusText(response.StatusCode))
	}
}

// proxyRefusal is a refused login like any other, since a proxy's account can be locked too.
func (s secrets) proxyRefusal(h http.Header) *LoginError {
	return &LoginError{Detail: "407 from the proxy" + s.offeredSchemes("it", h.Values("Proxy-Authenticate")), Suspect: SuspectProxy}
}

// ProxyFailed reports whether err is a proxy that could not be reached, or that gave no tunnel.
func ProxyFailed(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return (ok && failure.Op == "proxyconnect") || errors.Is(err, errNoTunnel)
}
