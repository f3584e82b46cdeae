// Package client is the Go client of the runtime's API.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagsync/terraform-provider-tagsync/runtime/api"
)

// The variables that name a runtime other than the embedded one.
const (
	AddressVariable = "TAGSYNC_ADDRESS"
	TokenVariable   = "TAGSYNC_TOKEN"
	// CAVariable names a PEM file.
	CAVariable = "TAGSYNC_CA_FILE"
)

// Client calls one runtime. Errors that the runtime reports are *api.Error.
type Client struct {
	http  *http.Client
	base  string
	token string
	// advice ends the message of a call that brought no reply.
	advice string
}

const checkAddress = ". Check the address, and that `tagsync serve` is running there"

// New returns a client for an address: unix:///path/to/socket, or an http(s) URL.
func New(address, token string) (*Client, error) {
	if path, ok := strings.CutPrefix(address, "unix://"); ok && path != "" {
		c := OverSocket(func(ctx context.Context) (net.Conn, error) { return DialSocket(ctx, path) })
		c.advice = checkAddress
		return c, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && (u.Scheme != "http" || !api.IsLoopback(u.Hostname()))) {
		return nil, errors.New("the runtime's address must be unix:///path/to/socket, an https URL, or an http URL on loopback, without a login in it")
	}
	c := newClient(http.DefaultTransport, strings.TrimRight(address, "/"))
	c.token, c.advice = strings.TrimSpace(token), checkAddress
	return c, nil
}

// DialSocket connects to a runtime's socket.
func DialSocket(ctx context.Context, path string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

// OverSocket returns a client that dials for each call, so that a runtime may come and go in between.
func OverSocket(dial func(context.Context) (net.Conn, error)) *Client {
	return newClient(&http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true,
	}, "http://runtime")
}

func newClient(transport http.RoundTripper, base string) *Client {
	// A redirect would carry the secrets in a request elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: stay}, base: base}
}

// call sends in, unless it is nil, and decodes the reply.
func call[Out any](ctx context.Context, c *Client, method, path string, in any) (out Out, err error) {
	err = c.exchange(ctx, method, path, in, func(decoder *json.Decoder) error { return decoder.Decode(&out) })
	return out, err
}

func (c *Client) exchange(ctx context.Context, method, path string, in any, read func(*json.Decoder) error) error {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return err
		}
		// The runtime would hang up part-way, and its reason could be lost.
		if len(encoded) > api.MaxRequestBytes {
			return api.RequestTooLarge(api.MaxRequestBytes>>20, "MB")
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("reach the runtime: %w. Use a host name that its certificate covers, and give that certificate's authority in %s or the provider's ca_certificate", errors.Unwrap(err), CAVariable)
	}
	if err != nil {
		return fmt.Errorf("reach the runtime: %w%s", errors.Unwrap(err), c.advice)
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(response.Body)
	if response.StatusCode == http.StatusOK {
		if err := read(decoder); err != nil {
			return fmt.Errorf("read the runtime's reply: %w", err)
		}
		return nil
	}
	// Only the runtime's own word counts: a proxy's 404 must not read as "the resource is gone".
	var reported api.Error
	if decoder.Decode(&reported) != nil || reported.Code == "" {
		return fmt.Errorf("the runtime's address answered %s; check that it is a tagsync runtime of this version, and whether it takes https", response.Status)
	}
	return &reported
}
