package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// maxReplyBytes is ten times the largest page of values that is asked for.
const maxReplyBytes = 256 << 20

var errReplyTooLarge = fmt.Errorf("the reply is larger than %d MB", maxReplyBytes>>20)

var (
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	unzips  = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// exchange is the attempts of one request. It sits below the retries, so that
// each attempt passes the limiter, and it reads the body, so that a cut one is retried.
type exchange struct {
	client   *Client
	cost     int
	timeout  time.Duration
	attempts int
	body     *bytes.Buffer
}

func (x *exchange) free() {
	if x.body != nil {
		buffers.Put(x.body)
	}
}

func (x *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	x.attempts++
	release, err := x.client.limiter.acquire(r.Context(), x.cost)
	if err != nil {
		return nil, err
	}
	defer release()
	report, err := x.client.lockout.enter(r.Context())
	if err != nil {
		return nil, err
	}
	response, err := x.sendLoggedIn(r)
	refused, _ := errors.AsType[*LoginError](err)
	report(verdict{accepted: err == nil && response.StatusCode < http.StatusInternalServerError, refused: refused})
	return response, err
}

func (x *exchange) sendLoggedIn(original *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(original.Context(), x.timeout)
	defer cancel()
	for renewed := false; ; renewed = true {
		r := original.Clone(ctx)
		if err := x.client.login.authorize(r, x.client.base); err != nil {
			return nil, err
		}
		response, err := x.send(r)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		if renewed || !x.client.login.renew(r) {
			return nil, &LoginError{Detail: "401" + offeredSchemes(response.Header)}
		}
		if err := x.client.limiter.pace(ctx, x.cost); err != nil {
			return nil, err
		}
	}
}

func offeredSchemes(h http.Header) string {
	var schemes []string
	for _, challenge := range h.Values("WWW-Authenticate") {
		scheme, _, _ := strings.Cut(challenge, " ")
		schemes = append(schemes, scheme)
	}
	if schemes == nil {
		return ""
	}
	return "; the server offers " + strings.Join(schemes, ", ")
}

func (x *exchange) send(r *http.Request) (*http.Response, error) {
	if r.GetBody != nil {
		var err error
		if r.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
	}
	if r.ContentLength == 0 {
		r.Body = nil
	}
	response, err := x.client.base.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body)
	if err := x.read(response); err != nil {
		return nil, fmt.Errorf("read the reply: %w", err)
	}
	response.Body, response.ContentLength = http.NoBody, 0
	return response, nil
}

func (x *exchange) read(response *http.Response) error {
	if x.body == nil {
		x.body = buffers.Get().(*bytes.Buffer)
	}
	x.body.Reset()
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		unzip := unzips.Get().(*gzip.Reader)
		defer unzips.Put(unzip)
		if err := unzip.Reset(body); err != nil {
			return err
		}
		body = unzip
	}
	n, err := x.body.ReadFrom(io.LimitReader(body, maxReplyBytes+1))
	if n > maxReplyBytes {
		return errReplyTooLarge
	}
	return err
}

// shouldRetry is patient with throttling only. A plan must fail within seconds,
// and a task has its own, slower, retries.
func (x *exchange) shouldRetry(ctx context.Context, r *http.Response, err error) (bool, error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if err != nil {
		_, refused := errors.AsType[*LoginError](err)
		network, ok := errors.AsType[net.Error](err)
		final := refused || (ok && network.Timeout()) || Untrusted(err) || errors.Is(err, errReplyTooLarge)
		return !final && x.attempts < 4, nil
	}
	switch r.StatusCode {
	case http.StatusTooManyRequests:
		return true, nil
	case http.StatusRequestTimeout, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return x.attempts < 5, nil
	case http.StatusInternalServerError:
		return x.attempts < 3, nil
	default:
		return false, nil
	}
}
