package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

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

var errNoTunnel = errors.New("the proxy gave no tunnel")

// checkTunnel keeps a proxy's answer to CONNECT from being taken for the endpoint's.
func (c *Client) checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return secrets{c.proxySecret}.proxyRefusal(response.Header)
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
